"""Choosing which lines of a large log to keep.

Lines that differ only in numbers and ids have the same shape. The first and last few lines of each
shape are kept and the rest are counted, so a million repeats of an error take little memory.
"""

from collections import OrderedDict, deque
from dataclasses import dataclass, field
from typing import NamedTuple

from troubleshoot.engine.model.lines import Row
from troubleshoot.engine.rules import markers
from troubleshoot.engine.rules.fact_rules import RULES
from troubleshoot.engine.rules.knowledge import FIRST_FACT_TAG, Knowledge
from troubleshoot.engine.scanning.shapes import MANY_HITS, Groups, Key, group

_HEAD, _TAIL = 30, 60  # Lines kept from the start and the end of the file.
_FIRST, _LAST = 8, 2  # Lines kept of each shape.
_MOST_LINES_BACK = 500
_BUDGET_BYTES = 1 << 18  # For a priority's earliest shapes, and again for its latest.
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


class _Importance(NamedTuple):
    """A hit's priority, 0 being the highest, and how many lines to keep before and after it."""

    priority: int
    before: int
    after: int


_MILESTONE, _ERROR = _Importance(0, 0, 2), _Importance(1, 4, 12)
_WORDING, _FACT = _Importance(2, 2, 4), _Importance(3, 0, 0)
_BY_MARKER = {
    **dict.fromkeys((markers.READY, markers.SHUTDOWN, markers.LAUNCH), _MILESTONE),
    **dict.fromkeys((markers.ERROR_LEVEL, markers.QUOTED_EXCEPTION, markers.DEATH), _ERROR),
    **dict.fromkeys((markers.MODEL_FAILED, *markers.SYMPTOMS), _ERROR),
    markers.ERROR_FORM: _Importance(2, 4, 8),
    markers.COMMAND: _Importance(3, 6, 30),
}


@dataclass(slots=True)
class _Window:
    """The lines around one hit. Those after it may still be to come, in the next block."""

    start: int
    hit: int
    end: int
    lines: list[bytes]

    @property
    def missing(self) -> int:
        return self.end + 1 - self.start - len(self.lines)


@dataclass(slots=True, eq=False)
class _Shape:
    importance: _Importance
    cost: int
    displaced: bool = False
    count: int = 0
    first: list[_Window] = field(default_factory=list)
    last: deque[_Window] = field(default_factory=lambda: deque(maxlen=_LAST))


class _Budget:
    """The shapes of one priority. Each has its own room, so routine lines displace no error."""

    def __init__(self) -> None:
        self.early: dict[Key, _Shape] = {}
        self.late: OrderedDict[Key, _Shape] = OrderedDict()
        self.early_cost = self.late_cost = self.dropped = 0

    def admit(self, key: Key, importance: _Importance) -> _Shape:
        """Return a line's shape. A new one may displace the late ones seen longest ago."""
        if key in self.early:
            return self.early[key]
        if key in self.late:
            self.late.move_to_end(key)
            return self.late[key]
        shape = _Shape(
            importance, len(key[0]) + _LINE_COST * (importance.before + importance.after + 4)
        )
        if self.early_cost < _BUDGET_BYTES:
            self.early_cost += shape.cost
            self.early[key] = shape
            return shape
        self.late[key] = shape
        self.late_cost += shape.cost
        while self.late_cost > _BUDGET_BYTES and len(self.late) > 1:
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
        self._budgets = [_Budget() for _ in range(_FACT.priority + 1)]
        self._by_tags: dict[frozenset[int], _Importance] = {}
        self._head = _Window(1, 1, _HEAD, [])
        self._unfinished = [self._head]
        self._recent: deque[tuple[bytes, int]] = deque()
        self._recent_lines = 0

    def add(self, scanned: Block) -> None:
        block, count, hits = scanned
        if hits or self._unfinished:
            lines = block.split(b"\n")[:-1]
            for window in self._unfinished:
                window.lines += _clipped(lines[: window.missing])
            self._unfinished = [window for window in self._unfinished if window.missing]
            self._keep(lines, group(block, lines, hits, self._knowledge))
        self._lines += count
        self._recent.append((block, count))
        self._recent_lines += count
        while self._recent_lines - self._recent[0][1] >= _MOST_LINES_BACK:
            self._recent_lines -= self._recent.popleft()[1]

    def finish(self, room: int) -> Excerpt:
        """Return what was kept, or as much of it as fits in `room` lines, by priority."""
        tail = _clipped(self._last_lines(_TAIL))
        kept = dict(enumerate(self._head.lines, 1))
        kept.update(enumerate(tail, self._lines - len(tail) + 1))
        dropped = sum(budget.dropped for budget in self._budgets)
        shapes, whole = [], {}
        for key, shape in (item for budget in self._budgets for item in budget.from_both_ends()):
            if len(kept) >= room:
                dropped += 1
                continue
            shapes.append((key, shape))
            for window in (*shape.first, *shape.last):
                kept.update(enumerate(window.lines, window.start))
                whole[window.hit] = window.lines[window.hit - window.start]
        kept.update(whole)
        repeats = {}
        if frequent := [(key, shape) for key, shape in shapes if shape.count > _FIRST + _LAST]:
            block = b"\n".join([*kept.values(), b""])
            hits = self._knowledge.wide_scanner.hits(block, MANY_HITS)
            seen = group(block, list(kept.values()), hits, self._knowledge)
            for key, shape in frequent:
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
            room, importance = _FIRST - len(shape.first), shape.importance
            shape.first += [self._window(lines, at, importance) for at in places[:room]]
            shape.last += [self._window(lines, at, importance) for at in places[room:][-_LAST:]]

    def _admit(self, groups: Groups) -> dict[_Shape, list[int]]:
        """Find each line's shape. Late shapes displace one another, so their lines go in order."""
        found: dict[_Shape, list[int]] = {}
        not_early = []
        for key, places in groups.items():
            importance = self._importance(key[1])
            if shape := self._budgets[importance.priority].early.get(key):
                found[shape] = places
            else:
                not_early += [(place, key, importance) for place in places]
        for place, key, importance in sorted(not_early):
            found.setdefault(self._budgets[importance.priority].admit(key, importance), []).append(
                place
            )
        return found

    def _window(self, lines: list[bytes], place: int, importance: _Importance) -> _Window:
        earlier = self._last_lines(importance.before - place) if place < importance.before else []
        first, hit = max(0, place - importance.before), self._lines + place + 1
        before = _clipped(earlier + lines[first:place])
        kept = [*before, lines[place], *_clipped(lines[place + 1 : place + importance.after + 1])]
        window = _Window(self._lines + first + 1 - len(earlier), hit, hit + importance.after, kept)
        if window.missing:
            self._unfinished.append(window)
        return window

    def _importance(self, tags: frozenset[int]) -> _Importance:
        if tags not in self._by_tags:
            priorities, before, after = zip(*map(self._importance_of_tag, tags), strict=True)
            self._by_tags[tags] = _Importance(min(priorities), max(before), max(after))
        return self._by_tags[tags]

    def _importance_of_tag(self, tag: int) -> _Importance:
        if entry := self._knowledge.matching(tag):
            scope = entry.within if entry.requires or entry.unless else 0
            return _Importance(_ERROR.priority, max(scope, _ERROR.before), max(scope, _ERROR.after))
        if tag >= FIRST_FACT_TAG:
            return _FACT._replace(after=RULES[tag - FIRST_FACT_TAG].lines_below)
        return _BY_MARKER.get(markers.MARKERS[tag], _WORDING)


def _clipped(context: list[bytes]) -> list[bytes]:
    return [line[:_CONTEXT_BYTES] for line in context]
