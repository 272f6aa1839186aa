"""Print a runbook: styled in a terminal, plain Markdown when piped."""

import argparse
import difflib
import sys
from pathlib import Path

from knowledgebase.loader import EntryError
from knowledgebase.schema import Entry
from knowledgebase.snippets import fill_runbook
from troubleshoot.cli.report import print_runbook
from troubleshoot.cli.terminal import styled_console
from troubleshoot.engine import Knowledge


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("slug", metavar="SLUG")
    parser.add_argument(
        "--kb", type=Path, action="append", default=[], metavar="DIR", help="your team's entries"
    )


def run(args: argparse.Namespace) -> int:
    try:
        entry = _find(args.slug, Knowledge.load(*args.kb))
    except EntryError as error:
        print(f"firstfault show: {error}", file=sys.stderr)
        return 2
    runbook = fill_runbook(entry)
    sources = "".join(f"\n- <{address}>" for address in entry.sources)
    runbook.markdown = (
        f"# {entry.title}\n\n{runbook.markdown.strip()}\n\n"
        f"## Sources\n\nBasis: {entry.basis}.\n{sources}"
    )
    print_runbook(styled_console(), runbook)
    return 0


def _find(slug: str, knowledge: Knowledge) -> Entry:
    entries = knowledge.entries
    entry = entries.get(slug) or next((e for e in entries.values() if slug in e.aliases), None)
    if entry:
        return entry
    near = difflib.get_close_matches(slug, list(entries), n=1)
    hint = f"Did you mean {near[0]}?" if near else "Try `firstfault search`."
    raise EntryError(f"there is no runbook {slug!r}. {hint}")
