"""Where one trouble stands, from what it says and from what the server did afterwards."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from troubleshoot.engine.evidence.events import Event, Force
from troubleshoot.engine.model.lines import Line
from troubleshoot.engine.parsing.tracebacks import IN_THREAD
from troubleshoot.engine.ranking.folding import Trouble
from troubleshoot.engine.ranking.timeline import Timeline
from troubleshoot.engine.rules import markers


class Tier(IntEnum):
    # These can be the cause.
    ERROR = 0
    PASSED_OVER = 1
    WARNED = 2
    KNOWN_SYMPTOM = 3
    PROSE = 4
    SURVIVED = 5
    # These show that something failed, but not why.
    SYMPTOM = 6
    WRAPPER = 7
    # These are no failure.
    OUTLIVED = 8
    WARNING = 9
    HARMLESS = 10


@dataclass(eq=False)
class Ranked:
    """A trouble, the occurrence that is its evidence, and why it stands where it does."""

    trouble: Trouble
    event: Event
    tier: Tier
    why: str
    explained: bool = False


class _Fate(NamedTuple):
    tier: Tier
    why: str


FAILED_A_REQUEST = _Fate(Tier.SURVIVED, "It failed a request. The server kept running.")
_ENDS = 16  # Of a trouble's occurrences, so many at each end are followed up.
_SOON, _DRAINING = 10, 50
_REPLY_BEFORE = 100  # Lines by which a reply's 500 may come before its traceback.
_FATAL_SYMPTOMS = (markers.KILLED, markers.CRASHED, markers.COLLECTIVE, markers.EXITED)
_SYMPTOM_WHY = {
    markers.KILLED: "The process was killed from outside. The line does not say by what.",
    markers.CRASHED: "A native crash. The line says that the process died, not why.",
    markers.COLLECTIVE: "A collective fails on every rank once one rank has failed or stalled.",
    markers.PEER_GONE: "The process at the other end had already gone.",
    markers.TIMED_OUT: "A time-out says that something else did not finish.",
    markers.EXITED: "It reports that a process ended, not why.",
    markers.FAILED_REQUEST: "It reports that a request failed, not why.",
}


class Places:
    """Where the events of one kind stand in each file."""

    def __init__(self, events: Iterable[Event]) -> None:
        self._lines: dict[str, list[Line]] = defaultdict(list)
        for event in sorted(events, key=lambda event: event.line.order):
            self._lines[event.file].append(event.line)

    def last_before(self, file: str, end: Line) -> Line | None:
        lines = self._lines[file]
        at = bisect_left(lines, end.order, key=lambda line: line.order)
        return lines[at - 1] if at else None

    def first_from(self, file: str, order: int) -> Line | None:
        lines = self._lines[file]
        at = bisect_left(lines, order, key=lambda line: line.order)
        return lines[at] if at < len(lines) else None

    def any_between(self, start: Event, end: Line, slack: int = 0) -> bool:
        line = self.last_before(start.file, end)
        return line is not None and line.order >= start.line.order - slack


class Judge:
    def __init__(self, troubles: list[Trouble], timelines: dict[str, Timeline]) -> None:
        events = [event for trouble in troubles for event in trouble.events]
        self.timelines = timelines
        deaths = list(filter(is_death, events))
        self._deaths = Places(deaths)
        self._crashes = Places(e for e in deaths if e.symptom is not markers.EXITED)
        self._failed_requests = Places(e for e in events if e.symptom is markers.FAILED_REQUEST)

    def place(self, trouble: Trouble) -> Ranked:
        entry = trouble.entry
        if entry and entry.role == "harmless":
            return Ranked(trouble, trouble.events[0], Tier.HARMLESS, "Known to be harmless.")
        firm = min(trouble.force, Force.ERROR)
        events = [event for event in trouble.events if event.force >= firm]
        live, dismissed = [], []
        for event in events[:_ENDS] + events[_ENDS:][-_ENDS:]:
            if fate := self._fate(event, trouble):
                dismissed.append(Ranked(trouble, event, *fate))
            else:
                live.append(event)
        if not live:
            return min(dismissed, key=lambda ranked: ranked.tier)
        if _is_cause(trouble):  # An entry may describe both a message and its wrapper.
            live = [each for each in live if not each.is_wrapper] or live
        event = next((each for each in live if each.force is Force.EXCEPTION), live[0])
        return Ranked(trouble, event, *_standing(trouble, event))

    def _fate(self, event: Event, trouble: Trouble) -> _Fate | None:
        """Return what shows that an event was not the end of the server, if anything does."""
        timeline, line = self.timelines[event.file], event.lines[-1]
        vague = event.is_wrapper or event.symptom is not None
        # A parent also interrupts its children, so Ctrl-C excuses only what is vague.
        request = timeline.shutdown_before(line, or_interrupt=vague)
        if request and not self._follows_a_death(timeline, request):
            return _Fate(Tier.WARNING, f"It follows the request to stop at line {request.number}.")
        recovery = timeline.recovery_after(line)
        # The line that announces a traceback may be the one that says that the server died.
        slack = event.line.order - event.traceback.first.order + 1 if event.traceback else 0
        if not recovery and not self._deaths.first_from(event.file, event.line.order - slack):
            aside = event.traceback.in_thread if event.traceback else IN_THREAD in event.text
            recovery = timeline.step_after(line) if aside else timeline.rejection_after(line)
        if recovery is None:
            return None
        outlived = f"The server outlived it: it was working at line {recovery.number}."
        if event.force < Force.ERROR:
            return _Fate(Tier.WARNING, outlived)
        if self._deaths.any_between(event, recovery, slack):
            if self._crashes.any_between(event, recovery, slack) and self._drained(event, recovery):
                return None
            tier = Tier.WRAPPER if vague and not _is_cause(trouble) else Tier.SURVIVED
            return _Fate(
                tier, f"It ended a run, though a later one was up at line {recovery.number}."
            )
        if not vague and markers.LASTING.search(event.text):
            return _Fate(Tier.SURVIVED, "The server started, but without this model.")
        if not vague and self._failed_requests.any_between(event, recovery, _REPLY_BEFORE):
            return FAILED_A_REQUEST
        return _Fate(Tier.OUTLIVED, outlived)

    def _drained(self, event: Event, work: Line) -> bool:
        """A server that is dying still finishes the replies that it had begun."""
        timeline, end = self.timelines[event.file], self._deaths.first_from(event.file, work.order)
        restarted = timeline.restarted_between(event.line, work) or work in timeline.ready
        return not restarted and timeline.routine_between(work, end) < _DRAINING

    def died_soon_after(self, event: Event) -> bool:
        """Tell whether a process died with an event, before much else was logged."""
        death = self._deaths.first_from(event.file, event.line.order)
        timeline = self.timelines[event.file]
        return death is not None and (
            timeline.routine_between(event.line, death) < _SOON
            and timeline.minutes_between(event.line, death) < 1
        )

    def went_on_starting(self, event: Event, until: Line) -> bool:
        """Tell whether the start-up took another step after an event, with nothing having died."""
        step = self.timelines[event.file].step_after(event.lines[-1], until)
        # A progress bar does not say which rank drew it.
        rank = (event.traceback.first if event.traceback else event.line).rank
        others = step and event.force is Force.EXCEPTION and step.rank != rank
        return bool(step and not others and not self._deaths.any_between(event, step))

    def _follows_a_death(self, timeline: Timeline, request: Line) -> bool:
        """A supervisor also asks a server to stop because a part of it has just died."""
        death = self._deaths.last_before(timeline.file, request)
        return death is not None and not timeline.restarted_between(death, request)


def _is_cause(trouble: Trouble) -> bool:
    return bool(trouble.entry and trouble.entry.role == "cause")


def is_death(event: Event) -> bool:
    if event.force < Force.ERROR:
        return False
    if event.traceback and event.traceback.ended_process:
        return True
    return event.symptom in _FATAL_SYMPTOMS or bool(markers.DEATH.on(event.line))


def _standing(trouble: Trouble, event: Event) -> tuple[Tier, str]:
    """Place a message that nothing in the log dismisses."""
    entry, known = trouble.entry, _is_cause(trouble)
    if event.force <= Force.WARNING:
        if known and entry and not entry.family:
            return Tier.WARNED, "A warning that names a known cause of failure."
        return Tier.WARNING, "Only a warning."
    if event.symptom:
        if known and entry and not entry.family:
            return Tier.KNOWN_SYMPTOM, "It matches a known cause."
        return Tier.SYMPTOM, _SYMPTOM_WHY[event.symptom]
    if entry and not known:
        return Tier.WRAPPER, "Known fallout: it follows from another error."
    if event.is_wrapper:
        if known:
            return Tier.KNOWN_SYMPTOM, "It matches a known cause."
        if event.is_cut_off:
            return Tier.WRAPPER, "A traceback that is cut off before its exception."
        return Tier.WRAPPER, "It says that something failed, not why."
    if event.traceback and event.traceback.ignored:
        return Tier.PROSE, "Python ignored this exception, which came from clean-up code."
    if event.force is Force.PROSE and not known:
        return Tier.PROSE, "It reports a failure in so many words, and no clearer error does."
    return Tier.ERROR, "It is the earliest error that says what went wrong."
