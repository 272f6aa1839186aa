"""Blocks known by their first and last line: customers' prompts, source listings, warnings."""

import re
from itertools import takewhile

from troubleshoot.engine.model.lines import Kind, Level, Line

# Generated text: 'Dear Sam,
_OPEN_TEXT = re.compile(r"""(?:(?:In|Out)put(?: \[Text[^\]]*\])?|Prompt|Generated text): ?(["'])""")
# Received request 7: prompt: 'the quote is not closed on this line
_OPEN_PROMPT = re.compile(r"""prompt(?:: |=)(["'])(?:(?!\1).)*$""")
# /venv/lib/hub.py:128: FutureWarning: ...
_RAISED_WARNING = re.compile(r"\S{1,400}:\d+: [A-Z]\w*Warning:")
_WARNING_SOURCE = re.compile(r"(?:warnings\.)?warn\(|from \S+ import |import \w")
_LONGEST_WARNING = 12
# triton.compiler.errors.CompilationError: at 12:4:
_LISTING = re.compile(r"Error: at \d+:\d+:$")
_LONGEST_BLOCK = 100


def mark_blocks(lines: list[Line]) -> None:
    _mark_customer_prompts(lines)
    _mark_listings(lines)
    _mark_warnings(lines)


def _mark_customer_prompts(lines: list[Line]) -> None:
    """A customer's prompt or a completion that is printed unescaped may span many lines."""
    for line in lines:
        opening = line.text[0] in "IOPG" and _OPEN_TEXT.match(line.text)
        if opening and (opening.end() == len(line.text) or not line.text.endswith(opening[1])):
            _mark_until(lines, line, f"{opening[1]}$")
        elif line.header and "prompt" in line.text and (opening := _OPEN_PROMPT.search(line.text)):
            _mark_until(lines, line, rf"^{opening[1]}$|{opening[1]}, \w+[:=]")


def _mark_until(lines: list[Line], first: Line, closing: str) -> None:
    below = lines[first.order + 1 : first.order + _LONGEST_BLOCK]
    plain = list(takewhile(lambda each: not each.header, below))
    ends = (at for at, each in enumerate(plain, 1) if re.search(closing, each.text))
    for quoted in plain[: next(ends, 0)]:
        quoted.kind = Kind.PROMPT


def _mark_listings(lines: list[Line]) -> None:
    """The Triton kernel compiler quotes source code after its exception, ending with a caret."""
    for line in lines:
        if line.text[-1] == ":" and _LISTING.search(line.text[-40:]):
            below = lines[line.order + 1 : line.order + _LONGEST_BLOCK]
            own = [each for each in below if each.stream == line.stream]
            ends = (at for at, each in enumerate(own) if each.text == "^")
            for quoted in own[: next(ends, 0)]:
                quoted.kind = Kind.SOURCE


def _continues_warning(warning: Line, line: Line) -> bool:
    return line.stream == warning.stream and not (line.indent or _RAISED_WARNING.match(line.text))


def _mark_warnings(lines: list[Line]) -> None:
    """Mark each line of a Python warning as one, even where a logger relays it as an error."""
    for line in lines:
        if "Warning:" in line.text and _RAISED_WARNING.match(line.text):
            below = lines[line.order + 1 : line.order + _LONGEST_WARNING]
            own = list(takewhile(lambda each: each.header == line.header, below))  # noqa: B023
            ends = (at for at, each in enumerate(own) if _WARNING_SOURCE.match(each.text))
            text = own[: next(ends, 0)]
            is_plain = all(_continues_warning(line, each) for each in text)
            for each in [line, *text] if is_plain else [line]:
                each.level = Level.WARNING
            line.header = line.header or "warning"
            if own and own[0].indent == 2 and own[0].stream == line.stream:
                own[0].kind = Kind.SOURCE
