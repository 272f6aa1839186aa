"""Runs of lines that only their first and last line tell apart: prompts, listings, warnings."""

import re
from itertools import takewhile

from troubleshoot.engine.model.lines import Kind, Level, Line

_OPEN_TEXT = re.compile(r"""(?:(?:In|Out)put(?: \[Text[^\]]*\])?|Prompt|Generated text): ?(["'])""")
_OPEN_PROMPT = re.compile(r"""prompt(?:: |=)(["'])(?:(?!\1).)*$""")
_RAISED_WARNING = re.compile(r"\S{1,400}:\d+: [A-Z]\w*Warning:")
_WARNING_SOURCE = re.compile(r"(?:warnings\.)?warn\(|from \S+ import |import \w")
_LONGEST_WARNING = 12
_LISTING = re.compile(r"Error: at \d+:\d+:$")
_LONGEST_BLOCK = 100


def mark_blocks(lines: list[Line]) -> None:
    _mark_customer_prompts(lines)
    _mark_listings(lines)
    _mark_warnings(lines)


def _mark_customer_prompts(lines: list[Line]) -> None:
    """A prompt or a completion that is printed as it is may run over many lines."""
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
    """A kernel compiler quotes the source between its exception and its message, up to a caret."""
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
    """A Python warning runs up to the statement that gave it, at whatever level it is passed on."""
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
