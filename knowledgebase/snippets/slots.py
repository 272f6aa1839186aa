"""How the shell would treat a value at each placeholder of a snippet."""

import re
from functools import lru_cache
from typing import NamedTuple

from tree_sitter import Node

from knowledgebase.snippets.check_levels import read_snippet
from knowledgebase.snippets.placeholders import PLACEHOLDER
from knowledgebase.snippets.syntax import ancestors, parse

_QUOTES = {"string", "raw_string", "ansi_c_string", "translated_string", "heredoc_body"}
_EVALUATED = {
    "arithmetic_expansion",
    "c_style_for_statement",
    "declaration_command",
    "expansion",
    "simple_expansion",
    "subscript",
    "test_command",
    "herestring_redirect",
}
# Programs that read their arguments as code, where one level of quotes is not enough.
_INTERPRETERS = re.compile(
    r"(?:^|[\s/])(?:ssh|pdsh|clush|watch|su|sed|[gm]?awk|perl|let|printf +-v|trap|parallel)\s"
    r"|--wrap\b"
)
_FEEDS_A_SHELL = re.compile(r"\|\s*(?:sudo +)?(?:ba|z|da)?sh\b|sh\s+<<<")
# What follows one of these is itself a program or a script: `xargs `, `bash -c `, `ssh host `.
_RUNS_NEXT = re.compile(
    r"(?:^|[\s/])(?:eval\s.*|(?:source|\.|exec|xargs|nohup|time|watch|-exec)\s+"
    r"|(?:(?:ba|z|da)?sh|python[\d.]*)\s+(?:-\w+\s+)*|ssh\s+(?:-\w+\s+)*\S+\s+)\Z",
    re.DOTALL,
)
# After `--` or `grep -e`, a word that starts with a dash is not read as a flag.
_TAKES_ANY_WORD = re.compile(r"\s(?:--|-\w*e)\s+\Z")


class Slot(NamedTuple):
    """One placeholder's surroundings."""

    quoted: bool  # Inside quotes or a heredoc, where quoting the value would not protect it.
    reparsed: bool  # Evaluated again, by arithmetic, backticks or another interpreter.
    runs: bool  # Could name the program that runs, or end a heredoc.
    may_be_option: bool  # Starts a word, so a leading dash would make it a flag.


@lru_cache(maxsize=4096)
def slots_of(text: str) -> dict[int, Slot]:
    """Return each placeholder's slot by its offset in the text."""
    masked = PLACEHOLDER.sub(lambda match: "x" * len(match[0]), text)
    source = masked.encode()
    root = parse(source)
    programs = " ".join(each.program.text for each in read_snippet(text).invocations)
    return {
        match.start(): _slot(
            root, source, len(masked[: match.start()].encode()), match[0] in programs
        )
        for match in PLACEHOLDER.finditer(text)
        if match["name"]
    }


def _slot(root: Node, source: bytes, offset: int, is_program: bool) -> Slot:
    path = list(ancestors(root.descendant_for_byte_range(offset, offset + 1)))
    kinds = [node.type for node in path]
    # Quotes around a `$(...)` do not apply to the command inside it.
    own = kinds[: kinds.index("command_substitution")] if "command_substitution" in kinds else kinds
    command = next((node for node in path if node.type == "command"), path[0])
    before = source[command.start_byte : offset].decode().replace("\\\n", " ")
    word = next((node for node in path if node.parent == command), path[0])
    earlier_words = source[command.start_byte : word.start_byte].decode().replace("\\\n", " ")
    statement = source[path[-2].start_byte : path[-2].end_byte] if len(path) > 1 else source
    word_start = not before.rstrip("\"'") or before.rstrip("\"'")[-1].isspace()
    return Slot(
        quoted=bool(_QUOTES.intersection(own)) or "heredoc_body" in kinds,
        reparsed=root.has_error
        or bool(_EVALUATED.intersection(kinds) - _exported(own))
        or any(source.startswith((b"`", b"(("), node.start_byte) for node in path[:-1])
        or bool(_INTERPRETERS.search(statement.decode())),
        runs=is_program
        or "command_name" in own
        or bool({"heredoc_body", "heredoc_start"}.intersection(kinds))
        or bool(_RUNS_NEXT.search(earlier_words) or _FEEDS_A_SHELL.search(statement.decode())),
        may_be_option=word_start and not _TAKES_ANY_WORD.search(before),
    )


def _exported(kinds: list[str]) -> set[str]:
    """The value in `export NAME=value` is an ordinary word."""
    return {"declaration_command"} if "variable_assignment" in kinds else set()
