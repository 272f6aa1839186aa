"""The first pass: Hyperscan reads every byte, and only the lines around its hits are kept."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain

import stringzilla

from troubleshoot.engine.model.lines import Row
from troubleshoot.engine.rules.knowledge import Knowledge
from troubleshoot.engine.scanning.excerpt import Block, Collector, Excerpt
from troubleshoot.engine.scanning.longlines import LONG_LINE, LongLine
from troubleshoot.engine.scanning.shapes import MANY_HITS

# A log within one of these sizes, in lines and bytes, is kept whole.
_SHORT_LOGS = ((250, 1 << 18), (2000, 50_000))
_LARGE_LOG = 1 << 21
_AHEAD = 2  # Blocks queued for the scanning thread. A longer queue is slower.


def scan(chunks: Iterable[bytes], knowledge: Knowledge, room: int) -> Excerpt:
    """Return the start and end of a file, and the lines around everything of interest.

    `room` is about the most lines to return.
    """
    blocks = _blocks(chunks, knowledge)
    start: list[bytes] = []
    lines = size = 0
    for block in blocks:
        start.append(block)
        lines, size = lines + block.count(b"\n"), size + len(block)
        if all(lines > most_lines or size > most for most_lines, most in _SHORT_LOGS):
            break
    else:
        rows = [Row(*row) for row in enumerate(b"".join(start).split(b"\n")[:-1], 1)]
        return Excerpt(rows, lines, dropped=0)
    collector = Collector(knowledge)
    for scanned in _scanned(chain(start, blocks), knowledge):
        collector.add(scanned)
    return collector.finish(room)


def _blocks(chunks: Iterable[bytes], knowledge: Knowledge) -> Iterator[bytes]:
    """Yield runs of whole lines, in which a very long line is cut down by `LongLine`."""
    open_line = LongLine(knowledge)
    for chunk in chunks:
        start = 0
        while start < len(chunk):
            if open_line.size:
                end = chunk.find(b"\n", start)
                open_line.feed(chunk[start : end if end >= 0 else None])
                if end < 0:
                    break
                yield open_line.close()
                start = end + 1
                continue
            end = _short_lines_end(chunk, start)
            if end > start:
                yield chunk[start:end]
            open_line.feed(chunk[end : end + 1])
            start = end + 1
    if open_line.size:
        yield open_line.close()


def _short_lines_end(chunk: bytes, end: int) -> int:
    while (newline := chunk.rfind(b"\n", end, end + LONG_LINE)) >= 0:
        end = newline + 1
    return end


def _scan(block: bytes, knowledge: Knowledge) -> Block:
    lines = stringzilla.count(block, b"\n")  # bytes.count() takes as long as Hyperscan's pass.
    return Block(block, lines, knowledge.wide_scanner.hits(block, MANY_HITS))


def _scanned(blocks: Iterator[bytes], knowledge: Knowledge) -> Iterator[Block]:
    """Scan each block. Past `_LARGE_LOG` bytes, a second thread scans while this one reads."""
    read = 0
    for block in blocks:
        yield _scan(block, knowledge)
        read += len(block)
        if read > _LARGE_LOG:
            break
    else:
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    ahead: deque[Future[Block]] = deque()
    with ThreadPoolExecutor(1) as pool:
        for block in blocks:
            ahead.append(pool.submit(_scan, block, knowledge))
            while len(ahead) > _AHEAD:
                yield ahead.popleft().result()
        yield from (future.result() for future in ahead)
