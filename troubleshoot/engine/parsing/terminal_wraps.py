"""Lines that a terminal broke at its width."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from troubleshoot.engine.model.lines import Span

_USUAL_WIDTHS = (80, 100, 120, 132)
_NARROWEST, WIDEST = 40, 400
_BORDERS = (" |", "-+", "│", "╮", "╯")
_DRAWING = re.compile(r"(?:[-─=]{8}| {8}|[|│╮╯])$")
_SENTENCE = re.compile(r"[A-Z][a-z]+\b")
# How a line of its own starts, as opposed to the rest of the line above.
_NEW_LINE = re.compile(
    r"\s*$|[\[(+|│╭╰{]|[-=*#]{4}|[IWEF]\d{4} |\d{4}-\d\d-\d\d|(?:INFO|WARN|ERROR|DEBUG)|Traceback "
    r'|\s*File "|\s*\^+$|[A-Z][A-Z0-9_]{2,}=|[\w.]*(?:Error|Exception)(?::|$)'
)


def wrap_width(lines: Sequence[str]) -> int | None:
    """Return the width at which a terminal broke these lines, if one did."""
    lengths = [len(line) for line in lines]
    width = max(lengths, default=0)
    if not _NARROWEST <= width <= WIDEST:
        return None
    full = [at for at, length in enumerate(lengths[:-1]) if length == width]
    full = [at for at in full if not _DRAWING.search(lines[at][-8:])]
    broken = [at for at in full if wraps_onto(lines[at], lines[at + 1])]
    # Text that was wrapped between words has more lines just short of the width than at it.
    short = (line for line in lines if width - 4 <= len(line) < width)
    nearly = sum(not _DRAWING.search(line[-8:]) for line in short)
    usual = width in _USUAL_WIDTHS
    distinct_breaks = {lines[at] for at in broken if not _SENTENCE.match(lines[at + 1])}
    enough = len(distinct_breaks) >= (1 if usual else 2)
    return width if enough and len(broken) * 2 >= len(full) and len(full) + usual > nearly else None


def wraps_onto(line: str, below: str) -> bool:
    """Tell whether `below` continues `line`. It does not if they look alike, as table rows do."""
    mid_word = line[-1:].isalpha() and below[:1].islower()
    if (_NEW_LINE.match(below) and not mid_word) or _start(line) == _start(below):
        return False
    if line.endswith(_BORDERS) and below.endswith(_BORDERS):
        return False
    return len(_columns(line) & _columns(below)) < 2


def _columns(line: str) -> set[int]:
    return {gap.end() for gap in re.finditer(r"(?<=\S)  +", line)}


def _start(line: str) -> str:
    return re.sub(r"\d+", "0", line[:24])[:8]


def line_breaks(text: bytes) -> Iterator[Span]:
    """Yield the line breaks in a few lines of text that a terminal probably put there."""
    raw = text.split(b"\n")
    lines = [line.removesuffix(b"\r").decode(errors="replace") for line in raw]
    width = wrap_width(lines)
    for at, end in enumerate(accumulate(len(line) + 1 for line in raw[:-1])):
        full = len(lines[at]) == width or len(lines[at]) in _USUAL_WIDTHS
        if full and not _NEW_LINE.match(lines[at + 1]):
            yield end - 1 - raw[at].endswith(b"\r"), end
