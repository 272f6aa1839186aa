"""`text-generation-launcher`, from the clap structure in its Rust source."""

import json
import re

from knowledgebase.catalog.extract.source import Extracted, ExtractionError, SourceTree
from knowledgebase.catalog.model import Flag, Interface, Setting, ValueType

# #[clap(long, env)] num_shard: Option<usize>,
_FIELD = re.compile(r"#\[(?:clap|arg)\((.*?)\)\]\s*(\w+): ([\w<>]+),", re.DOTALL)
_VARIANT = re.compile(r"((?:#\[.*?\]\s*)*)(\w+),", re.DOTALL)
_TYPES: dict[str, ValueType] = {r"[ui](\d+|size)": "int", r"f\d+": "float", "String": "str"}


def extract(source: SourceTree) -> list[Extracted]:
    path = source.first("launcher/src/main.rs")
    text = re.sub(r"(?m)^\s*//.*$", "", source.read(path))
    fields = _FIELD.findall(_body(text, "struct Args"))
    flags = [_flag(text, *field) for field in fields]
    if not flags:
        raise ExtractionError(f"{path} has no struct Args")
    built_in = (Flag("--help", ("-h",), "0"), Flag("--version", ("-V",), "0"))
    interface = Interface((*built_in, *_first_keeps_short(flags)))
    settings = {name: Setting(_default(attributes, kind)) for attributes, name, kind in fields}
    return [Extracted("text-generation-launcher", "tgi", "clap", {"": interface}, settings)]


def _default(attributes: str, rust_type: str) -> object:
    found = re.search(r'default_value = "([^"]*)"', attributes)
    if not found:
        return False if rust_type == "bool" else [] if rust_type.startswith("Vec") else None
    if rust_type.startswith("Vec"):
        return json.loads(f"[{found[1]}]")
    is_plain = re.search(r"\b(?:[uif]\d+|usize|bool)\b", rust_type)
    return json.loads(found[1]) if is_plain else found[1]


def _body(text: str, heading: str) -> str:
    found = re.search(rf"{heading} \{{(.*?)\n\}}", text, re.DOTALL)
    return found[1] if found else ""


def _flag(text: str, attributes: str, field: str, rust_type: str) -> Flag:
    name = "--" + field.replace("_", "-")
    aliases = [f"--{alias}" for alias in re.findall(r'alias = "([^"]+)"', attributes)]
    aliases += [f"-{field[0]}"] if re.search(r"\bshort\b", attributes) else []
    if rust_type == "bool":
        return Flag(name, tuple(aliases), "0")
    inner = re.findall(r"\w+", rust_type)[-1]
    choices = ("false", "true") if inner == "bool" else _variants(_body(text, f"enum {inner}"))
    types = (t for shape, t in _TYPES.items() if re.fullmatch(shape, inner))
    value_type: ValueType = next(types, "str")
    listed = "value_delimiter" in attributes
    return Flag(name, tuple(aliases), "1", "any" if listed else value_type, choices)


def _variants(body: str) -> tuple[str, ...]:
    names = []
    for attributes, variant in _VARIANT.findall(body):
        renamed = re.search(r'name = "([^"]+)"', attributes)
        kebab = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", variant).lower()
        names.append(renamed[1] if renamed else kebab)
    return tuple(sorted(names))


def _first_keeps_short(flags: list[Flag]) -> list[Flag]:
    """Two fields can claim one letter (`-p`), and clap gives it to the first."""
    taken: set[str] = set()
    result = []
    for flag in flags:
        aliases = tuple(alias for alias in flag.aliases if alias not in taken)
        taken.update(aliases)
        result.append(Flag(flag.name, aliases, flag.arity, flag.type, flag.choices))
    return result
