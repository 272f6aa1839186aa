"""Envelopes that envelopes.py does not list, found from the log itself.

Text is taken for a prefix if it stands before a known start of a line, and before most other lines
too. Such prefixes come from stern, CI jobs, `grep -n`, indentation, and scripts that relay output.
"""

import re
from itertools import pairwise

from troubleshoot.engine.model.lines import Level, Line
from troubleshoot.engine.parsing.envelopes import EnvelopeRemover

_KNOWN_LINE_START = re.compile(
    r"\(\w+ pid=\d|(?:INFO|WARNING|ERROR) \d\d-\d\d \d|[IWE]\d{4} \d\d:|\[TensorRT-LLM\]\["
    r'|Traceback \(most|  File "|terminate called|  what\(\):|\+-----'
    r"|\d{4}-\d\d-\d\dT\S+Z +[A-Z]{4}"
)
# A word with a digit in it, such as a time or a pod's name, may differ from line to line.
_VARYING = re.compile(r"[\w.-]*\d[\w.-]*")
_TRACEBACK = "Traceback (most recent call last):"
_SAMPLE_LINES, _LONGEST_PREFIX = 24, 120


def strip_learnt_prefix(lines: list[Line]) -> None:
    sample = [
        line.text
        for line in lines[:_SAMPLE_LINES] + lines[_SAMPLE_LINES:][-_SAMPLE_LINES:]
        if line.text.strip()
    ]
    known = (_KNOWN_LINE_START.search(text, 0, _LONGEST_PREFIX + 30) for text in sample)
    starts = [found.string[: found.start()] for found in known if found]
    if len(sample) < 2 or not all(starts):
        return
    prefix = min(starts, key=len, default="")
    if not prefix or '"' in prefix or _is_known(prefix):
        return
    pattern = re.compile(r"[\w.-]++".join(map(re.escape, _VARYING.split(prefix))))
    if sum(bool(pattern.match(text)) for text in sample) < 0.9 * len(sample):
        return
    for line in lines:
        if found := pattern.match(line.text + " "):
            line.text = line.text[found.end() :]


def strip_record_prefixes(lines: list[Line]) -> None:
    """Remove the text that a custom log format repeats after the level on each line of a record."""
    prefixes = set()
    for line, below in pairwise(lines):
        if line.header and line.text.endswith(_TRACEBACK):
            prefix = line.text.removesuffix(_TRACEBACK)
            if below.header and below.text.startswith(f'{prefix}  File "'):
                prefixes.add(prefix)
    for prefix in sorted(prefixes, key=len, reverse=True)[:_SAMPLE_LINES]:
        for line in lines:
            if line.header and not line.repeating and f"{line.text} ".startswith(prefix):
                line.text, line.repeating = line.text[len(prefix) :], True


def _is_known(prefix: str) -> bool:
    """Tell whether envelopes.py reads this prefix. It also takes the rank and container from it."""
    line = Line(0, 0, f"{prefix}{{")
    EnvelopeRemover().remove(line)
    is_relay = not line.repeating and line.level is Level.INFO
    return (
        not is_relay
        and bool(re.fullmatch(r" *(?:std\w+ [FP] .*)?\{", line.text))
        and not prefix.isspace()
    )
