"""The little of a runbook that goes above the fold of a page, or into a message."""

import re

from knowledgebase.runbook import Command
from knowledgebase.snippets.derived import DERIVED
from troubleshoot.engine.model.diagnosis import Finding

_LONGEST_LEAD_IN = 320


def first_step(finding: Finding, parts: list[str | Command]) -> list[str | Command]:
    """Return the command to show first, with the prose that leads up to it.

    That is the fix when it is sure, ready, safe and quickly said. Otherwise it is the check.
    """
    steps: list[tuple[str, Command]] = []
    lead_in = ""
    for part in parts:
        if isinstance(part, Command):
            steps.append((lead_in, part))
            lead_in = ""
        else:
            _, heading, rest = f"\n{part}".rpartition("\n## ")
            lead_in = (rest.partition("\n")[2] if heading else rest).strip()
    fix = next((step for step in steps if step[1].section == "Fix"), None)
    sure = finding.role == "root_cause" and finding.confidence == "high"
    # A value that the log was too short to derive is one that the check finds out.
    ready = fix is not None and not DERIVED.keys() & fix[1].unfilled
    if fix and sure and ready and fix[1].risk != "disruptive" and len(fix[0]) <= _LONGEST_LEAD_IN:
        return list(fix)
    return list(steps[0]) if steps else []


def gist(markdown: str) -> str:
    """Return the opening sentences of a runbook's cause, as many as fit on two lines."""
    found = re.match(r"## Cause\n+((?:.|\n(?!\n)){1,240}(?<!\be\.g)\.)(?:\s|$)", markdown)
    return found[1] if found else ""
