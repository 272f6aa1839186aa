"""`mpirun`, from the option table in Open MPI 4's source, which NVIDIA's containers ship."""

import re
from collections import defaultdict

from knowledgebase.catalog.extract.source import Extracted, ExtractionError, SourceTree
from knowledgebase.catalog.model import Flag, Interface

_WORD = r'(?:NULL|"([^"]+)"),\s*'
# { NULL, 'c', "np", "np", 1, &count, OPAL_CMD_LINE_TYPE_INT, "..." },
_OPTION = re.compile(
    rf"""\{{\s*(?:NULL|"\w+"),\s*'(?:\\0|(.))',\s*{_WORD}{_WORD}"""
    r"(\d),\s*(?:NULL|([^,]+)),\s*OPAL_CMD_LINE_TYPE_(\w+)"
)
# The MCA layer adds its own to every Open MPI program, outside that table.
_MCA = (("mca", "2"), ("gmca", "2"), ("am", "1"), ("tune", "1"))


def extract(source: SourceTree) -> list[Extracted]:
    path = source.first("orte/mca/schizo/ompi/schizo_ompi.c")
    # Rows that set the same variable, as -np and -n do, are one flag.
    settings: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for letter, single, double, count, variable, kind in _OPTION.findall(source.read(path)):
        if words := [word for word in (double, single, letter) if word]:
            settings[variable or words[0], count, kind] += words
    if not settings:
        raise ExtractionError(f"{path} has no table of options")
    flags = [_flag(words, count, kind) for (_, count, kind), words in settings.items()]
    flags += [_flag([name], count) for name, count in _MCA]
    return [Extracted("mpirun", "platform", "plain", {"": Interface(tuple(flags))})]


def _flag(words: list[str], count: str, kind: str = "") -> Flag:
    # The parser looks a name up in the same way behind one dash and behind two.
    name, *aliases = dict.fromkeys(dashes + word for word in words for dashes in ("--", "-"))
    arity = "?" if name == "--help" else count
    return Flag(name, tuple(aliases), arity, "int" if kind == "INT" and count == "1" else "any")
