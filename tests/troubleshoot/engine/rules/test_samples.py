"""The lint of markers and wrappers: each has samples, and each alternative is needed by one."""

import re
from pathlib import Path

import pytest
import yaml

from tests.support.alternatives import without_each_alternative
from tests.support.engine import knowledge
from troubleshoot.engine.rules import markers
from troubleshoot.engine.rules.marker_search import Marker, Scope
from troubleshoot.engine.rules.wrappers import WRAPPERS, find_cause

MARKERS = {name: each for name, each in vars(markers).items() if isinstance(each, Marker)}


def load(name):
    rows = yaml.safe_load(Path(__file__).with_name(name).read_text())
    return {
        key: (row["match"].splitlines(), row["reject"].splitlines()) for key, row in rows.items()
    }


MARKER_SAMPLES, WRAPPER_SAMPLES = load("markers.yaml"), load("wrappers.yaml")


def unneeded(pattern, samples, result):
    """Return the alternatives that can be switched off with no sample noticing."""
    whole = [result(pattern, sample) for sample in samples]
    return [
        alternative
        for alternative, rest in without_each_alternative(pattern)
        if all(result(rest, sample) == was for sample, was in zip(samples, whole, strict=True))
    ]


def found(pattern, text):
    return bool(re.search(pattern, text))


def behind(pattern, text):
    match = re.match(pattern, text)
    return match and text[match.end() :].lstrip(". ")


def test_the_lint_notices_an_alternative_without_a_sample():
    pattern = r"(?i)gate (?:is (?!open|ajar)|[(|]fell\|)|bolt"
    assert unneeded(pattern, ["Gate is shut", "gate is open"], found) == [
        "ajar",
        r"[(|]fell\|",
        "bolt",
    ]


def test_every_row_has_a_name_and_samples():
    assert set(MARKERS.values()) == set(markers.MARKERS)
    assert MARKER_SAMPLES.keys() == MARKERS.keys()
    assert WRAPPER_SAMPLES.keys() == WRAPPERS.keys()
    for match, reject in [*MARKER_SAMPLES.values(), *WRAPPER_SAMPLES.values()]:
        assert match
        assert reject


@pytest.mark.parametrize("name", MARKERS)
def test_a_marker(name):
    marker, (match, reject) = MARKERS[name], MARKER_SAMPLES[name]
    assert [sample for sample in match if not marker.search(sample)] == []
    assert [sample for sample in reject if marker.search(sample)] == []
    assert [a for each in marker.patterns for a in unneeded(each, match + reject, found)] == []
    if marker.scope is not Scope.ON_DEMAND:
        whole_log = marker.scope is Scope.WHOLE_LOG
        scanner = knowledge().wide_scanner if whole_log else knowledge().scanner
        tags = {sample: [tag for _, tag in scanner.hits(sample.encode())] for sample in match}
        assert [sample for sample in match if marker.tag not in tags[sample]] == []


@pytest.mark.parametrize("name", WRAPPERS)
def test_a_wrapper(name):
    pattern, (match, reject) = WRAPPERS[name], WRAPPER_SAMPLES[name]
    causes = {sample.replace("»", ""): sample.partition("»")[2] for sample in match}
    assert {text: behind(pattern, text) for text in causes} == causes
    assert [text for text in causes if find_cause(text) < len(text) - len(causes[text])] == []
    assert [sample for sample in reject if re.match(pattern, sample)] == []
    assert unneeded(pattern, [*causes, *reject], behind) == []
