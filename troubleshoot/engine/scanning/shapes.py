"""Grouping a block's lines by shape: the same hits, and the same text but for numbers and ids."""

from collections import defaultdict

from troubleshoot.engine.rules.knowledge import Knowledge

MANY_HITS = 1500  # Hits in a block, past which it is cheaper to group its lines first.
_HEX_DIGITS = b"0123456789abcdef"

Key = tuple[bytes, frozenset[int]]  # A line without its hex digits, and the tags of its hits.
Groups = dict[Key, list[int]]


def group(
    block: bytes, lines: list[bytes], hits: list[tuple[int, int]], knowledge: Knowledge
) -> Groups:
    """Return where the lines of each shape stand. `hits` may stop at `MANY_HITS`."""
    if len(hits) >= MANY_HITS:
        return _by_sample(block, lines, knowledge)
    groups: Groups = defaultdict(list)
    for place, tags in _tags_by_line(block, hits).items():
        groups[lines[place].translate(None, _HEX_DIGITS), frozenset(tags)].append(place)
    return groups


def _by_sample(block: bytes, lines: list[bytes], knowledge: Knowledge) -> Groups:
    """Scan one line of each shape. Numbers that a pattern names, as exit code 137, stay apart."""
    numbers = _tags_by_line(block, knowledge.number_scanner.hits(block))
    alike: dict[tuple[bytes, tuple[int, ...]], list[int]] = defaultdict(list)
    for place, words in enumerate(block.translate(None, _HEX_DIGITS).split(b"\n")[:-1]):
        alike[words, tuple(numbers[place]) if place in numbers else ()].append(place)
    kinds = list(alike.items())
    samples = b"\n".join([*(lines[places[0]] for _, places in kinds), b""])
    groups: Groups = defaultdict(list)
    for at, tags in _tags_by_line(samples, knowledge.wide_scanner.hits(samples)).items():
        (words, _), places = kinds[at]
        groups[words, frozenset(tags)] += places
    for places in groups.values():
        places.sort()
    return groups


def _tags_by_line(block: bytes, hits: list[tuple[int, int]]) -> dict[int, list[int]]:
    found: dict[int, list[int]] = {}
    tags: list[int] = []
    place, line_end = -1, 0
    for end, tag in hits:
        if end > line_end:
            place += 1 + block.count(b"\n", line_end, end - 1)
            line_end = block.index(b"\n", end - 1) + 1
            tags = found[place] = []
        tags.append(tag)
    return found
