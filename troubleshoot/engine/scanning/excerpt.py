"""Choosing which lines of a large log to keep.

Of each shape the first and the last few lines are kept and the rest counted, so a storm of errors
costs neither time nor memory.
"""

from collections import OrderedDict, deque
from dataclasses import dataclass, field
from typing import NamedTuple

from troubleshoot.engine.model.lines import Row
from troubleshoot.engine.rules import markers
from troubleshoot.engine.rules.knowledge import FIRST_FACT_TAG, Knowledge
from troubleshoot.engine.scanning.shapes import DENSE, Groups, Key, group

_HEAD, _TAIL = 30, 60
_FIRST, _LAST = 8, 2
_FURTHEST = 500
_BUDGET = 1 << 18  # Bytes of shapes for the earliest of one tier, and as many for the latest.
_LINE_COST = 24
_CONTEXT_BYTES = 2048


class Block(NamedTuple):
    """Whole lines, their number, and the end offset and tag of each hit in them."""

    data: bytes
    lines: int
    hits: list[tuple[int, int]]


@dataclass
class Excerpt:
    """The kept lines of a file. `dropped` counts the shapes for which there was no room."""

    rows: list[Row]
    lines: int
    dropped: int


class _Interest(NamedTuple):
    """How much a hit matters, 0 most, and how many lines around it are needed to read it."""

    tier: int
    before: int
    after: int


_MILESTONE, _ERROR = _Interest(0, 0, 2), _Interest(1, 4, 12)
_WORDING, _FACT = _Interest(2, 2, 4), _Interest(3, 0, 0)
_BY_MARKER = {
    **dict.fromkeys((markers.READY, markers.SHUTDOWN, markers.LAUNCH), _MILESTONE),
    **dict.fromkeys((markers.ERROR_LEVEL, markers.QUOTED_EXCEPTION, markers.DEATH), _ERROR),
    **dict.fromkeys((markers.MODEL_FAILED, *markers.SYMPTOMS), _ERROR),
    markers.ERROR_FORM: _Interest(2, 4, 8),
    markers.COMMAND: _Interest(3, 6, 30),
}


@dataclass(slots=True)
class _Window:
    start: int
    hit: int
    end: int
    lines: list[bytes]

    @property
    def owed(self) -> int:
        return self.end + 1 - self.start - len(self.lines)


@dataclass(slots=True, eq=False)
class _Shape:
    interest: _Interest
    cost: int
    displaced: bool = False
    count: int = 0
    first: list[_Window] = field(default_factory=list)
    last: deque[_Window] = field(default_factory=lambda: deque(maxlen=_LAST))


class _Tier:
    """Shapes of one importance, so that chatter cannot crowd out a crash."""

    def __init__(self) -> None:
        self.early: dict[Key, _Shape] = {}
        self.late: OrderedDict[Key, _Shape] = OrderedDict()
        self.early_cost = self.late_cost = self.dropped = 0

    def admit(self, key: Key, interest: _Interest) -> _Shape:
        """Return a line's shape. A new one may displace the late ones seen longest ago."""
        if key in self.early:
            return self.early[key]
        if key in self.late:
            self.late.move_to_end(key)
            return self.late[key]
        shape = _Shape(interest, len(key[0]) + _LINE_COST * (interest.before + interest.after + 4))
        if self.early_cost < _BUDGET:
            self.early_cost += shape.cost
            self.early[key] = shape
            return shape
        self.late[key] = shape
        self.late_cost += shape.cost
        while self.late_cost > _BUDGET and len(self.late) > 1:
            _, oldest = self.late.popitem(last=False)
            oldest.displaced = True
            self.late_cost -= oldest.cost
            self.dropped += 1
        return shape

    def from_both_ends(self) -> list[tuple[Key, _Shape]]:
        shapes = [*self.early.items(), *self.late.items()]
        return [shapes[~(at // 2) if at % 2 else at // 2] for at in range(len(shapes))]


class Collector:
    """Takes a file's blocks of whole lines in order. Their size does not change what it keeps."""

    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._lines = 0
        self._tiers = [_Tier() for _ in range(_FACT.tier + 1)]
        self._interests: dict[frozenset[int], _Interest] = {}
        self._head = _Window(1, 1, _HEAD, [])
        self._unfinished = [self._head]
        self._recent: deque[tuple[bytes, int]] = deque()
        self._recent_lines = 0

    def add(self, scanned: Block) -> None:
        block, count, hits = scanned
        if hits or self._unfinished:
            lines = block.split(b"\n")[:-1]
            for window in self._unfinished:
                window.lines += _clipped(lines[: window.owed])
            self._unfinished = [window for window in self._unfinished if window.owed]
            self._keep(lines, group(block, lines, hits, self._knowledge))
        self._lines += count
        self._recent.append((block, count))
        self._recent_lines += count
        while self._recent_lines - self._recent[0][1] >= _FURTHEST:
            self._recent_lines -= self._recent.popleft()[1]

    def finish(self, room: int) -> Excerpt:
        """Return what was kept, or as much of it as fits in `room` lines, the weightiest first."""
        tail = _clipped(self._last_lines(_TAIL))
        kept = dict(enumerate(self._head.lines, 1))
        kept.update(enumerate(tail, self._lines - len(tail) + 1))
        dropped = sum(tier.dropped for tier in self._tiers)
        shapes, whole = [], {}
        for key, shape in (item for tier in self._tiers for item in tier.from_both_ends()):
            if len(kept) >= room:
                dropped += 1
                continue
            shapes.append((key, shape))
            for window in (*shape.first, *shape.last):
                kept.update(enumerate(window.lines, window.start))
                whole[window.hit] = window.lines[window.hit - window.start]
        kept.update(whole)
        repeats = {}
        if crowded := [(key, shape) for key, shape in shapes if shape.count > _FIRST + _LAST]:
            block = b"\n".join([*kept.values(), b""])
            hits = self._knowledge.wide_scanner.hits(block, DENSE)
            seen = group(block, list(kept.values()), hits, self._knowledge)
            for key, shape in crowded:
                repeats[shape.last[-1].hit] = 1 + max(0, shape.count - len(seen.get(key, ())))
        rows = [Row(number, kept[number], repeats.get(number, 1)) for number in sorted(kept)]
        return Excerpt(rows, self._lines, dropped)

    def _last_lines(self, count: int) -> list[bytes]:
        lines: list[bytes] = []
        for block, _ in reversed(self._recent):
            if len(lines) >= count:
                break
            lines[:0] = block.rsplit(b"\n", count + 1)[-count - 1 : -1]
        return lines[-count:]

    def _keep(self, lines: list[bytes], groups: Groups) -> None:
        for shape, places in self._admit(groups).items():
            if shape.displaced:
                continue
            shape.count += len(places)
            room, interest = _FIRST - len(shape.first), shape.interest
            shape.first += [self._window(lines, at, interest) for at in places[:room]]
            shape.last += [self._window(lines, at, interest) for at in places[room:][-_LAST:]]

    def _admit(self, groups: Groups) -> dict[_Shape, list[int]]:
        """Late shapes displace one another, so their lines are taken one by one, in order."""
        found: dict[_Shape, list[int]] = {}
        unsettled = []
        for key, places in groups.items():
            interest = self._interest(key[1])
            if shape := self._tiers[interest.tier].early.get(key):
                found[shape] = places
            else:
                unsettled += [(place, key, interest) for place in places]
        for place, key, interest in sorted(unsettled):
            found.setdefault(self._tiers[interest.tier].admit(key, interest), []).append(place)
        return found

    def _window(self, lines: list[bytes], place: int, interest: _Interest) -> _Window:
        earlier = self._last_lines(interest.before - place) if place < interest.before else []
        first, hit = max(0, place - interest.before), self._lines + place + 1
        before = _clipped(earlier + lines[first:place])
        kept = [*before, lines[place], *_clipped(lines[place + 1 : place + interest.after + 1])]
        window = _Window(self._lines + first + 1 - len(earlier), hit, hit + interest.after, kept)
        if window.owed:
            self._unfinished.append(window)
        return window

    def _interest(self, tags: frozenset[int]) -> _Interest:
        if tags not in self._interests:
            tiers, before, after = zip(*map(self._interest_of, tags), strict=True)
            self._interests[tags] = _Interest(min(tiers), max(before), max(after))
        return self._interests[tags]

    def _interest_of(self, tag: int) -> _Interest:
        if entry := self._knowledge.matching(tag):
            scope = entry.within if entry.requires or entry.unless else 0
            return _Interest(_ERROR.tier, max(scope, _ERROR.before), max(scope, _ERROR.after))
        return _BY_MARKER.get(markers.MARKERS[tag], _WORDING) if tag < FIRST_FACT_TAG else _FACT


def _clipped(context: list[bytes]) -> list[bytes]:
    return [line[:_CONTEXT_BYTES] for line in context]
