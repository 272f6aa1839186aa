"""A runbook for one reader: the snippets for their version, filled in from their log."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from types import MappingProxyType

from knowledgebase.proof import proof_of
from knowledgebase.runbook import Command, Runbook, Value
from knowledgebase.schema import Entry
from knowledgebase.snippets.derived import DERIVED, rejected_flags
from knowledgebase.snippets.fences import Alternatives, Snippet, fenced, snippets_of, split_body
from knowledgebase.snippets.launch import Launch
from knowledgebase.snippets.placeholders import Lookup, fields_in
from knowledgebase.snippets.prose import fill_prose
from knowledgebase.snippets.quoting import fill_snippet
from knowledgebase.snippets.releases import (
    range_in_words,
    short,
    stack_releases,
    versions_in,
)
from knowledgebase.versions import in_range
from knowledgebase.vocabulary import STACK_NAMES

Part = str | Command

_NOTHING: Mapping[str, str] = MappingProxyType({})


def fill_runbook(
    entry: Entry,
    captures: Mapping[str, Value] = _NOTHING,
    facts: Mapping[str, str] = _NOTHING,
    commands: Sequence[Launch] = (),
    files: Mapping[str, str] = _NOTHING,
) -> Runbook:
    """Fill in an entry's runbook. `commands` and config `files` are the user's own."""
    parts = fill_parts(entry, captures, facts, commands, files)
    return Runbook(
        slug=entry.slug,
        markdown="\n\n".join(part if isinstance(part, str) else _markdown(part) for part in parts),
        commands=[part for part in parts if isinstance(part, Command)],
        proof=proof_of(entry),
    )


def fill_parts(
    entry: Entry,
    captures: Mapping[str, Value] = _NOTHING,
    facts: Mapping[str, str] = _NOTHING,
    commands: Sequence[Launch] = (),
    files: Mapping[str, str] = _NOTHING,
) -> list[Part]:
    """Return the filled runbook as Markdown prose and commands, in order."""
    lookup = _lookup(captures, facts)
    versions = versions_in(facts)
    parts: list[Part] = []
    for block in split_body(entry.body):
        if isinstance(block, str):
            _append(parts, fill_prose(block, lookup))
            continue
        for part in _fill_group(entry, block, lookup, versions, commands, files):
            _append(parts, part)
    has_diff = any(isinstance(part, Command) and part.diff for part in parts)
    if commands and "flag" in captures and not has_diff:
        return _with_updated_command(parts, commands, versions, rejected_flags(captures))
    return parts


def runbook_parts(runbook: Runbook) -> list[Part]:
    """Recover what `fill_parts` gave from a stored runbook."""
    parts: list[Part] = []
    rest = runbook.markdown
    for command in runbook.commands:
        before, found, after = rest.partition(_markdown(command))
        if found:
            parts += [before.strip("\n"), command]
            rest = after
    return [part for part in (*parts, rest.strip("\n")) if part]


def own_command(command: Command) -> str:
    """Return the user's own command as the diff leaves it, or nothing without a diff."""
    lines = (command.diff or "").split("\n")
    return "\n".join(line[1:] for line in lines if not line.startswith("-")).removesuffix(" \\")


def runbook_versions(entry: Entry) -> dict[str, list[str]]:
    """Return, for each stack that a runbook's commands depend on, its releases, oldest first."""
    from knowledgebase.snippets.check_levels import stacks_of

    stacks = {stack for snippet in snippets_of(entry.body) for stack in stacks_of(snippet)}
    declared = {str(stack): versions for stack, versions in entry.versions.items()}
    offered = {
        stack: [
            each
            for each in stack_releases(stack)
            if in_range(each, declared.get(stack, "")) and ".post" not in each
        ]
        for stack in STACK_NAMES
        if stack in stacks and stack != "platform"
    }
    return {stack: releases for stack, releases in offered.items() if releases}


def _lookup(captures: Mapping[str, Value], facts: Mapping[str, str]) -> Lookup:
    known = {**facts, **captures}

    @cache
    def lookup(name: str) -> Value | None:
        # A derived value wins over a fact of the same name, which is what the failed run used.
        if name in DERIVED and name not in captures:
            return DERIVED[name].compute(known)
        return known.get(name)

    return lookup


def _append(parts: list[Part], part: Part) -> None:
    if isinstance(part, str) and parts and isinstance(parts[-1], str):
        parts[-1] += f"\n\n{part}"
    else:
        parts.append(part)


def _with_updated_command(
    parts: list[Part], commands: Sequence[Launch], versions: Mapping[str, str], rejected: list[str]
) -> list[Part]:
    """Open the Fix section with the user's command, if the catalog can update its flags."""
    from knowledgebase.snippets.correction import without_outdated_flags

    command = without_outdated_flags(commands, versions, rejected)
    for index, part in enumerate(parts):
        if command and isinstance(part, str) and (fix := re.search(r"(?m)^## Fix *$", part)):
            lead = f"{part[: fix.end()]}\n\nYour command, with its outdated flags mended:"
            added = [each for each in (lead, command, part[fix.end() :].strip("\n")) if each]
            return [*parts[:index], *added, *parts[index + 1 :]]
    return parts


def _fill_group(
    entry: Entry,
    group: Alternatives,
    lookup: Lookup,
    versions: Mapping[str, str],
    commands: Sequence[Launch],
    files: Mapping[str, str],
) -> Iterator[Part]:
    chosen = [snippet for snippet in group if not _excluded_by(snippet, versions)]
    if not chosen:
        stack = _excluded_by(group[0], versions)[0]
        ranges = dict.fromkeys(dict(snippet.ranges).get(stack, "") for snippet in group)
        written_for = " or ".join(range_in_words(stack, each) for each in ranges if each)
        yield f"*This step is for {written_for}, so not for your {short(versions[stack])}.*"
    for snippet in chosen:
        yield _fill_one(entry, snippet, lookup, versions, commands, files)


def _excluded_by(snippet: Snippet, versions: Mapping[str, str]) -> list[str]:
    return [
        stack
        for stack, wanted in snippet.ranges
        if stack in versions and not in_range(versions[stack], wanted)
    ]


def _fill_one(
    entry: Entry,
    snippet: Snippet,
    lookup: Lookup,
    versions: Mapping[str, str],
    commands: Sequence[Launch],
    files: Mapping[str, str],
) -> Part:
    from knowledgebase.snippets.check_levels import assess
    from knowledgebase.snippets.parallelism import with_parallelism

    if snippet.risk:
        snippet = with_parallelism(snippet, lookup, versions)
    text, unfilled = fill_snippet(snippet, lookup)
    if not snippet.risk:
        return fenced(text, snippet.language)
    check, stale = assess(snippet, entry, versions)
    if stale:
        return f"*This step's command is left out, as it does not fit your release.* {stale}"
    diff, note = None, ""
    if commands and (snippet.set_flags or snippet.drop_flags):
        from knowledgebase.snippets.correction import corrected_diff

        diff, note = corrected_diff(snippet, text, commands, versions)
    if snippet.set_flags and not diff:
        # The label is the one place that every page, message and terminal shows with a command.
        check = check.model_copy(update={"label": f"{check.label}; keep your other flags"})
    command = Command(
        text=text,
        risk=snippet.risk,
        unfilled=unfilled,
        check=check,
        language=snippet.language,
        section=snippet.section,
        diff=diff,
        diff_note=note,
    )
    command.unfilled = list(dict.fromkeys([*unfilled, *fields_in(own_command(command))]))
    if snippet.file:
        from knowledgebase.snippets.patching import as_patch

        return as_patch(command, snippet, lookup, files)
    return command


def _markdown(command: Command) -> str:
    """`runbook_parts` finds commands in stored runbooks by this layout, so keep it stable."""
    blocks = [
        fenced(command.text, command.language),
        f"*Risk: {command.risk}; {command.check.label}.*",
    ]
    if command.diff:
        blocks += ["Your own command, corrected:", fenced(command.diff, "diff")]
    if command.diff_note:
        blocks.append(fenced(command.diff_note, "text"))
    return "\n\n".join(blocks)
