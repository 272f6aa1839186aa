"""Masking secrets in a stream, before anything is stored or shown. Newlines are kept."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain

from troubleshoot.engine.matching.cache import digest_of_code
from troubleshoot.engine.matching.scanner import Scanner, Trigger
from troubleshoot.engine.model.lines import Span
from troubleshoot.engine.parsing import colours
from troubleshoot.engine.redaction import long_secrets, seams, secrets
from troubleshoot.engine.redaction.secrets import LONGEST, MASK, RULES

_KEY_BLOCK, _MANIFEST, _MARKUP, _WRAP = range(len(RULES), len(RULES) + 4)
_CONTEXT_LINES = 6
_NAME = 48  # A line that starts so shortly before a hit may start inside a secret's name.
_RUNS_TO_LINE_END = re.compile(rb"""(?:["'][^"'\n]{0,200}+|.[ =:]*+[^ \n]{0,400}+ ?)\r?\n""")
# A line that ends with a name whose value is still to come.
_LEFT_OPEN = re.compile(rb"""(?i:\(|key|token|secret|password|bearer)[\\"', ]{0,4}\r?\n""")

Secret = list[Span]


def redact_text(text: str) -> str:
    """Return a short text, such as a note or a file name, with its secrets masked."""
    data = text.encode(errors="replace")
    found = _find(data)
    return _masked(data, found, 0, len(data)).decode(errors="replace") if found else text


class Redactor:
    """Cuts a stream into chunks that end with a line, where lines allow, and masks each.

    A chunk is searched together with the text on both sides, so a border hides nothing.
    """

    def __init__(self, block: int) -> None:
        self.block = block
        self.count = 0

    def chunks(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        held: list[bytes] = []
        size = done = 0  # The first `done` bytes that are held were sent on already.
        for piece in chain(pieces, [None]):
            if piece is not None:
                held.append(piece)
                size += len(piece)
                if size - done < self.block // 2 + 2 * LONGEST:
                    continue
            data = b"".join(held)
            found = _find(data)
            last = len(data) if piece is None else len(data) - 2 * LONGEST
            while done < last:
                end = _border(data, done, last, self.block, found)
                self.count += sum(done <= secret[0][0] < end for secret in found)
                yield _masked(data, found, done, end)
                done = end
                if piece is not None and last - done < self.block // 2:
                    break
            kept = max(0, done - LONGEST)
            held, size, done = [data[kept:]], len(data) - kept, done - kept


def _border(data: bytes, start: int, last: int, block: int, found: list[Secret]) -> int:
    """Choose where a chunk ends: after a line, or else between characters and outside a secret."""
    end = min(last, start + block + block // 2)
    if end == len(data):
        return end
    if (newline := data.rfind(b"\n", start, end)) >= 0:
        return newline + 1
    end = max([end, *(stop for secret in found for at, stop in secret if at < end < stop)])
    while end < len(data) and data[end] & 0xC0 == 0x80:
        end += 1
    return end


def _masked(data: bytes, found: list[Secret], start: int, end: int) -> bytes:
    parts: list[bytes] = []
    for span_start, span_end in sorted(chain.from_iterable(found)):
        if span_end > start and span_start < end:
            if span_start > start or not parts:
                parts += data[start:span_start], MASK
            start = span_end
    return b"".join([*parts, data[start:end]])


def _find(data: bytes) -> list[Secret]:
    """Return each secret as the spans that it covers, in order."""
    found, markup = _find_across_wraps(data)
    for start, end in _regions(data, markup):
        for joined in seams.readings(data[start:end]):
            found += _moved(map(joined.original, _find_across_wraps(joined.text)[0]), start)
    return _merged(found)


def _find_across_wraps(data: bytes) -> tuple[list[Secret], list[int]]:
    """Return the secrets that no markup splits, and the offsets of markup that may split one."""
    found, suspects = _find_whole(data)
    for start, end in _regions(data, suspects[_WRAP]):
        found += _moved(_find_wrapped(seams.Joined(data[start:end])), start)
    return found, suspects[_MARKUP]


def _find_wrapped(given: seams.Joined) -> Iterator[Secret]:
    """Yield the secrets that go on below: at once, or behind the next line's prefix."""
    bare = given.without_markup().without_prefixes()
    readings = [bare] if bare.cuts and _LEFT_OPEN.search(bare.text) else []
    for text in (given, bare) if bare.cuts else (given,):
        yield from map(text.original, long_secrets.wrapped_tokens(text.text))
        if (joined := text.without_wraps()) is not text:
            readings.append(joined.without_markup())
    for text in readings:
        yield from map(text.original, _find_whole(text.text)[0])


def _moved(found: Iterable[Secret], by: int) -> list[Secret]:
    return [[(start + by, end + by) for start, end in secret] for secret in found]


def _find_whole(data: bytes) -> tuple[list[Secret], dict[int, list[int]]]:
    """Return the secrets that no seam splits, and by kind of seam where one may be split."""
    found: list[Secret] = []
    suspects: dict[int, list[int]] = {_MARKUP: [], _WRAP: []}
    covered: dict[int, int] = {}
    for at, tag in _scanner().hits(data):
        if tag in suspects:
            suspects[tag].append(at)
        elif tag == _KEY_BLOCK:
            found.append(long_secrets.key_block_spans(data, at))
        elif tag == _MANIFEST:
            found.append(long_secrets.manifest_spans(data, at))
        elif at > covered.get(tag, -1):
            for span in RULES[tag].spans(data, at):
                found.append([span])
                covered[tag] = span[1]
            suspects[_MARKUP].append(at)
            if _RUNS_TO_LINE_END.match(data, at - 1) or b"\n" in data[max(0, at - _NAME) : at]:
                suspects[_WRAP].append(at)
    return [secret for secret in found if secret], suspects


def _regions(data: bytes, offsets: list[int]) -> Iterator[Span]:
    """Yield the stretches of a few lines around the offsets, joined where they touch."""
    start = end = sure = 0
    for at in offsets:
        if at < sure:
            continue
        before = after = at
        for _ in range(_CONTEXT_LINES):
            before = max(0, at - LONGEST, data.rfind(b"\n", max(0, at - LONGEST), before))
            newline = data.find(b"\n", after + 1, at + 2 * LONGEST)
            after = newline if newline >= 0 else min(len(data), at + 2 * LONGEST)
        sure = at + (after - at) // 2
        if before > end:
            if end:
                yield start, end
            start = before + 1
        end = after
    if end:
        yield start, end


def _merged(found: list[Secret]) -> list[Secret]:
    """Make one secret of those that overlap, as when two rules find the same token."""
    merged: list[Secret] = []
    end = -1
    for secret in sorted(found):
        if secret[0][0] < end:
            merged[-1] += secret
        else:
            merged.append(secret)
        end = max(end, secret[-1][1])
    return merged


def _triggers() -> Iterator[Trigger]:
    yield Trigger(long_secrets.KEY_BLOCK.encode(), _KEY_BLOCK)
    yield Trigger(long_secrets.MANIFEST.encode(), _MANIFEST)
    for expression in seams.TRIGGERS:
        yield Trigger(expression.encode(), _MARKUP)
    for tag, rule in enumerate(RULES):
        for word in rule.words:
            for expression, kind in _forms(word, rule):
                yield Trigger(expression.encode(), tag if kind is None else kind, rule.caseless)


def _forms(word: str, rule: secrets.Rule) -> Iterator[tuple[str, int | None]]:
    """Yield a rule's word whole, and with a seam in it or before what should follow it."""
    whole = secrets.expression_for(word)
    yield whole + rule.then, None
    is_name = (rule.caseless or rule.then.startswith(" ")) and not word.endswith("=")
    rest = r"""[\\"' :=]{0,5}""" if is_name else r"""[\w:.%+/\\"-]{0,30}"""
    yield rf"{whole}{rest}\r?\n", _WRAP
    yield whole + rest + colours.RUN, _MARKUP
    yield rf"{whole}{rest} +{seams.BAR}(?: {seams.BAR})?\r?\n", _MARKUP
    for cut in range(1, len(word)):
        start, end = re.escape(word[:cut]), re.escape(word[cut:])
        yield rf"{start}\r?\n{end}", _WRAP
        if re.search(r"[^\w-]", word[cut - 1 : cut + 1]):
            yield start + colours.RUN + end, _MARKUP


@cache
def _scanner() -> Scanner:
    code = digest_of_code("matching", "parsing", "redaction")
    return Scanner("secrets", code, _triggers)
