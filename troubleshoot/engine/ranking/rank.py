"""Ordering troubles by how likely each is the cause, from the structure of the log.

Specific beats general, and among equals the earliest wins, since later errors tend to follow from
earlier ones. A signature never lifts a message over a better placed one that nobody has described.
"""

import re
from functools import partial
from itertools import pairwise

from troubleshoot.engine.evidence.events import Event, Force, opens_with_failure
from troubleshoot.engine.model.lines import Line
from troubleshoot.engine.ranking.folding import Trouble
from troubleshoot.engine.ranking.standing import (
    FAILED_A_REQUEST,
    Judge,
    Places,
    Ranked,
    Tier,
    is_death,
)
from troubleshoot.engine.ranking.timeline import Timeline
from troubleshoot.engine.rules import markers
from troubleshoot.engine.rules.wrappers import announces, gives_no_reason

# Exceptions that code raises in order to catch them.
_CONTROL_FLOW = re.compile(
    r"(?:\w+\.)*(?:KeyError|IndexError|Stop(?:Async)?Iteration|Empty|WouldBlock|EndOfStream"
    r"|HTTP(?:Status)?Error|FileExistsError|\w+$)\b"
)
_ABOUT_A_REQUEST = re.compile(r"(?i)\brequest|\bprompt")
# What code raises when it goes on without something that it failed to make.
_ONLY_FALLOUT = re.compile(r"NoneType|\bNone\b|^\S+$")
_GOES_ON, _MINUTES = 20, 5
_RECURRING = 5
_PLAIN_PER_ROUTINE = 3
_COMPARED = 150


def rank(troubles: list[Trouble], timelines: dict[str, Timeline]) -> list[Ranked]:
    """Place each trouble on its own, then weigh the best placed against one another."""
    judge = Judge(troubles, timelines)
    files = {name: index for index, name in enumerate(timelines)}
    position = partial(_position, files=files, timelines=timelines)
    placed = sorted(map(judge.place, troubles), key=position)
    ranked = [each for each in placed if each.tier <= Tier.WRAPPER]
    del ranked[_COMPARED:-_COMPARED]
    _set_requests_aside(ranked)
    _weigh_weak_signs(placed, judge)
    _weigh_chains(ranked)
    _weigh_announcements(ranked, judge)
    _weigh_distance(ranked, judge)
    _apply_explains(placed)
    return sorted(placed, key=position)


def _position(
    ranked: Ranked, files: dict[str, int], timelines: dict[str, Timeline]
) -> tuple[object, ...]:
    trouble, event = ranked.trouble, ranked.event
    first = next(each for each in trouble.events if each.file == event.file)
    weight: tuple[object, ...] = ()
    if ranked.tier in (Tier.SYMPTOM, Tier.KNOWN_SYMPTOM):
        weight = (event.symptom in (markers.EXITED, markers.FAILED_REQUEST), not trouble.entry)
    elif ranked.tier is Tier.WRAPPER:
        weight = (not trouble.entry, not markers.DEATH.search(event.text))
    elif ranked.tier is Tier.WARNED:
        weight = (not markers.FAILURE.search(event.text), -event.force)
    elif ranked.tier in (Tier.OUTLIVED, Tier.WARNING):
        weight = (not trouble.entry, -trouble.force)
    # Across files only the clocks tell which came first.
    clock = timelines[event.file].clocks[first.line.order] if len(files) > 1 else ""
    return ranked.tier, weight, clock, files[event.file], first.line.order


def _later(first: Event, second: Event) -> bool:
    return first.file != second.file or second.line.order > first.line.order


def _set_requests_aside(ranked: list[Ranked]) -> None:
    """Bad requests go on until the moment of a crash, without being its cause."""
    failures = [each for each in ranked if each.tier <= Tier.WRAPPER]
    deaths = [each.event for each in failures if is_death(each.event)]
    errors = [each.event for each in failures if each.tier is Tier.ERROR]
    for each in failures:
        trouble, last = each.trouble, each.trouble.events[-1]
        if each.tier > Tier.SURVIVED or any(map(is_death, trouble.events)):
            continue
        by_entry = bool(trouble.entry and trouble.entry.stage == "request")
        recurs = trouble.count >= _RECURRING and (by_entry or _ABOUT_A_REQUEST.search(last.text))
        if not recurs and each.why != FAILED_A_REQUEST.why:
            continue
        if any(event is not each.event and _later(last, event) for event in deaths + errors):
            each.tier = Tier.OUTLIVED
            each.why = "It failed requests, which the server outlived. The crash came later."


def _weigh_weak_signs(ranked: list[Ranked], judge: Judge) -> None:
    """A warning or loose words count only where the run failed soon after, or stopped there."""
    failures = [e.event for e in ranked if e.tier <= Tier.WRAPPER and e.event.force >= Force.ERROR]
    del failures[_COMPARED:-_COMPARED]
    for each in ranked:
        event = each.event
        if each.tier > Tier.WRAPPER or event.force >= Force.ERROR:
            continue
        last = each.trouble.last_by_file[event.file]
        timeline = judge.timelines[last.file]
        later = [e.line for e in failures if e.file == last.file and _later(last, e)]
        until = min(later, key=lambda line: line.order, default=None)
        went_on = timeline.routine_between(last.lines[-1], until)
        # A script's lines have no level. They count only against the weakest signs.
        if each.tier is (Tier.PROSE if failures else Tier.WARNED):
            went_on += timeline.plain_between(last.lines[-1], until) // _PLAIN_PER_ROUTINE
        if went_on > _patience(each, bool(failures) or timeline.stalled, timeline.worked):
            each.tier, each.why = Tier.WARNING, "Nothing shows that it stopped the program."


def _patience(ranked: Ranked, failed: bool, worked: bool) -> int:
    """Return how many routine lines may follow a weak sign that still counts; -1 for none."""
    event, entry = ranked.event, ranked.trouble.entry
    if event.force <= Force.WARNING:
        if failed:
            return 30
        advisory = entry and entry.stage in ("serve", "request")
        return -1 if advisory or markers.CARRIES_ON.search(event.text) else 1
    if entry or event.symptom:
        return 15 if failed else 5
    is_clear = bool(markers.FAILURE.search(event.text))
    if failed:
        return 10 if is_clear else 2
    # With nothing else to show a failure, a logger's own line must open with it, and only once.
    line = event.line
    is_logged = line.header or line.stream or line.indent or line.text.startswith("[")
    if ranked.trouble.count > 2 or (is_logged and not opens_with_failure(event.text)):
        return -1
    return 1 if is_clear or not worked else -1


def _weigh_chains(ranked: list[Ranked]) -> None:
    """In a chain of exceptions the first is the cause, unless it was raised to be caught."""
    errors = [each for each in ranked if each.tier is Tier.ERROR]
    for each in errors:
        traceback, entry = each.event.traceback, each.trouble.entry
        if not traceback or not traceback.chained:
            continue
        root = traceback.chain or traceback
        successors = [
            other
            for other in errors
            if other is not each
            and any(e.traceback and e.traceback.chain is root for e in other.trouble.events)
            and _later(each.event, other.event)
        ]
        if successors and _CONTROL_FLOW.match(each.event.text) and (not entry or entry.family):
            each.tier = Tier.PASSED_OVER
            each.why = "The program caught this and raised a clearer error in its place."
        else:
            each.why = "The exceptions after it were raised while handling it."


def _weigh_announcements(ranked: list[Ranked], judge: Judge) -> None:
    """A message that only says what failed yields to the exception that follows at once."""
    errors = [each for each in ranked if each.tier is Tier.ERROR]
    for each, below in pairwise(errors):
        event, reason = each.event, below.event
        if each.trouble.entry or reason.force is not Force.EXCEPTION or reason.file != event.file:
            continue
        start = reason.traceback.first if reason.traceback else reason.line
        heads_it = start is event.line or (
            start.order == event.lines[-1].order + 1 and announces(event.headline)
        )
        vague = gives_no_reason(event.headline) and not _ONLY_FALLOUT.search(reason.text)
        near = judge.timelines[event.file].routine_between(event.lines[-1], reason.line) <= 2
        if heads_it or (vague and near):
            each.tier, each.why = Tier.WRAPPER, "It says what failed; the exception says why."


def _weigh_distance(ranked: list[Ranked], judge: Judge) -> None:
    """An error after which the program went on for long, or ran again, yields to a later one."""
    errors = [each for each in ranked if each.tier is Tier.ERROR]
    places = Places(
        each.event if first.file == each.event.file else first
        for each in errors
        for first in each.trouble.first_by_file.values()
    )
    for each in errors:
        for last in each.trouble.last_by_file.values():
            following = places.first_from(last.file, last.line.order + 1)
            if following and (why := _passed_over(each.trouble, last, following, judge)):
                each.tier, each.why = Tier.PASSED_OVER, why


def _passed_over(trouble: Trouble, last: Event, following: Line, judge: Judge) -> str:
    timeline = judge.timelines[last.file]
    if last.line.origin != following.origin:
        return ""
    if timeline.restarted_between(last.line, following):
        return "The server started again after it."
    # A model that fails while the server starts is what stops it, however much later.
    if not timeline.worked and any(markers.LASTING.search(e.text) for e in trouble.events[:3]):
        return ""
    went_on = timeline.routine_between(last.line, following)
    long = went_on >= _GOES_ON or timeline.minutes_between(last.line, following) > _MINUTES
    outlasted = went_on and long and not judge.died_soon_after(last)
    if outlasted or judge.went_on_starting(last, following):
        return "The program went on after it, and a later error stopped it."
    return ""


def _apply_explains(ranked: list[Ranked]) -> None:
    by_slug = {each.trouble.entry.slug: each for each in ranked if each.trouble.entry}
    for each in sorted(ranked, key=lambda each: each.tier):
        entry = each.trouble.entry
        if not entry or each.tier > Tier.SURVIVED or each.explained:
            continue
        for fallout in filter(None, map(by_slug.get, entry.explains)):
            if fallout is not each and fallout.tier not in (Tier.OUTLIVED, Tier.HARMLESS):
                is_beside = each.event.file == fallout.event.file
                if is_beside and each.event.is_wrapper and fallout.tier is Tier.ERROR:
                    each.event, fallout.event = fallout.event, each.event  # The line that says why.
                each.tier = min(each.tier, fallout.tier)
                fallout.tier = min(max(fallout.tier, Tier.SYMPTOM), Tier.WRAPPER)
                fallout.explained = True
                fallout.why = f"It follows from “{entry.title}”."
