"""Differences between two texts, as lines that a page can colour."""

import difflib


def diff_lines(diff: str) -> list[tuple[str, str]]:
    """Split a unified diff into (kind, line), without its file headers."""
    kinds = {"+": "added", "-": "removed", "@": "hunk"}
    lines = diff.splitlines()
    if len(lines) > 1 and lines[0].startswith("--- ") and lines[1].startswith("+++ "):
        lines = lines[2:]
    return [(kinds.get(line[:1], "same"), line) for line in lines]


def compare(before: str, after: str) -> list[tuple[str, str]]:
    """Return the changes between two texts, as `diff_lines` does."""
    diff = difflib.unified_diff(before.splitlines(), after.splitlines(), "a", "b", lineterm="")
    return diff_lines("\n".join(diff))
