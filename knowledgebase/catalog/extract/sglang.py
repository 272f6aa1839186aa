"""`python -m sglang.launch_server`, from a wheel or a source tree."""

import ast
import re
from collections.abc import Iterator
from typing import Any

from knowledgebase.catalog.extract.python.parsers import ParserReader, ParserRecorder
from knowledgebase.catalog.extract.python.program import fields
from knowledgebase.catalog.extract.python.settings import setting
from knowledgebase.catalog.extract.python.values import (
    Class,
    Record,
    TypeHint,
    Unknown,
    known,
    members,
    name_of,
)
from knowledgebase.catalog.extract.source import Extracted, ExtractionError, SourceTree


def extract(source: SourceTree) -> list[Extracted]:
    path = source.first("sglang/srt/server_args.py", "python/sglang/srt/server_args.py")
    reader = ParserReader(source, Arg=_arg, add_cli_args_from_dataclass=_add_fields)
    module = reader.program.module(path)
    server_args = module.first_class("ServerArgs")
    if server_args is None:
        raise ExtractionError(f"{path} does not define ServerArgs")
    parser = reader.fill(module.member(server_args, "add_cli_args"), "ServerArgs.add_cli_args")
    groups = module.lookup("_INPUT_NAMESPACES")
    groups = groups if isinstance(groups, list) else []
    for group in groups:
        _add_fields(parser, group)
    rewritten = set(_rewritten(source, path))
    settings = {}
    for field in (
        f for cls in (server_args, *groups) if isinstance(cls, Class) for f in fields(cls)
    ):
        # A few flags have another default than their field, and the flag's is the one in force.
        name, of_flag = field["name"], parser.defaults.get(field["name"])
        default = of_flag if of_flag and known(of_flag) else field["default"]
        settings[name] = setting(default, name in rewritten)
    commands = {"": parser.interface(path)}
    return [Extracted("sglang.launch_server", "sglang", "argparse", commands, settings)]


def _rewritten(source: SourceTree, path: str) -> Iterator[str]:
    """Yield each name that the code which resolves the arguments gives a value to."""
    for file in (path, *source.glob("*sglang/srt/arg_groups/*.py")):
        for node in ast.walk(ast.parse(source.read(file))):
            match node:
                case ast.Attribute(attr=name, ctx=ast.Store()):
                    yield name
                case ast.Subscript(slice=ast.Constant(str(name)), ctx=ast.Store()):
                    yield name
                case ast.Call(func=callee) if re.search("declare|override", ast.unparse(callee)):
                    yield from (keyword.arg or "" for keyword in node.keywords)
                case ast.Dict(keys=keys) if "override" in file:
                    yield from (str(key.value) for key in keys if isinstance(key, ast.Constant))


def _arg(*_: Any, **options: Any) -> Record:
    return Record(options)


def _add_fields(parser: ParserRecorder, cls: Any, **_: Any) -> None:
    """Stand in for the function that turns each `Annotated[type, Arg(...)]` field into a flag."""
    for field in fields(cls) if isinstance(cls, Class) else []:
        hint = field["type"]
        if name_of(hint) != "annotated":
            continue
        notes = [note for note in hint.args[1:] if name_of(note) != "ns()"]
        arg = next((note for note in notes if isinstance(note, Record)), Record())
        if not notes or arg.get("no_cli"):
            continue
        name = arg.get("cli_name") or "--" + field["name"].replace("_", "-")
        keywords = _keywords(hint.args[0], arg)
        keywords.setdefault("required", arg.get("required", not field["has_default"]))
        parser.add_argument(name, *arg.get("aliases", ()), **keywords)


def _keywords(hint: Any, arg: Record) -> dict[str, Any]:
    if arg.get("action"):
        return {"action": arg["action"], **arg.get("action_kwargs", {})}
    options = [member for member in members(hint) if member is not None]
    inner = options[0] if len(options) == 1 else Unknown("str")
    keywords = {key: arg[key] for key in ("choices", "nargs") if key in arg}
    if name_of(inner) == "bool":
        return {"action": "store_true"}
    if isinstance(inner, TypeHint) and name_of(inner) == "literal":
        keywords.setdefault("choices", inner.args)
        inner = Unknown(type(inner.args[0]).__name__)
    elif isinstance(inner, TypeHint) and name_of(inner) == "list" and "type_parser" not in arg:
        keywords.setdefault("nargs", "+")
        inner = inner.args[0]
    plain = inner if name_of(inner) in ("int", "float") else Unknown("str")
    return {"type": arg.get("type_parser", plain), **keywords}
