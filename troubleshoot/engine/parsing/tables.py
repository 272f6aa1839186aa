"""Triton's status tables, whose cells wrap in the middle of a word."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from troubleshoot.engine.model.lines import Line


def join_cells(lines: Iterable[Line]) -> Iterator[Line]:
    """Make each row one line, `a | b | c`. Further lines of its last cell continue it."""
    open_rows: dict[str, tuple[Line, bool]] = {}
    for line in lines:
        text = line.text.strip() if "|" in line.text else ""
        if len(text) < 4 or text[0] != "|" or text.count("|") < 2 or text[1] in "=-":
            if line.text.strip():
                open_rows.pop(line.stream, None)
            yield line
            continue
        cells = text[1:].removesuffix("|").split("|", 2)
        last = cells[-1]
        # A cell that continues on the next row has no padding. A paste with its spaces collapsed
        # has no padding anywhere, so the cell must also be long.
        full = len(last) - len(last.rstrip()) <= 2 and len(last) > 40
        row, was_full = open_rows.get(line.stream, (None, False))
        if row is None or line.after_gap or any(cell.strip() for cell in cells[:-1]):
            line.text = _row_text(cells)
            line.header = line.header or "|"
        elif was_full and last.strip():
            row.text = row.text + last.removeprefix(" ")[:-1]
            row.end = line.end
            open_rows[line.stream] = row, full
            continue
        else:
            line = replace(line, text=last.removeprefix(" ")[:-1], tags=set())
        open_rows[line.stream] = line, full
        yield line


def _row_text(cells: list[str]) -> str:
    last = cells[-1].removeprefix(" ").removesuffix(" ")
    return " | ".join([*(cell.strip() for cell in cells[:-1]), last])
