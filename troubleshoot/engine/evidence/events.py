"""The messages in a file that report trouble, each with how it was said and what it says."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum

from troubleshoot.engine.evidence.passages import Passage, Transcript
from troubleshoot.engine.evidence.signatures import Match, Signatures
from troubleshoot.engine.model.lines import Kind, Level, Line
from troubleshoot.engine.parsing.tracebacks import Traceback, read_tracebacks
from troubleshoot.engine.rules import markers
from troubleshoot.engine.rules.knowledge import FIRST_ENTRY_TAG, Knowledge
from troubleshoot.engine.rules.wrappers import core_start, reports_failure

_MOST_LINES = 6
_ENOUGH = 600
_READ = 16_384
_INTRODUCES = re.compile(
    r"(?:Last error|Caused by|Original error(?: was)?|--- stderr|thread .*\d):?$"
)
_OPENS_WITH_FAILURE = re.compile(r"(?i)(?:\[\w+\] )?(?:fail|error|fatal|exception)")
_IDS = re.compile(r"[0-9a-f]+")
_SETTING = re.compile(r"""["']?[\w.-]+["']? ?[:=] ?[\w"'.\[\]{}()-]*,?$""")
_SIGNS_IN_NOTES = {markers.FAILED_REQUEST.tag, markers.TIMED_OUT.tag}
_SIGNS = {
    marker.tag
    for marker in (
        *(markers.GRAVE, markers.QUOTED_EXCEPTION, markers.FAILURE, markers.COMPLAINT),
        *(markers.DEATH, *markers.SYMPTOMS),
    )
}


class Force(IntEnum):
    """How firmly a line says that something failed."""

    MENTION = 0  # An ordinary line, of interest only for a signature.
    WARNING = 1
    PROSE = 2  # Words of failure with no level to back them.
    ERROR = 3
    EXCEPTION = 4


@dataclass(slots=True, eq=False)
class Event:
    """One message. Its cause starts at `text[core]`; a wrapper has nothing there."""

    file: str
    lines: list[Line]
    force: Force
    traceback: Traceback | None = None
    matches: list[Match] = field(default_factory=list)
    text: str = ""
    core: int = 0
    symptom: markers.Marker | None = None

    @property
    def line(self) -> Line:
        return self.lines[0]

    @property
    def is_wrapper(self) -> bool:
        return self.core >= len(self.text)

    @property
    def is_cut_off(self) -> bool:
        """Whether this stands for a traceback whose exception is not in the log."""
        return self.traceback is not None and self.line.kind is not Kind.EXCEPTION

    @property
    def headline(self) -> str:
        """The cause, up to the end of the line on which it starts."""
        start, end = 0 if self.is_wrapper else self.core, -1
        for line in self.lines:
            end += len(line.text) + 1
            if end > start and not self.text[:end].endswith(":"):
                break
        return self.text[start:end]


def find_events(file: str, lines: list[Line], knowledge: Knowledge) -> list[Event]:
    transcript = Transcript(lines, knowledge)
    signatures = Signatures(transcript, knowledge)
    tracebacks, cut_off = read_tracebacks(lines)
    events = [Event(file, [each.last], Force.ERROR, each) for each in cut_off]
    for event in events:
        event.text = event.line.text.strip("│ ")
        event.core = len(event.text)
    for passage in transcript.passages:
        if passage.holds_messages:
            if any(map(_is_notable, passage.lines)):
                events += _events(file, passage, signatures, tracebacks)
        elif passage.lines[0].kind is Kind.TRACEBACK:
            events += _announcement(file, passage, signatures)
    return sorted(events, key=lambda event: event.line.order)


def opens_with_failure(text: str) -> bool:
    return bool(_OPENS_WITH_FAILURE.match(text))


def _is_notable(line: Line) -> bool:
    if line.level is Level.ERROR or line.kind is Kind.EXCEPTION:
        return True
    if not line.tags:
        return False
    signs = _SIGNS_IN_NOTES if line.level is Level.INFO else _SIGNS
    has_sign = max(line.tags) >= FIRST_ENTRY_TAG or not signs.isdisjoint(line.tags)
    return has_sign or opens_with_failure(line.text)


def _announcement(file: str, passage: Passage, signatures: Signatures) -> Iterator[Event]:
    """Yield the message that shares its line with the start of a traceback."""
    line = passage.lines[0]
    words = line.text.rpartition("Traceback ")[0].strip(" ,╭─\"'")
    if " " in words and reports_failure(words):
        force = Force.WARNING if line.level is Level.WARNING else Force.ERROR
        event = Event(file, [line], force, matches=list(signatures.matches(passage)), text=words)
        event.core = core_start(words)
        yield event


def _events(
    file: str, passage: Passage, signatures: Signatures, tracebacks: dict[int, Traceback]
) -> list[Event]:
    spoken = [_spoken(line) for line in passage.lines]
    matches = [m for m in signatures.matches(passage) if m.start < len(spoken[m.index])]
    events: list[Event] = []
    current: Event | None = None
    for index, line in enumerate(passage.lines):
        own = [match for match in matches if match.index == index]
        force = _force(passage, index, spoken[index], current)
        if current and force is None and _absorbs(current, line, own):
            current.lines.append(line)
        elif force is not None or own:
            current = Event(file, [line], _mention(line) if force is None else force)
            current.traceback = tracebacks.get(line.order)
            events.append(current)
        else:
            goes_on = current and (line.indent > current.line.indent or markers.ADVICE.on(line))
            current = current if goes_on else None
            continue
        shift = sum(len(each.text) + 1 for each in current.lines[:-1])
        for match in own:
            match.start, match.end = match.start + shift, match.end + shift
        current.matches += own
    for event in events:
        _read(event)
    return [event for event in events if event.matches or _says_something(event)]


def _spoken(line: Line) -> str:
    """Return the program's own words: a line without the prompt or the settings that it echoes."""
    if line.kind is Kind.EXCEPTION or line.level is Level.ERROR:
        return line.text
    echo = markers.PROMPT.on(line) or markers.SETTINGS.on(line)
    if not echo or markers.GRAVE.search(line.text[: echo.start()]):
        return line.text
    return line.text[: echo.start()]


def _mention(line: Line) -> Force:
    if line.level is Level.WARNING:
        return Force.WARNING
    if markers.ADVICE.on(line) or line.level is Level.INFO:
        return Force.MENTION
    return Force.ERROR if line.level is Level.ERROR else Force.PROSE


def _has(marker: markers.Marker, line: Line, spoken: str) -> bool:
    possible = marker.tag in line.tags or marker.reach is markers.Reach.NOWHERE
    return possible and bool(marker.search(spoken[:_READ]))


def _force(passage: Passage, index: int, spoken: str, current: Event | None) -> Force | None:
    """Return the force of the message that starts at a line, or None if none starts there."""
    line, first = passage.lines[index], passage.lines[0]
    above = passage.lines[index - 1].text if index else ""
    # Text that a warning or a note introduces is part of it.
    level = line.level or (first.level if index == 1 and above.endswith(":") else Level.NONE)
    handled = level in (Level.INFO, Level.WARNING)
    if line.kind is Kind.EXCEPTION:
        return Force.WARNING if handled else Force.EXCEPTION
    if markers.BANNER.on(line):
        return Force.WARNING
    if handled:
        return _handled_force(line, spoken, level) if not (current and index) else None
    if markers.ADVICE.on(line) and not reports_failure(spoken[:12]):
        return None
    if (level is Level.ERROR and not index) or _INTRODUCES.match(above):
        return Force.ERROR
    if current and _is_repeat(current.line, line):
        return current.force
    return _unlevelled_force(line, spoken, current)


def _is_repeat(first: Line, line: Line) -> bool:
    return (
        line.repeating and _IDS.sub("", first.text[:99])[:12] == _IDS.sub("", line.text[:99])[:12]
    )


def _handled_force(line: Line, spoken: str, level: Level) -> Force | None:
    if level is Level.INFO and opens_with_failure(spoken):
        quotes = _has(markers.QUOTED_EXCEPTION, line, spoken) or _has(markers.LASTING, line, spoken)
        if not _has(markers.CARRIES_ON, line, spoken[:80]):
            return Force.ERROR if quotes else Force.PROSE
    if _has(markers.FAILED_REQUEST, line, spoken) or _has(markers.TIMED_OUT, line, spoken):
        return Force.PROSE if level is Level.INFO else Force.WARNING
    signs = (markers.GRAVE, markers.FAILURE, markers.KILLED, markers.CRASHED, markers.EXITED)
    if level is Level.WARNING and any(_has(sign, line, spoken) for sign in signs):
        return Force.WARNING
    return None


def _unlevelled_force(line: Line, spoken: str, current: Event | None) -> Force | None:
    if any(_has(sign, line, spoken) for sign in (markers.KILLED, markers.CRASHED, markers.EXITED)):
        return Force.ERROR
    if _has(markers.GRAVE, line, spoken) or _has(markers.QUOTED_EXCEPTION, line, spoken):
        if current and current.force >= Force.ERROR and _runs_on(current.lines[-1], line):
            return None
        opens = opens_with_failure(spoken) or not _has(markers.CARRIES_ON, line, spoken[:60])
        return Force.ERROR if opens else Force.WARNING
    if current and (current.force >= Force.PROSE or _runs_on(current.lines[-1], line)):
        return None
    signs = (markers.FAILURE, markers.COMPLAINT, markers.DEATH, *markers.SYMPTOMS)
    if " " in spoken and not _SETTING.match(spoken) and any(_has(s, line, spoken) for s in signs):
        return Force.WARNING if markers.CARRIES_ON.on(line) else Force.PROSE
    return None


def _runs_on(above: Line, line: Line) -> bool:
    """Tell whether a line carries on a sentence that was broken between words."""
    open_ended = above.text[-1].isalpha() or above.text[-1] == ","
    return open_ended and not line.after_blank and bool(re.match(r"[a-z]+ [a-z]", line.text))


def _absorbs(event: Event, line: Line, own: list[Match]) -> bool:
    """Tell whether a line that starts no message of its own belongs to the one above."""
    length = sum(len(each.text) + 1 for each in event.lines)
    if any(match.end >= length for match in event.matches):
        return True
    if line.level is Level.WARNING and event.force >= Force.ERROR:
        return False
    if markers.ADVICE.on(line) or any(match.entry.role != "cause" for match in own):
        return False
    if own and event.force < Force.ERROR:
        return _runs_on(event.lines[-1], line)
    if len(event.lines) >= _MOST_LINES or length > _ENOUGH or event.force is Force.MENTION:
        return False
    above = event.lines[-1].text
    if own or above.endswith((":", ",", ";")) or markers.FAILURE.on(line):
        return True
    if line.after_blank or markers.READY.on(line):
        return False
    is_sentence = line.text.count(" ") > 1 or line.text[0].islower()
    is_prose = (event.force is Force.EXCEPTION and is_sentence) or _runs_on(event.lines[-1], line)
    return is_prose or line.indent > event.line.indent or line.number == event.line.number


def _read(event: Event) -> None:
    event.text = " ".join(line.text for line in event.lines)
    breaks = (f"{' ' if line.text[0].islower() else chr(10)}{line.text}" for line in event.lines)
    event.core = core_start("".join(breaks)[1:])
    is_body = event.line.text.startswith(('"', "'"))
    runs_on = is_body or (event.force is Force.EXCEPTION and event.line.text[-1] not in ".}")
    if event.core > len(event.line.text) and not runs_on:
        # What a wrapper introduces may be any output of the child that failed.
        rest = event.text[event.core :]
        signs = (markers.FAILURE, markers.COMPLAINT, markers.GRAVE)
        is_known = any(match.entry.role == "cause" for match in event.matches)
        if not is_known and not any(sign.search(rest) for sign in signs):
            event.core = len(event.text)
    tags = set().union(*(line.tags for line in event.lines))
    head = event.text[:300] if event.is_wrapper else event.headline[:300]
    event.symptom = next((s for s in markers.SYMPTOMS if s.tag in tags and s.search(head)), None)


def _says_something(event: Event) -> bool:
    """Drop a wrapper that does not even report a failure, such as a bare number at error level."""
    return not event.is_wrapper or bool(event.symptom) or reports_failure(event.text)
