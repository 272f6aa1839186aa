"""Text that repeats a trigger must cost in proportion to its length."""

import sys
import tracemalloc

import pytest

from tests.support.engine import stored

UNITS = [
    *("a://b:c@", "password='x ", "api_key=a1 ", "curl -u a:b ", "hf_aB3dE5gH7jK9mN1p "),
    *("Bearer a1b2 ", "value: a name: A_TOKEN ", "prompt: 'a\n", "messages=[{\n"),
    "kind: Secret\ndata:\n a: b\n",
]


def calls(text):
    count = 0

    def note(*_):
        nonlocal count
        count += 1

    sys.setprofile(note)
    try:
        stored(text)
    finally:
        sys.setprofile(None)
    return count


@pytest.mark.parametrize("unit", UNITS)
def test_four_times_the_text_takes_about_four_times_the_steps(unit):
    stored(unit * 3)  # Compiles the patterns.
    assert calls(unit * 2000) < 5 * calls(unit * 500)


def test_a_megabyte_of_addresses_on_one_line_takes_little_memory():
    stored("a://b:c@")
    tracemalloc.start()
    try:
        kept = stored("a://b:c@" * 125_000)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert kept == "a://b:[REDACTED]@" * 125_000
    assert peak < 100e6
