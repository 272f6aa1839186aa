"""Secrets of several lines, each of which may carry a log prefix."""

import re
from collections.abc import Iterator

from troubleshoot.engine.model.lines import Span
from troubleshoot.engine.redaction.secrets import LONGEST, NOT_A_VALUE, START, VALUE, WRAPPED

KEY_BLOCK = r"BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
_GIBBERISH = re.compile(rb"[A-Za-z]\d+[A-Za-z]|[a-z][A-Z]{2}|(?:[a-z][A-Z].*){3}|[A-Za-z0-9]{20}")
_KEY_LINE = re.compile(rb"(?:(?!\\+[nr])[^\r\n])+|\\+[nr]")
_BASE64 = re.compile(rb"(?:[A-Za-z0-9+/=]|\\/){20,}|[A-Za-z0-9+/=]+(?=[ |]*$)")
MANIFEST = (
    r"""[Nn]ame[\\"]{0,2}: ?[\\"']{0,2}[A-Z0-9_]*(?:TOKEN|KEYS?|SECRET|PASSWORD|_PASS)[\\"']{0,2}"""
    r"""(?:,?(?:\r?\n|\\n)[^\n]{0,200}value[\\"]{0,2}: |,Value:)"""
)
_MANIFEST_VALUE = re.compile(VALUE.encode())


def key_block_spans(text: bytes, start: int) -> list[Span]:
    """Return the lines of the private key that starts here, even if its end is cut off."""
    end = text.find(b"-----END", start, start + LONGEST)
    spans: list[Span] = []
    misses = 0
    for line in _KEY_LINE.finditer(text, start, end if end >= 0 else start + LONGEST):
        if line[0].startswith(b"\\") or (line.end() == end and spans and len(line[0]) < 64):
            continue
        runs = [run.span() for run in _BASE64.finditer(text, *line.span())]
        if end < 0:
            runs = [run for run in runs if run[1] - run[0] >= 20]
            misses += not runs
            if misses > (1 if spans else 4):
                break
        spans += runs
    return spans


def manifest_spans(text: bytes, start: int) -> list[Span]:
    """Return the value that starts here, of a variable that the line above names as a secret."""
    value = _MANIFEST_VALUE.match(text, start)
    if not value or NOT_A_VALUE.fullmatch(value[value.lastindex or 0]):
        return []
    return [value.span(value.lastindex or 0)]


def _at_starts(pattern: re.Pattern[bytes], text: bytes) -> Iterator[re.Match[bytes]]:
    """Yield the matches that start a word. A pattern that looked behind would not skip ahead."""
    starts, at = re.compile(START.encode()), 0
    while match := pattern.search(text, at):
        at = match.start() + 1
        if starts.match(text, match.start()):
            at = match.end()
            yield match


def wrapped_tokens(text: bytes) -> Iterator[list[Span]]:
    """Yield each token that is too short where its line ends and goes on below, at any width."""
    squeezed = text.translate(None, b" \t\r\n")
    for prefixes, pattern, length in WRAPPED:
        if not any(prefix in squeezed for prefix in prefixes):
            continue
        for match in _at_starts(re.compile(pattern.encode()), text):
            first, *rest = re.compile(rb"\S+").finditer(text, *match.span())
            pieces, size = [first.span()], len(first[0])
            for piece in rest:
                fits = size + len(piece[0]) == length
                if size >= length or not (fits or _GIBBERISH.search(piece[0])):
                    break
                pieces.append(piece.span())
                size += len(piece[0])
            if len(pieces) > 1 and size >= length * 0.6:
                yield pieces
