"""Parsing, checking and filling in the commands of a runbook. docs/checks.md describes it."""

from knowledgebase.schema import Entry
from knowledgebase.snippets.fill import fill_parts, fill_runbook, runbook_parts, runbook_versions

__all__ = ["fill_parts", "fill_runbook", "lint_snippets", "runbook_parts", "runbook_versions"]


def lint_snippets(entry: Entry, bundled: bool = False) -> list[str]:
    """Check each snippet in every release of its declared range. Return the faults found."""
    from knowledgebase.snippets.lint import bundled_faults, entry_faults

    return [*entry_faults(entry), *(bundled_faults(entry) if bundled else ())]
