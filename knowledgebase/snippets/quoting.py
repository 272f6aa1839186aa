"""Filling a snippet, with each value quoted for the place where it stands."""

import json
import re
import shlex
from collections.abc import Callable, Container

from knowledgebase.snippets.fences import Snippet
from knowledgebase.snippets.placeholders import PLACEHOLDER, Lookup, field, usable

_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")
_PLAIN = re.compile(r"[A-Za-z0-9_./][A-Za-z0-9_./:@+-]*")
_YAML_WORD = re.compile(
    r"(?!(?:y|n|yes|no|on|off|true|false|null)$)[a-z_/](?:[\w./@+:-]*[\w/])?", re.I | re.A
)
_STRING = re.compile(r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'""")

Quoter = Callable[[str, re.Match[str]], str | None]


def fill_snippet(
    snippet: Snippet, lookup: Lookup, trusted: Container[str] = ()
) -> tuple[str, list[str]]:
    """Return the text and the names left unfilled: those unknown, or unsafe where they stand.

    The values of `trusted` names do not come from a log, so a plain one may even name a program.
    """
    quote = _QUOTERS[snippet.language]
    unfilled: dict[str, None] = {}

    def replace(match: re.Match[str]) -> str:
        if not match["name"]:
            return "{{"
        value = usable(lookup(match["name"]))
        quoted = None if value is None else quote(value, match)
        if quoted is None and match["name"] in trusted and _PLAIN.fullmatch(value or ""):
            quoted = value
        if quoted is None:
            unfilled[match["name"]] = None
        return field(match["name"]) if quoted is None else quoted

    return PLACEHOLDER.sub(replace, snippet.text), list(unfilled)


def _shell(value: str, match: re.Match[str]) -> str | None:
    from knowledgebase.snippets.slots import slots_of

    slot = slots_of(match.string)[match.start()]
    if slot.runs:
        return None
    if _NUMBER.fullmatch(value):
        return value
    if value.startswith("-") and slot.may_be_option:
        return None
    if slot.quoted or slot.reparsed:
        return value if _PLAIN.fullmatch(value) else None
    return shlex.quote(value)


def _line_around(match: re.Match[str]) -> tuple[str, str]:
    text = match.string
    return text[: match.start()].rpartition("\n")[2], text[match.end() :].partition("\n")[0]


def _open_quote(match: re.Match[str]) -> str:
    """Return the quote mark of the string that a placeholder stands in, if any."""
    before, after = _line_around(match)
    strings = _STRING.finditer(before + "x" + after)
    return next((each[0][0] for each in strings if each.start() < len(before) < each.end()), "")


def _literal(value: str, match: re.Match[str]) -> str | None:
    """JSON and protobuf's text format share their double-quoted strings."""
    quoted = json.dumps(value, ensure_ascii=False)
    if mark := _open_quote(match):
        return quoted[1:-1] if mark == '"' or "'" not in value else None
    return value if _NUMBER.fullmatch(value) else quoted


def _pbtxt(value: str, match: re.Match[str]) -> str | None:
    is_enum = re.fullmatch(r"(?:TYPE|KIND)_[A-Z0-9]+", value)
    return value if is_enum else _literal(value, match)


def _python(value: str, match: re.Match[str]) -> str | None:
    before, _ = _line_around(match)
    if re.search(r"\b(?:import|from) +$", before):
        return value if all(part.isidentifier() for part in value.split(".")) else None
    # It may be an f-string, or a string of several lines.
    if _open_quote(match) or re.search("'''|\"\"\"", match.string):
        return value if _open_quote(match) and _PLAIN.fullmatch(value) else _number(value)
    return _literal(value, match)


def _yaml(value: str, match: re.Match[str]) -> str | None:
    before, after = _line_around(match)
    # A block scalar, or the arguments of a container, may well be a script.
    may_be_script = re.search(r"[|>][+-]?\s*\n|\b(?:ba)?sh\b", match.string)
    whole = re.search(r"(?:[:-] +|[\[,] *)$", before) and re.match(r" *(?:$|[,\]}]| #)", after)
    if value.startswith("-") or may_be_script or not (whole or _open_quote(match) == '"'):
        return value if _PLAIN.fullmatch(value) and value[-1] != ":" else _number(value)
    return value if _YAML_WORD.fullmatch(value) else _literal(value, match)


def _number(value: str) -> str | None:
    return value if _NUMBER.fullmatch(value) else None


_QUOTERS: dict[str, Quoter] = {
    "bash": _shell,
    "json": _literal,
    "pbtxt": _pbtxt,
    "python": _python,
    "yaml": _yaml,
    "text": lambda value, _: value,
}
