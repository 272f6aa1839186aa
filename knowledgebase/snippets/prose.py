"""Filling placeholders in Markdown prose, so that a log's text never becomes markup."""

import re
import shlex
from urllib.parse import quote

from knowledgebase.snippets.derived import DERIVED, Sentence
from knowledgebase.snippets.placeholders import FIELD, PLACEHOLDER, Lookup, field, usable

_ANONYMOUS_FIELD = FIELD.replace("?P<name>", "?:")
# An escape, a code span, or placeholders outside one.
#   `--tp {{ tp }}`
_TOKEN = re.compile(
    r"(?P<escape>\\\{\{|\\[`\\])"
    r"|(?<!`)(?P<ticks>`+)(?!`)(?P<code>(?:(?!\n\n).)+?)(?<!`)(?P=ticks)(?!`)"
    rf"|(?P<fields>(?:{_ANONYMOUS_FIELD})+)",
    re.DOTALL,
)
# Words and numbers, but nothing that a renderer would take for a host name or a list item.
_SAFE_AS_PROSE = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9 ,+-]|\.(?=[0-9]))*")
_IN_ADDRESS = re.compile(r"https?://[^\s/]+/\S*\Z")
# The text before a placeholder that would be a link's host.
#   [docs](https://
_CHOOSES_HOST = re.compile(r"(?:\]\(\s*|\]:\s*|https?://|<)[^\s)>]*\Z")


def fill_prose(text: str, lookup: Lookup) -> str:
    """Return the prose with each known value in place, and each unknown one in words."""
    if "{{" not in text:
        return text

    def replace(token: re.Match[str]) -> str:
        if token["escape"]:
            return "{{" if token[0].endswith("{") else token[0]
        before = text[text.rfind("\n", 0, token.start()) + 1 : token.start()]
        if token["code"]:
            filled = _fill_code(token, lookup)
        else:
            filled = _fill_fields(token["fields"], before, lookup)
            # Touching backticks would merge two code spans and leave the value outside both.
            filled = " " * before.endswith("`") + filled + " " * text.startswith("`", token.end())
        in_table = before.lstrip().startswith("|") and filled != token[0]
        return re.sub(r"\\*\|", r"\\|", filled) if in_table else filled

    return _TOKEN.sub(replace, text)


def _fill_code(span: re.Match[str], lookup: Lookup) -> str:
    code = span["code"]
    if "{{" not in code:
        return span[0]
    # A span with more in it than the value may be a command that the reader copies.
    alone = re.fullmatch(FIELD, code.strip())

    def replace(match: re.Match[str]) -> str:
        if not match["name"]:
            return "{{"
        value = usable(lookup(match["name"]))
        if value is None or (not alone and shlex.quote(value) != value):
            return field(match["name"])
        return value

    return _code_span(PLACEHOLDER.sub(replace, code))


def _fill_fields(fields: str, before: str, lookup: Lookup) -> str:
    names = re.findall(FIELD, fields)
    values = [usable(lookup(name)) for name in names]
    value = "" if None in values else "".join(filter(None, values))
    if _IN_ADDRESS.search(before):
        return quote(value).replace("_", "%5F").replace("~", "%7E")
    if not value or _CHOOSES_HOST.search(before):
        return " ".join(_in_words(name) for name in names)
    if _SAFE_AS_PROSE.fullmatch(value) or (
        len(names) == 1 and isinstance(lookup(names[0]), Sentence)
    ):
        return value
    return _code_span(value)


def _in_words(name: str) -> str:
    return DERIVED[name].in_words if name in DERIVED else f"*{name.strip('_').replace('_', ' ')}*"


def _code_span(text: str) -> str:
    ticks = "`" * max([1, *(len(run) + 1 for run in re.findall("`+", text))])
    pad = " " if len(ticks) > 1 or text.endswith("\\") else ""
    return f"{ticks}{pad}{text}{pad}{ticks}"
