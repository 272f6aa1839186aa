"""What the server was doing before and after each line: starting, serving, told to stop."""

import re
from bisect import bisect_right
from collections import Counter
from functools import cached_property
from itertools import accumulate, pairwise

from troubleshoot.engine.model.lines import Kind, Level, Line
from troubleshoot.engine.rules import markers

_STUCK_AFTER = 6
_LOOKED_AT = 200


class Timeline:
    def __init__(self, file: str, lines: list[Line]) -> None:
        self.file = file
        self._lines = lines
        self._spoken = [line for line in lines if line.kind not in _QUOTED]
        tagged = [line for line in self._spoken if line.tags]
        self.ready, self.launches, self.shutdowns, self.interrupts, self.last_words = (
            [line for line in tagged if marker.tag in line.tags and _says(marker, line)]
            for marker in _MILESTONES
        )
        steps = (_is_routine(line) + _passed_over(above, line) for above, line in pairwise(lines))
        self._routine_before = [0, *accumulate(steps)]

    @cached_property
    def _work(self) -> list[tuple[Line, bool]]:
        """Each line that shows the server working, and whether it finished a request."""
        likely = (line for line in self._spoken if line.level <= Level.INFO)
        return [
            (line, served)
            for line in likely
            if (served := bool(markers.SERVED.on(line))) or markers.ALIVE.on(line)
        ]

    @property
    def worked(self) -> bool:
        return bool(self.ready or self._work)

    @property
    def only_commands(self) -> bool:
        return all(line.kind is Kind.COMMAND or line.text[0] == "#" for line in self._lines)

    @property
    def plain_words(self) -> str:
        """The text, if it is someone's description and not a log."""
        plain = all(line.kind is Kind.TEXT and not line.header for line in self._lines)
        text = " ".join(line.text for line in self._lines) if plain and len(self._lines) < 4 else ""
        return text if len(text) < 300 else ""

    @property
    def ended(self) -> bool:
        """Whether the last run shows that its process exited or was told to."""
        start = self.launches[-1].order if self.launches else -1
        own = [line for line in self.shutdowns if not markers.UNIT_STOP.search(line.text)]
        signs = self.last_words + own + self.interrupts
        # Only a server is not meant to come to an end of its own.
        return any(
            line.order > start and (self.launches or not markers.ORDERLY_EXIT.on(line))
            for line in signs
        )

    @cached_property
    def stalled(self) -> bool:
        return bool(self.stuck_at() or (self.ended and self.unfinished_start()))

    def recovery_after(self, line: Line) -> Line | None:
        """Return the line by which the same container had clearly gone on working."""
        ready = next(
            (each for each in _after(self.ready, line) if each.origin == line.origin), None
        )
        if ready := ready or self._resolution(line):
            return ready
        start = bisect_right(self._work, line.order, key=lambda work: work[0].order)
        was_up = bool(start or (self.ready and self.ready[0].order < line.order))
        # Statistics and streamed replies are printed late, so one of them proves little.
        proof = 0
        for each, served in self._work[start : start + _LOOKED_AT]:
            proof += (each.origin == line.origin) * ((4 if was_up else 2) if served else 1)
            if proof >= 4:
                return each
        return None

    def rejection_after(self, line: Line) -> Line | None:
        """Return the reply that blamed an error on the client, if the server ran until stopped."""
        reply = next(filter(markers.REJECTED.on, _after(self._spoken, line)[:3]), None)
        stops = _after(self.shutdowns, line) if reply else []
        return reply if any(self._applies(stop, line) for stop in stops) else None

    def _applies(self, request: Line, line: Line) -> bool:
        """A supervisor asks on behalf of the unit that it names, or of all its containers."""
        if markers.UNIT_STOP.search(request.text):
            over = any(map(markers.UNIT_STOPPED.on, _between(self._spoken, request.order, line)))
            return not over and request.text.startswith(f"Stopping {line.origin}.service")
        if markers.ALL_STOP.search(request.text):
            return bool(line.origin) or " exited with code " in line.text
        return request.origin == line.origin

    def step_after(self, line: Line, end: Line | None = None) -> Line | None:
        """Return the next step of a start-up that the process which wrote a line took."""
        for each in _between(self._spoken, line.order, end or self._lines[-1]):
            same = each.stream == line.stream and each.rank in (line.rank, None)
            # A bar that was already running may be drawn again after a crash.
            is_new_bar = each.kind is Kind.PROGRESS and re.search(r"(?<![\d.])0%", each.text)
            if same and (is_new_bar or (_is_step(each) and markers.LOADING.on(each))):
                return each
        return None

    def _resolution(self, line: Line) -> Line | None:
        for trouble, sign in markers.RESOLVED:
            if trouble.on(line):
                return next(filter(sign.on, _after(self._spoken, line)), None)
        if markers.EARLY_PROBE.on(line):  # `kubectl describe` prints the state above the events.
            states = [each for each in self._spoken if markers.POD_STATE.on(each)]
            if states and all(each.text.endswith("True") for each in states):
                return states[0]
        return None

    @cached_property
    def clocks(self) -> list[tuple[int, str]]:
        """Each line's day, counted back from the last, and time. They never run backwards."""
        latest = next((line.clock for line in self._lines if line.clock), "~")
        day, times = 0, []
        for line in self._lines:
            if line.clock and int(line.clock[:2]) < int(latest[:2]) - 1:
                day, latest = day + 1, line.clock
            latest = max(latest, line.clock)
            times.append((day, latest))
        return [(each - day, clock) for each, clock in times]

    def minutes_between(self, first: Line, second: Line) -> float:
        """Return the time between two lines by the nearest clocks above them, if both have one."""
        clocks = []
        for line in (first, second):
            above = self._lines[max(0, line.order - _LOOKED_AT) : line.order + 1]
            clocks.append(next((each.clock for each in reversed(above) if each.clock), ""))
        if not all(clocks):
            return 0
        start, end = (int(c[:2]) * 60 + int(c[3:5]) + int(c[6:]) / 60 for c in clocks)
        minutes = (end - start) % (24 * 60)
        return minutes if minutes < 12 * 60 else 0

    def shutdown_before(self, line: Line, or_interrupt: bool) -> Line | None:
        """Return the first request to stop that the run of this line had received."""
        start = max(_last_before(self.launches, line), _last_before(self.ready, line))
        requests = (
            next((each for each in _between(kind, start, line) if self._applies(each, line)), None)
            for kind in (self.shutdowns, self.interrupts if or_interrupt else [])
        )
        return min(filter(None, requests), key=_order, default=None)

    def restarted_between(self, first: Line, second: Line) -> bool:
        later = _after(self.launches, first)[:1] + _after(self.ready, first)[:1]
        return any(each.order < second.order for each in later)

    def routine_between(self, first: Line, second: Line | None) -> int:
        """Count the ordinary log lines between two lines, or from one to the end."""
        if second is None:
            return self._routine_before[-1] - self._routine_before[first.order]
        routine = self._routine_before[second.order] - self._routine_before[first.order]
        return routine - _is_routine(second)

    def plain_between(self, first: Line, second: Line | None) -> int:
        """Count the messages that no logger wrote between two lines, or from one to the end."""
        lines = (
            _between(self._spoken, first.order, second)[:-1]
            if second
            else _after(self._spoken, first)
        )
        return sum(line.kind is Kind.TEXT and not (line.header or line.indent) for line in lines)

    def unfinished_start(self) -> Line | None:
        """Return the last step of a start-up that never got to a ready line."""
        launch = self.launches[-1].order if self.launches else -1
        if self.ready and self.ready[-1].order > launch:
            return None
        if self._work and self._work[-1][0].order > launch:
            return None
        steps = (line for line in reversed(self._spoken) if markers.LOADING.on(line))
        step = self.launches[-1] if self.launches else next(steps, None)
        if step is None:
            return None
        ending = {line.order for line in self.last_words + self.shutdowns}
        for line in reversed(self._lines[step.order :]):
            quiet = line.kind is Kind.PROGRESS or (line.kind is Kind.TEXT and _is_step(line))
            if quiet and line.order not in ending:
                return line
        return step

    def stuck_at(self) -> Line | None:
        """Return the line that the log keeps repeating at its end while it waits."""
        recent = [line for line in self._spoken[-40:] if markers.WAITING.on(line)]
        if (
            not recent
            or self.routine_between(recent[-1], None) > 3
            or self.recovery_after(recent[0])
        ):
            return None
        shapes = Counter((line.stream, line.rank, re.sub(r"\d+", "", line.text)) for line in recent)
        return recent[-1] if max(shapes.values()) >= _STUCK_AFTER else None


_MILESTONES = (
    markers.READY,
    markers.LAUNCH,
    markers.SHUTDOWN,
    markers.INTERRUPTED,
    markers.LAST_WORDS,
)
_QUOTED = (Kind.SOURCE, Kind.FRAME, Kind.COMMAND, Kind.PROMPT, Kind.DECORATION)


def _says(marker: markers.Marker, line: Line) -> bool:
    return bool(marker.search(markers.own_words(line)))


def _is_routine(line: Line) -> bool:
    return line.level is Level.INFO or (line.level < Level.ERROR and bool(line.header))


def _passed_over(above: Line, line: Line) -> int:
    """Count the lines that the scan left out between two, if they are likely to be routine."""
    is_routine = line.after_gap and (_is_routine(above) or _is_routine(line))
    return max(0, line.number - above.end - 1) if is_routine else 0


def _is_step(line: Line) -> bool:
    return _is_routine(line) and line.level is not Level.WARNING


def _order(line: Line) -> int:
    return line.order


def _after(lines: list[Line], line: Line) -> list[Line]:
    start = bisect_right(lines, line.order, key=_order)
    return lines[start : start + _LOOKED_AT]


def _between(lines: list[Line], start: int, end: Line) -> list[Line]:
    first = bisect_right(lines, start, key=_order)
    return [line for line in lines[first : first + _LOOKED_AT] if line.order <= end.order]


def _last_before(lines: list[Line], line: Line) -> int:
    at = bisect_right(lines, line.order, key=_order)
    return lines[at - 1].order if at else -1
