"""A snippet as highlighted HTML, with a place for each value that the reader fills in."""

import re
from collections.abc import Iterator, Sequence
from html import escape

from pygments.lexers import get_lexer_by_name
from pygments.token import STANDARD_TYPES
from pygments.util import ClassNotFound

_LEXERS = {"pbtxt": "protobuf"}
_FLAG = re.compile(r"(?<!\S)--?[\w-]{1,32}")
_PLACEHOLDER = re.compile(r"\{\{ (\w+) \}\}")


def highlight(text: str, language: str, unfilled: Sequence[str] = ()) -> str:
    """Highlight a snippet. Each unfilled placeholder becomes a slot that a field writes into."""
    slots = {found.start(): found for found in _PLACEHOLDER.finditer(text) if found[1] in unfilled}
    # The lexer sees a plain word where a placeholder stands, so braces do not derail it.
    plain = _PLACEHOLDER.sub(lambda m: "x" * len(m[0]) if m.start() in slots else m[0], text)
    html, position = [], 0
    for end, style in _styles(plain, language):
        while position < end:
            if slot := slots.pop(position, None):
                html.append(f'<span class="slot" data-slot="{slot[1]}">{slot[0]}</span>')
                position = slot.end()
                continue
            stop = min(end, next(iter(slots), end))
            # A browser would break the line between a flag's dashes and its name.
            piece = _FLAG.sub(r'<span class="flag">\g<0></span>', escape(text[position:stop]))
            html.append(f'<span class="t-{style}">{piece}</span>' if style else piece)
            position = stop
    return "".join(html)


def _styles(text: str, language: str) -> Iterator[tuple[int, str]]:
    """Yield where each token ends, and Pygments' short name for its kind."""
    try:
        lexer = get_lexer_by_name(_LEXERS.get(language, language))
    except ClassNotFound:
        lexer = get_lexer_by_name("text")
    for start, kind, token in lexer.get_tokens_unprocessed(text + "\n"):
        yield min(start + len(token), len(text)), STANDARD_TYPES.get(kind, "")
    yield len(text), ""
