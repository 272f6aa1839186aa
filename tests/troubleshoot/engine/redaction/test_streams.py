"""What must hold for any log, on logs drawn from the known forms with some lines damaged."""

import random

import pytest

from tests.support.engine import stored
from tests.troubleshoot.engine.redaction import test_forms, test_prompts

LINES = [
    *map(test_forms.given, test_forms.FORMS),
    *map(test_prompts.given, test_prompts.REQUESTS),
    *test_forms.HARMLESS,
    *test_prompts.HARMLESS,
]
ROUTINE = "\nINFO 03-01 09:00:00 [runner.py:3] Step done"
STRAY = ["\n", "\r", '"', "'", "\\", "[", " ", "é", "\x1b[0m"]


def damaged(rng, line):
    at = rng.randrange(len(line))
    return rng.choice([line[:at], line[at:], line[:at] + rng.choice(STRAY) + line[at:], line])


@pytest.mark.parametrize("envelope", test_forms.ENVELOPES)
def test_the_block_size_changes_nothing_and_newlines_are_kept(envelope):
    rng, wrap = random.Random(envelope), test_forms.ENVELOPES[envelope]
    log = "".join(wrap(damaged(rng, line) + ROUTINE) + "\n" for line in rng.choices(LINES, k=700))
    whole = stored(log)
    assert whole.count("[REDACTED]") > 200
    assert whole.count("\n") == log.count("\n")
    for block in (7, 5000):
        assert stored(log, block).split("\n") == whole.split("\n")


@pytest.mark.parametrize("block", [1, 2, 3])
def test_a_broken_character_stays_in_its_place_among_plain_text(block):
    start = "é a line\n" * 500
    assert stored(start.encode() + b"a\xe2\x82 b \xe2\x82\xac\n", block) == f"{start}a\ufffd b €\n"
