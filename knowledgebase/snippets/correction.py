"""The user's own command, corrected. It is rebuilt from parsed words, never copied from the log."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from knowledgebase.catalog import tools
from knowledgebase.catalog.model import Change
from knowledgebase.runbook import Command
from knowledgebase.snippets.arguments import Use
from knowledgebase.snippets.check_levels import assess_text
from knowledgebase.snippets.fences import Snippet
from knowledgebase.snippets.history import intended_spelling, removal_of
from knowledgebase.snippets.invocation import Invocation
from knowledgebase.snippets.launch import Launch, invocations, programs
from knowledgebase.snippets.placeholders import FIELD, field, fields_in
from knowledgebase.snippets.requoting import requoted
from knowledgebase.snippets.retargeting import retargeted
from knowledgebase.snippets.shell_words import Word
from knowledgebase.snippets.validate import read, validate

_BUILDS = ("trtllm-build", "build.py", "convert_checkpoint.py", "quantize.py")


@dataclass(frozen=True)
class _Row:
    """One line of the diff. `mark` is a space, a minus or a plus."""

    text: str
    words: tuple[Word, ...] = ()
    use: Use | None = None
    mark: str = " "


def corrected_diff(
    snippet: Snippet, filled: str, commands: Sequence[Launch], versions: Mapping[str, str]
) -> tuple[str | None, str]:
    """Apply a snippet's `set` and `drop` to the last of the user's commands for the same tool.

    Return the diff, and the note on where that command comes from.
    """
    for model in reversed(invocations(filled)):
        model_arguments = read(model, model.version(versions))
        wanted = [use for flag in snippet.set_flags if (use := model_arguments.use(flag))]
        same = [found for found in programs(commands) if _same_tool(found[1], model)]
        launch, given = same[0] if same else (None, None)
        own = given and retargeted(given, model, snippet.set_flags)
        if launch and given and own and (wanted or own is not given or not snippet.set_flags):
            rows = _compared(_rows(given, versions), _rows(own, versions))
            rows = _update_flags(rows, own, versions, ())
            rows = _dropped(rows, snippet.drop_flags)
            for use in wanted:
                rows = _set(rows, own, use)
            diff = _diff(rows)
            return diff, launch.note if diff else ""
    return None, ""


def without_outdated_flags(
    commands: Sequence[Launch], versions: Mapping[str, str], rejected: Sequence[str]
) -> Command | None:
    """Return the user's command with renamed, removed and misspelt flags mended."""
    for launch, own in programs(commands):
        rows = _update_flags(_rows(own, versions), own, versions, rejected)
        if diff := _diff(rows):
            text = " \\\n  ".join(row.text for row in rows if row.mark != "-")
            risk = "rebuild" if own.tool in _BUILDS else "restart"
            check = assess_text(text, versions)
            unfilled = fields_in(text)
            return Command(
                text=text,
                risk=risk,
                unfilled=unfilled,
                check=check,
                section="Fix",
                diff=diff,
                diff_note=launch.note,
            )
    return None


def _same_tool(one: Invocation, other: Invocation) -> bool:
    if one.stack == "platform":
        return one.name == other.name
    return tools.parser_owner(one.tool or "") == tools.parser_owner(other.tool or "")


def _rows(own: Invocation, versions: Mapping[str, str]) -> list[_Row]:
    """Give each of the tool's flags a row, and each run of other words one."""
    uses = read(own, own.version(versions)).uses
    use_of = {id(word): use for use in reversed(uses) if use.spelling for word in use.words}
    assignments = (word.text.partition("=") for word in own.context.prefix)
    prefix = " ".join(
        f"{name}={_written(replace(word, text=value), name)}"
        for word, (name, _, value) in zip(own.context.prefix, assignments, strict=True)
        if name.isidentifier()
    )
    rows = [_Row(prefix)] if prefix else []
    last_own = _last_own_word(own)
    for word in own.context.words:
        use = use_of.get(id(word))
        text = _written(word, use.spelling if use else "")
        if rows and rows[-1].use is use and not _ends_with(rows[-1], last_own):
            row = rows.pop()
            rows.append(_Row(f"{row.text} {text}", (*row.words, word), use))
        else:
            rows.append(_Row(text, (word,), use))
    return _with_distinct_fields(rows)


def _compared(old: list[_Row], new: list[_Row]) -> list[_Row]:
    """Mark the rows in which two forms of one command differ."""
    rows = []
    for before, after in zip(old, new, strict=False):
        is_same = before.text == after.text
        rows += [after] if is_same else [_Row(before.text, mark="-"), replace(after, mark="+")]
    return rows


def _written(word: Word, label: str = "") -> str:
    """Quote a word, unless it holds a field of the snippet."""
    is_field = re.fullmatch(rf"[\w=-]*{FIELD}[\w/.]*", word.text)
    return word.text if is_field else requoted(word, label)


def _with_distinct_fields(rows: list[_Row]) -> list[_Row]:
    """Two redacted values may differ, so they must not share a field."""
    seen: Counter[str] = Counter()

    def numbered(found: re.Match[str]) -> str:
        name = found["name"]
        seen[name] += 1
        return field(f"{name}_{seen[name]}" if seen[name] > 1 else name)

    return [replace(row, text=re.sub(FIELD, numbered, row.text)) for row in rows]


def _last_own_word(own: Invocation) -> Word:
    """Return the word after which a new flag belongs: for docker, that is before the image."""
    words = own.context.words
    if own.stack != "platform":
        return words[-1]
    ours = {id(word) for word in (own.program, *own.args)}
    texts = [word.text for word in words]
    before = words[: texts.index("--")] if "--" in texts else words
    last = max(index for index, word in enumerate(before) if id(word) in ours)
    return words[last + len((own.command or "").split()) * (words[last] is own.program)]


def _ends_with(row: _Row, word: Word) -> bool:
    return bool(row.words) and row.words[-1] is word


def _names(use: Use) -> set[str]:
    return {use.spelling, *(use.flag.spellings if use.flag else ())}


def _dropped(rows: list[_Row], flags: Sequence[str]) -> list[_Row]:
    marked = [(row, bool(row.use and _names(row.use).intersection(flags))) for row in rows]
    return [
        replace(row, mark="-") if drop else row
        for row, drop in marked
        if not (drop and row.mark == "+")
    ]


def _set(rows: list[_Row], own: Invocation, wanted: Use) -> list[_Row]:
    values = [word.text for word in wanted.values]
    names = _names(wanted) | {_negation(name) for name in _names(wanted)}
    same = [row for row in rows if row.use and row.mark != "-" and _names(row.use) & names]
    old = same[-1].use if same else None
    if old and _names(old) & _names(wanted) and [word.text for word in old.values] == values:
        return rows
    text = (old and _merged_json(old, wanted)) or " ".join(map(_written, wanted.words))
    # docker's -e and -v, and their like, add to what is there.
    if _is_repeatable(wanted):
        same = [row for row in same if row.use and _key(row.use) == _key(wanted)]
    anchor = same[-1] if same else next(r for r in rows if _ends_with(r, _last_own_word(own)))
    result = []
    for row in rows:
        if not any(row is each for each in same):
            result.append(row)
        elif row.mark == " ":
            result.append(replace(row, mark="-"))
        if row is anchor:
            result.append(_Row(text, use=wanted, mark="+"))
    return result


def _negation(name: str) -> str:
    return f"--{name[5:]}" if name.startswith("--no-") else f"--no-{name[2:]}"


def _merged_json(old: Use, wanted: Use) -> str | None:
    """Where both values are JSON objects, the user's other keys stay."""
    try:
        [own], [new] = old.values, wanted.values
        merged = {**json.loads(own.text), **json.loads(new.text)}
    except (ValueError, TypeError, RecursionError):
        return None
    return f"{wanted.spelling} {requoted(replace(own, text=json.dumps(merged)))}"


def _is_repeatable(use: Use) -> bool:
    repeatable = {"--env", "--volume", "--ulimit", "--cap-add", "--device", "--backend-config"}
    return bool(_names(use) & {*repeatable, "-x", "--mca", "--load-model", "--security-opt"})


def _key(use: Use) -> str:
    return use.values[0].text.partition("=")[0] if use.values else ""


def _update_flags(
    rows: list[_Row], own: Invocation, versions: Mapping[str, str], rejected: Sequence[str]
) -> list[_Row]:
    """Rename or remove outdated flags. The log shows `rejected` as refused, in any version."""
    version = own.version(versions)
    problems = validate(own, version).problems if version else []
    removed = {problem.flag for problem in problems if problem.kind == "removed"}
    result = []
    for row in rows:
        spelling = row.use.spelling if row.use else ""
        suspect = spelling in removed or spelling in rejected
        change = removal_of(own.tool or "", spelling, version) if suspect else None
        if not row.use or not (change or spelling in removed):
            result += _respelt(row, spelling, own, version) if suspect else [row]
            continue
        result.append(replace(row, mark="-"))
        if change and (text := _replacement(own, row.use, change, [*rows, *result])):
            use = Use(None, text.partition(" ")[0], row.use.values, ())
            result.append(_Row(text, use=use, mark="+"))
    return result


def _respelt(row: _Row, spelling: str, own: Invocation, version: str | None) -> list[_Row]:
    meant = intended_spelling(tools.load(own.tool or ""), own.command or "", spelling, version)
    if not meant:
        return [row]
    return [replace(row, mark="-"), _Row(row.text.replace(spelling, meant, 1), mark="+")]


def _replacement(own: Invocation, old: Use, change: Change, rows: list[_Row]) -> str | None:
    """Return the new flag: with the old value if it was only renamed, or else with a field."""
    new = change.replacement
    if not new or any(row.use and new in _names(row.use) for row in rows):
        return None
    if change.kind == "renamed":
        return " ".join([new, *map(requoted, old.values)])
    commands = tools.load(change.tool).rows.values()
    flags = [row.flag for each in commands for row in each if new in row.flag.spellings]
    # Whether a switch is wanted depends on the old value, which the advice explains.
    if not flags or flags[-1].arity == "0":
        return None
    return f"{new} {field(new.lstrip('-').replace('-', '_'))}"


def _diff(rows: list[_Row]) -> str | None:
    if all(row.mark == " " for row in rows):
        return None
    last = max(index for index, row in enumerate(rows) if row.mark != "-")
    first = min(index for index, row in enumerate(rows) if row.mark != "-")
    lines = []
    for index, row in enumerate(rows):
        ends = index >= last or (
            all(each.mark == "+" for each in rows[index + 1 :]) and row.mark == "-"
        )
        lines.append(f"{row.mark}{'  ' * (index > first)}{row.text}{'' if ends else ' ' + chr(92)}")
    return "\n".join(lines)
