"""Python tracebacks: which exception led to which, and which never got to their last line."""

import re
from dataclasses import dataclass

from troubleshoot.engine.model.lines import Kind, Line

IN_THREAD = "Exception in thread "
_ENTRY_POINT = re.compile(r"in (?:<module>|_run_module_as_main|_bootstrap)$")


@dataclass(slots=True, eq=False)
class Traceback:
    """`last` is the innermost frame, and `source` the statement that raised.

    `chain` is the first traceback of a chain of exceptions. `ended_process` means that it starts
    at a program's entry point, and `ignored` that Python printed "Exception ignored" above it.
    """

    first: Line
    last: Line
    source: str = ""
    chain: "Traceback | None" = None
    chained: bool = False
    frames: int = 0
    ended_process: bool = False
    ignored: bool = False
    in_thread: bool = False


def read_tracebacks(lines: list[Line]) -> tuple[dict[int, Traceback], list[Traceback]]:
    """Return each traceback by the order of its exception line, and those that have none."""
    finished: dict[int, Traceback] = {}
    open_by_stream: dict[str, Traceback] = {}
    previous: dict[str, Traceback] = {}
    above: dict[str, Line] = {}
    for line in lines:
        stream, current = line.stream, open_by_stream.get(line.stream)
        if line.after_gap and line.kind is Kind.TEXT:
            open_by_stream.clear()
        if line.kind is Kind.TRACEBACK or (not current and _is_python_frame(line)):
            current = open_by_stream[stream] = _begin(line, above.get(stream), previous.get(stream))
        if line.kind is Kind.EXCEPTION:
            current = open_by_stream.pop(stream, None) or Traceback(line, line)
            finished[line.order] = previous[stream] = current
        elif current and _is_python_frame(line):
            current.ended_process |= not current.frames and bool(_ENTRY_POINT.search(line.text))
            current.last, current.source, current.frames = line, "", current.frames + 1
        elif current and line.kind is Kind.SOURCE and not current.source:
            current.source = line.text if line.text[0] not in "│^~" else ""
        above[stream] = line
    return finished, list(open_by_stream.values())


def _is_python_frame(line: Line) -> bool:
    return line.kind is Kind.FRAME and ('", line ' in line.text or "❱" in line.text)


def _begin(line: Line, above: Line | None, previous: Traceback | None) -> Traceback:
    traceback = Traceback(line, line)
    if above and above.kind is Kind.CHAIN and previous:
        previous.chained = True
        traceback.chain = previous.chain or previous
        traceback.ignored, traceback.in_thread = previous.ignored, previous.in_thread
    elif above and above.text.startswith(IN_THREAD):
        traceback.in_thread = True
    elif above and above.text.startswith("Exception ignored"):
        traceback.ignored = True
    return traceback
