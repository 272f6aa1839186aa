"""Preparing pasted text for the bash parser: shell prompts, program output and placeholders."""

import re
from typing import NamedTuple

from tree_sitter import Node

from knowledgebase.charsets import with_unix_newlines
from knowledgebase.shell_prompts import SHELL_PROMPT
from knowledgebase.snippets.syntax import Span, mask, parse

# `<model>` is valid bash, a pair of redirections, so it has to be found before parsing.
#   {{ model }}    {your model}    <model>    <path to the model>
_PLACEHOLDER = re.compile(
    rb"\{\{ *[\w.]+ *\}\}|(?<!\S)\{[A-Za-z]+(?: [A-Za-z]+)+\}|<\w+>"
    rb"|(?<![<\\])<(?!\S+ \d>)[A-Za-z][\w ./:,'-]{0,80}(?<! )>"
)
_SHELL_PROMPT = re.compile(f"{SHELL_PROMPT} ")
_MAY_OPEN = re.compile(r"""["'({]|<<|\b(?:if|for|while|case)\b""")
_INLINE_COMMENT = re.compile(rb"`#[^`\n]*`")
# Valid bash that the grammar refuses: slices and substitutions, extglobs, and case patterns.
#   ${name:0:3}    ${path##*/}    file.@(bin|pt)    *"text"*)
_BEYOND_GRAMMAR = re.compile(
    rb"(?<=\$\{)[\w@]+(?:\[[@*]\])?(?::[^-=?+{}\n]|[/#%^,])[^{}\n]{0,200}(?=\})"
    rb"|(?<=[\w/*.])[*?@]\([\w.|*-]+\)"
    rb'|(?<![^\s|])\*"[^\s()]*"\*(?=\))'
)
# The start of a line that a program printed.
#   INFO 03-01 09:20:01 ...
#   [TensorRT-LLM] ...
_OUTPUT = re.compile(
    r"(?m)^(?:\[(?:\d\d/\d\d/\d{4}|\d{4}-\d\d-\d\d|TensorRT-LLM\]|RANK \d)|[IWEF]\d{4} \d\d:"
    r"|(?:INFO|WARNING|ERROR) \d\d-\d\d |\d{4}-\d\d-\d\d[T ]\d\d:|Traceback \(most recent)"
)


class Parsed(NamedTuple):
    source: bytes
    root: Node
    placeholders: list[Span]
    # How many lines there are before a program's output starts, if the paste has any.
    lines_before_output: int | None = None


def parse_pasted(text: str) -> Parsed:
    text = _without_shell_prompts(with_unix_newlines(text))
    parsed = _parsed(text)
    output = _OUTPUT.search(text)
    if not output or "<<" in text[: output.start()]:
        return parsed
    typed = _parsed(text[: output.start()])
    if typed.root.has_error and not parsed.root.has_error:
        return parsed
    return Parsed(typed.source, typed.root, typed.placeholders, text.count("\n", 0, output.start()))


def _parsed(text: str) -> Parsed:
    source = _INLINE_COMMENT.sub(lambda found: b" " * len(found[0]), text.encode(errors="replace"))
    # The last line of a paste often keeps its backslash.
    source = source.rstrip().removesuffix(b"\\") + b"\n"
    masked, placeholders = mask(source, _PLACEHOLDER)
    root = parse(masked)
    if root.has_error:
        root = parse(mask(masked, _BEYOND_GRAMMAR)[0])
    return Parsed(source, root, placeholders)


def _without_shell_prompts(text: str) -> str:
    """In a session that starts with a prompt, keep what was typed and blank the output."""
    lines = text.split("\n")
    first = next((line for line in lines if line.strip() and not line.startswith("#")), "")
    if not _SHELL_PROMPT.match(first.lstrip()):
        return re.sub(r"(?m)^\$ (?=[a-zA-Z./])", "", text)
    typed, pending = [], ""
    for line in lines:
        prompt = _SHELL_PROMPT.match(line.lstrip())
        if prompt:
            line, pending = line.lstrip()[prompt.end() :], ""
        elif pending:
            line = re.sub(r"^>(?: |$)", "", line)
        else:
            line = ""
        typed.append(line)
        pending += f"{line}\n"
        if len(pending) > 10_000 or pending.count("\n") > 100 or not _is_unfinished(pending):
            pending = ""
    return "\n".join(typed)


def _is_unfinished(typed: str) -> bool:
    """Say whether a shell would ask for another line."""
    if typed.rstrip().endswith(("\\", "|", "&&")):
        return True
    return bool(_MAY_OPEN.search(typed)) and _parsed(typed).root.has_error
