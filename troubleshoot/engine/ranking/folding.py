"""Folding the repeats of a message, across ranks, files and wrappers, into one trouble."""

import hashlib
import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from knowledgebase.schema import Entry
from troubleshoot.engine.evidence.events import Event, Force
from troubleshoot.engine.evidence.signatures import Match
from troubleshoot.engine.rules import markers
from troubleshoot.engine.rules.wrappers import core_start

_VARIABLE = re.compile(
    r"(?=[\d/]|\b[a-f-]++\d)"  # Spares most places the alternatives.
    r"(?:0x[0-9a-f]+|\b[0-9a-f-]*\d[0-9a-f-]{7,}\b|\d+(?:\.\d+)?(?: ?(?:[kmgt]i?b|bytes))?"
    r"|(?<!\w)/[^\s'\"]+/)"
)
_NOISE = re.compile(r" rank=\d+$|\(\S+:\d+\)$|[^\w ]")
_CLASS = re.compile(rf"\b(?:{markers.EXCEPTION_NAME.pattern}: )+")
_INNER_CAUSE = re.compile(r"(?:[:,]|error|to) (?=\S)")
_COLON = re.compile(r".{0,2}: ")
_COMPARED = 120
_KEY_LENGTH = 160


@dataclass(eq=False)
class Trouble:
    """Events that say the same thing, and the entry that describes them."""

    key: str
    match: Match | None
    events: list[Event] = field(default_factory=list)
    force: Force = Force.MENTION

    @property
    def entry(self) -> Entry | None:
        return self.match.entry if self.match else None

    @property
    def count(self) -> int:
        return sum(event.line.repeats for event in self.events)

    @property
    def first_by_file(self) -> dict[str, Event]:
        return {event.file: event for event in reversed(self.events)}

    @property
    def last_by_file(self) -> dict[str, Event]:
        return {event.file: event for event in self.events}

    @property
    def fingerprint(self) -> str:
        specific = self.entry and not self.entry.family
        text = self.entry.slug if self.entry and specific else self.key
        return hashlib.sha256(text.encode()).hexdigest()[:16]


def fold(events: list[Event], stacks: Collection[str]) -> list[Trouble]:
    troubles: dict[str, Trouble] = {}
    by_slug: dict[str, Trouble] = {}
    for event in events:
        match, outer = _choose(event, stacks)
        for each, found in ((event, match), *outer):
            key = _key(each)
            slug = found.entry.slug if found else ""
            specific = slug if found and not found.entry.family else ""
            trouble = by_slug.get(specific) or troubles.get(key) or _holding(key, each, troubles)
            if trouble and trouble.entry and specific not in ("", trouble.entry.slug):
                trouble, key = (trouble, key) if trouble.entry.family else (None, key + slug)
            if trouble is None:
                trouble = troubles[key] = Trouble(key, found)
            if found and (not trouble.entry or (specific and trouble.entry.family)):
                trouble.match = found
            if specific:
                by_slug[specific] = trouble
            trouble.events.append(each)
            trouble.force = max(trouble.force, each.force)
    return list(troubles.values())


def _key(event: Event) -> str:
    """Return a message's words without what varies between ranks and runs."""
    text = event.headline[:400]
    has_class = ": " in text and text.count(" ") > 1
    bare = _CLASS.sub("", text, count=1) if has_class else text
    if event.traceback and markers.EXCEPTION_NAME.fullmatch(text.rstrip(":")):
        bare += " " + event.traceback.source
    key = " ".join(_NOISE.sub("", _VARIABLE.sub("0", bare.lower())).split())[:_KEY_LENGTH]
    return f"{key}!" if event.is_wrapper else key


def _holding(key: str, event: Event, troubles: dict[str, Trouble]) -> Trouble | None:
    """Find the same message inside or around this one, behind a wrapper that is not known."""
    if event.is_wrapper or event.force < Force.PROSE or len(troubles) > _COMPARED:
        return None
    for other, trouble in troubles.items():
        shorter, longer = sorted((key, other), key=len)
        if len(shorter) >= 24 and shorter[:90] in longer and not other.endswith("!"):
            contained = len(shorter) <= 90 or not longer.startswith(shorter[:90])
            if (contained or shorter in longer) and trouble.force >= Force.PROSE:
                return trouble
    return None


def _choose(
    event: Event, stacks: Collection[str]
) -> tuple[Match | None, list[tuple[Event, Match]]]:
    """Return the match for an event's cause, and its wrappers that have entries of their own."""
    if event.traceback and event.traceback.ended_process:
        event.matches = [match for match in event.matches if match.entry.role != "harmless"]
    if not event.matches:
        return None, []
    _look_through_fallout(event)
    causes = [match for match in event.matches if match.entry.role == "cause"]
    wrappers = [
        match
        for match in event.matches
        if match.entry.role == "consequence" and (causes or _wraps_a_cause(event, match))
    ]
    explained = {slug for match in event.matches for slug in match.entry.explains}
    rest = [match for match in event.matches if match not in wrappers]
    best = max(
        rest,
        key=lambda match: (match.entry.slug not in explained, *_preference(match, stacks)),
        default=None,
    )
    if best and best.entry.family and wrappers and not _wraps(event, wrappers[0], best):
        return wrappers[0], []
    return best, [(_wrapper_part(event, match), match) for match in wrappers[:1]]


def _look_through_fallout(event: Event) -> None:
    """Known fallout may give its reason after a colon. The cause then starts there."""
    if event.symptom:
        return
    for match in event.matches:
        colon = _COLON.match(event.text, max(0, match.end - 2), match.end + 2)
        if colon and match.entry.role == "consequence" and event.core < match.end:
            event.core = colon.end() + core_start(event.text[colon.end() :])


def _wraps(event: Event, wrapper: Match, inner: Match) -> bool:
    """A family entry adds nothing to known fallout that describes the same words more closely."""
    overlaps = inner.start < wrapper.end and wrapper.start < inner.end
    closer = wrapper.entry.requires or (wrapper.start <= inner.start and wrapper.end >= inner.end)
    return not (overlaps and closer) or wrapper.end <= event.core


def _preference(match: Match, stacks: Collection[str]) -> tuple[bool, bool, bool, bool, int]:
    entry = match.entry
    general = "platform" in entry.stacks
    fits = general or not stacks or any(stack in stacks for stack in entry.stacks)
    # Of two families, one that knows the stack in use says more than one that knows them all.
    narrow = entry.family and not general and bool(stacks)
    return not entry.family, bool(entry.requires), fits, narrow, match.end - match.start


def _wraps_a_cause(event: Event, match: Match) -> bool:
    """Tell whether known fallout goes on to quote an error that says more."""
    if event.is_wrapper or event.symptom:
        return False
    if match.end <= event.core + 2:
        return True
    rest = event.text[match.end :]
    inner = markers.QUOTED_EXCEPTION.search(rest) or markers.GRAVE.search(rest)
    if not inner or not _INNER_CAUSE.search(event.text, max(0, match.end - 2)):
        return False
    return core_start(rest[inner.end() :]) < len(rest) - inner.end()


def _wrapper_part(event: Event, match: Match) -> Event:
    text = event.text[: max(match.end, event.core)].rstrip(": ")
    return replace(event, lines=event.lines[:1], text=text, core=len(text), symptom=None)
