"""Every bundled entry, through the real engine and the snippet validator."""

from collections import Counter

import pytest

from knowledgebase.loader import dump_entry, entry_paths, parse_entry
from tests.support.entries import load_entries
from troubleshoot.triage.lint import Linter

PATHS = {path.stem: path for path in entry_paths()}


@pytest.fixture(scope="module")
def linter():
    return Linter(load_entries())


@pytest.mark.parametrize("slug", PATHS)
def test_entry(linter, slug):
    entry = linter.knowledge.entries[slug]
    assert linter.faults(entry, bundled=True) == []
    assert PATHS[slug].parent.name in entry.stacks
    assert parse_entry(slug, dump_entry(entry)) == entry


def test_no_two_entries_share_a_title(linter):
    titles = Counter(entry.title for entry in linter.knowledge.entries.values())
    assert [title for title, count in titles.items() if count > 1] == []
