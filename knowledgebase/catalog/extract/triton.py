"""`tritonserver`, from the option table in its C++ source."""

import re

from knowledgebase.catalog.extract.source import Extracted, ExtractionError, SourceTree
from knowledgebase.catalog.model import Flag, Interface, ValueType

# {OPTION_PORT, "port", Option::ArgInt, "..."},
_OPTION = re.compile(r'\{\s*(OPTION_\w+),\s*"([\w-]+)",\s*(?:Option::Arg(\w+)|"([^"]*)")')
_COMPARED = re.compile(r'_str == "(\w+)"')
_READ_AS: dict[str, ValueType] = {
    r"ParseOption<bool>\(optarg|ParseBoolOption\(optarg": "bool",
    r"ParseOption<u?int\w*>\(optarg|Parse(Int|LongLong)Option\(optarg": "int",
    r"ParseOption<(double|float)>\(optarg|Parse(Double|Float)Option\(optarg": "float",
}


def extract(source: SourceTree) -> list[Extracted]:
    path = source.first("src/command_line_parser.cc", "src/main.cc", "src/servers/main.cc")
    text = source.read(path)
    flags = {
        name: _flag(name, kind != "None" and bool(kind or shape), _handler(text, option))
        for option, name, kind, shape in _OPTION.findall(text)
    }
    if "model-repository" not in flags:
        raise ExtractionError(f"{path} has no table of options")
    interface = Interface(tuple(flags.values()), prefixes=True)
    return [Extracted("tritonserver", "triton", "getopt", {"": interface})]


def _handler(text: str, option: str) -> str:
    """Return the `case` that reads an option: the table's own type is only for the help text."""
    found = re.search(rf"case {option}:(.*?)(?=case OPTION_|\n    \}})", text, re.DOTALL)
    return found[1] if found else ""


def _flag(name: str, takes_value: bool, handler: str) -> Flag:
    if not takes_value:
        return Flag(f"--{name}", arity="0")
    types = (t for call, t in _READ_AS.items() if re.search(call, handler))
    value_type: ValueType = next(types, "any")
    words = set(_COMPARED.findall(handler))
    if "tolower" in handler:
        words = {spell(word) for word in words for spell in (str.lower, str.upper)}
    return Flag(f"--{name}", type="str" if words else value_type, choices=tuple(sorted(words)))
