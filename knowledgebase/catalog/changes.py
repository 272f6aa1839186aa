"""Curated facts about flags: what replaced them, and where they do nothing."""

import tomllib
from functools import cache
from pathlib import Path

from knowledgebase.catalog import tools
from knowledgebase.catalog.model import Change
from knowledgebase.versions import in_range


@cache
def known() -> tuple[Change, ...]:
    rows = tomllib.loads((Path(__file__).parent / "data" / "changes.toml").read_text())["change"]
    return tuple(
        Change(flag=flag, **{key: value for key, value in row.items() if key != "flags"})
        for row in rows
        for flag in row["flags"]
    )


def for_flag(tool: str, spelling: str, version: str | None = None) -> list[Change]:
    """Return what is known about a flag, in one release or in any."""
    tool = tools.parser_owner(tool)
    spelling = spelling.replace("_", "-") if tool == "vllm" else spelling
    found = [change for change in known() if (change.tool, change.flag) == (tool, spelling)]
    return [change for change in found if version is None or in_range(version, change.versions)]
