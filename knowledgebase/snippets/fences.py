"""Splitting a runbook's Markdown into prose and fenced snippets."""

import re
from functools import lru_cache
from typing import NamedTuple, cast, get_args

from knowledgebase.versions import range_fault
from knowledgebase.vocabulary import STACK_NAMES, Risk

LANGUAGES = ("bash", "json", "yaml", "pbtxt", "python", "text")

_SPELLINGS = {"sh": "bash", "shell": "bash", "yml": "yaml", "py": "python", "": "text"}
_OPENING = re.compile(r"(`{3,}(?=[^`]*$)|~{3,})(.*)")
# .bash risk=restart vllm=">=0.9"
_ATTRIBUTE = re.compile(r"""([\w-]+)=(?:"([^"]*)"|'([^']*)'|(\S+))|(\S+)""")


class Snippet(NamedTuple):
    """One fence. `faults` says what is wrong with its attributes, for lint."""

    text: str
    language: str
    risk: Risk | None = None
    ranges: tuple[tuple[str, str], ...] = ()
    set_flags: tuple[str, ...] = ()
    drop_flags: tuple[str, ...] = ()
    section: str = ""
    faults: tuple[str, ...] = ()
    file: str = ""  # The config file that the snippet changes.


Alternatives = tuple[Snippet, ...]


@lru_cache(maxsize=2048)
def split_body(body: str) -> tuple[str | Alternatives, ...]:
    """Return prose and groups of snippets, in order. The reader's version picks from a group."""
    blocks: list[str | Alternatives] = []
    prose: list[str] = []
    section = ""
    lines = iter(body.split("\n"))
    for line in lines:
        opening = _OPENING.fullmatch(line)
        if not opening:
            section = line[3:].strip() if line.startswith("## ") else section
            prose.append(line)
            continue
        if text := "\n".join(prose).strip("\n").rstrip():
            blocks.append(text)
        prose = []
        content, closed = [], False
        for inner in lines:
            if closed := inner.startswith(opening[1]) and not inner.rstrip().strip(opening[1][0]):
                break
            content.append(inner)
        _append(blocks, _snippet(opening[2], "\n".join(content), section, closed))
    if text := "\n".join(prose).strip("\n").rstrip():
        blocks.append(text)
    return tuple(blocks)


def snippets_of(body: str) -> list[Snippet]:
    return [each for block in split_body(body) if isinstance(block, tuple) for each in block]


def fenced(text: str, language: str) -> str:
    """Return a fenced block that nothing in the text can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def _append(blocks: list[str | Alternatives], snippet: Snippet) -> None:
    last = blocks[-1] if blocks else ""
    if (
        isinstance(last, tuple)
        and snippet.ranges
        and all(other.ranges and other.ranges != snippet.ranges for other in last)
    ):
        blocks[-1] = (*last, snippet)
    else:
        blocks.append((snippet,))


def _snippet(info: str, text: str, section: str, closed: bool) -> Snippet:
    faults = [] if closed else ["the fence is never closed"]
    language = ""
    attributes: dict[str, str] = {}
    for name, double, single, bare, word in _ATTRIBUTE.findall(info.strip().strip("{}")):
        if name:
            attributes[name] = double or single or bare
        elif language:
            faults.append(f'cannot read the attribute {word!r}; write name="value"')
        else:
            language = word.removeprefix(".")
    language = _SPELLINGS.get(language, language)
    if language not in LANGUAGES:
        faults.append(f"the language {language!r} is not one of {', '.join(LANGUAGES)}")
        language = "text"
    risk = attributes.pop("risk", None)
    if risk not in get_args(Risk):
        if risk or language != "text":
            faults.append(f"needs risk= with one of {', '.join(get_args(Risk))}")
        risk = None
    set_flags = tuple(attributes.pop("set", "").split())
    drop_flags = tuple(attributes.pop("drop", "").split())
    file = attributes.pop("file", "")
    if file and language not in ("pbtxt", "yaml", "json"):
        faults.append("file= is for a pbtxt, yaml or json snippet")
    ranges = tuple(sorted(item for item in attributes.items() if _is_range(*item, faults)))
    return Snippet(
        text, language, cast(Risk | None, risk), ranges, set_flags, drop_flags, section, (*faults,)
    )._replace(file=file)


def _is_range(stack: str, versions: str, faults: list[str]) -> bool:
    if stack not in STACK_NAMES:
        faults.append(f"{stack!r} is not risk, set, drop, file or a stack's name")
        return False
    if fault := range_fault(versions):
        faults.append(fault)
    return not fault
