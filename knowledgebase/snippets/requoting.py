"""Writing a parsed word back as shell. Variables and `~/` expand again; nothing else may run."""

import re
import shlex

from knowledgebase.snippets.placeholders import field
from knowledgebase.snippets.shell_words import Word

_MASK = "[REDACTED]"
_EXPANSION = re.compile(r"(\$\w+|\$\{\w+\}|\$\(pwd\))", re.ASCII)
# These are special even between double quotes; `!` only in an interactive shell.
_SPECIAL = re.compile(r'["\\$`!]')


def requoted(word: Word, label: str = "") -> str:
    """Quote a word. A redacted value becomes a field, named after its key or else `label`."""
    if word.splits and _EXPANSION.fullmatch(word.text):
        return word.text
    home = re.match(r"~(?:/|\Z)|", word.text)
    text = home[0] if home else ""
    *pieces, last = word.text[len(text) :].split(_MASK)
    for piece in pieces:
        key = re.search(r"([\w-]{1,64})=\Z", piece, re.ASCII)
        name = re.sub(r"\W", "_", (key[1] if key else label).lstrip("-"), flags=re.ASCII).lower()
        text += quoted(piece, word.known) + field(name if name.isidentifier() else "secret")
    return text + quoted(last, word.known) or "''"


def quoted(text: str, known: bool) -> str:
    """Quote text. Unless it is `known`, the variables in it still expand."""
    if not text:
        return ""
    parts = _EXPANSION.split(text)
    literals = "".join(parts[::2])
    if known or len(parts) == 1 or re.search(r"[$`]", literals):
        return shlex.quote(text)
    if not _SPECIAL.search(literals):
        return f'"{text}"'
    return "".join(
        f'"{part}"' if index % 2 else shlex.quote(part) for index, part in enumerate(parts) if part
    )
