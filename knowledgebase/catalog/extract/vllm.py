"""`vllm serve` and its `python -m` form, from a wheel or a source tree."""

import ast
import re
from dataclasses import replace
from functools import partial
from typing import Any

from knowledgebase.catalog.extract.python.parsers import ParserReader, ParserRecorder
from knowledgebase.catalog.extract.python.program import fields
from knowledgebase.catalog.extract.python.settings import grouped_settings, setting
from knowledgebase.catalog.extract.python.values import (
    UNKNOWN,
    Class,
    TypeHint,
    Unknown,
    members,
    name_of,
)
from knowledgebase.catalog.extract.source import Extracted, ExtractionError, SourceTree
from knowledgebase.catalog.model import Flag, Interface

_MODULE = "vllm.entrypoints.openai.api_server"


def extract(source: SourceTree) -> list[Extracted]:
    arg_utils = source.read(source.first("vllm/engine/arg_utils.py"))
    rules = "\n".join(
        ast.unparse(node)
        for node in ast.walk(ast.parse(arg_utils))
        if isinstance(node, ast.FunctionDef) and node.name in ("get_kwargs", "_compute_kwargs")
    )
    # While `image=2` was still taken in place of JSON, such a value could be anything.
    json_type = UNKNOWN if "nullable_kvs" in arg_utils else Unknown("loads")
    reader = ParserReader(
        source,
        get_kwargs=partial(_keywords_by_field, rules, json_type),
        optional_type=partial(_optional_type, json_type),
    )
    parsing = source.read(
        source.first("vllm/utils/argparse_utils.py", "vllm/utils/__init__.py", "vllm/utils.py")
    )
    serve = _serve(reader)
    settings = {name: setting(default) for name, default in serve.defaults.items()}
    engine_args = reader.program.module("vllm/engine/arg_utils.py").first_class("EngineArgs")
    settings |= grouped_settings(engine_args)
    tools = [Extracted("vllm", "vllm", "argparse", {"serve": _finish(serve, parsing)}, settings)]
    if _MODULE.replace(".", "/") + ".py" in source.files:
        paths = source.glob("vllm/entrypoints/*/cli_args.py")
        path = next((p for p in paths if "def make_arg_parser" in source.read(p)), None)
        maker = path and reader.program.module(path).lookup("make_arg_parser")
        interface = _finish(reader.fill(maker, "make_arg_parser"), parsing)
        tools.append(Extracted(_MODULE, "vllm", "argparse", {"": interface}))
    return tools


def _optional_type(json_type: Unknown, inner: Any) -> TypeHint:
    """Stand in for the converter that also takes the word None."""
    return TypeHint("Union", (json_type if name_of(inner) == "loads" else inner, None))


def _serve(reader: ParserReader) -> ParserRecorder:
    path = reader.program.source.first("vllm/entrypoints/cli/serve.py", "vllm/scripts.py")
    module = reader.program.module(path)
    command = module.lookup("ServeSubcommand")
    if isinstance(command, Class):
        parser = reader.fill(module.member(command, "subparser_init"), "subparser_init")
        return next(iter(parser.subcommands.values()))
    main = reader.script(path)
    if not main or "serve" not in main.subcommands:
        raise ExtractionError(f"{path} has no serve command")
    return main.subcommands["serve"]


def _finish(parser: ParserRecorder, parsing: str) -> Interface:
    """Add what vLLM's own parser class does before argparse sees the words."""
    interface = parser.interface("vllm")
    flags = list(interface.flags)
    if "-O" not in interface.by_spelling and re.search(r"""['"]-O['"]""", parsing):
        level = interface.by_spelling.get("--optimization-level")
        flags = [replace(f, aliases=(*f.aliases, "-O")) if f is level else f for f in flags]
    if "class EnableDisableAction" in parsing:
        flags += [f for f in _inverses(interface) if f.name not in interface.by_spelling]
    if "--help=" in parsing:
        flags = [replace(f, arity="?") if f.name == "--help" else f for f in flags]
    dotted = "create_nested_dict" in parsing
    return replace(interface, flags=tuple(flags), underscores=True, dotted=dotted)


def _inverses(interface: Interface) -> list[Flag]:
    """Return `--disable-x` for each negatable `--enable-x`, and the other way round."""
    return [
        Flag(new + spelling.removeprefix(old), arity="0")
        for spelling in interface.by_spelling
        for old, new in (("--enable-", "--disable-"), ("--disable-", "--enable-"))
        if spelling.startswith(old) and f"--no-{spelling[2:]}" in interface.by_spelling
    ]


def _keywords_by_field(rules: str, json_type: Unknown, cls: Any) -> dict[str, dict[str, Any]]:
    """Stand in for get_kwargs, which turns a config class's type hints into argparse keywords.

    `rules` is that function's text in this release, to tell which of its variants applies.
    """
    result = {}
    for field in fields(cls):
        keywords = _keywords(list(members(field["type"])), rules, json_type)
        if f"'{field['name']}'" in rules:  # It has its own converter, such as the one for `32k`.
            keywords["type"] = UNKNOWN
        result[field["name"]] = {"help": "", "default": field["default"], **keywords}
    return result


def _keywords(hints: list[Any], rules: str, json_type: Unknown) -> dict[str, Any]:
    kinds = {name_of(hint): hint for hint in hints if hint is not None}
    if any(map(_is_dataclass, hints)):
        lenient = "_expand_json" in rules or "from_cli" in rules
        return {"type": UNKNOWN if lenient else json_type}
    if set(kinds) == {"bool", "str"} and "'const'" in rules:
        return {"nargs": "?"}
    if "bool" in kinds:
        negatable = "BooleanOptionalAction" in rules
        # The first version of the function left a switch's action to its caller.
        return {"action": Unknown("BooleanOptionalAction")} if negatable else {}
    if "literal" in kinds:
        return _literal(hints)
    for kind in ("tuple", "list", "set"):
        if isinstance(hint := kinds.get(kind), TypeHint):
            fixed = kind == "tuple" and ... not in hint.args
            return {"type": hint.args[0], "nargs": len(hint.args) if fixed else "+"}
    for kind in ("int", "float"):
        if kind in kinds:
            return {"type": kinds[kind]}
    if set(kinds) == {"dict"}:
        return {"type": json_type}
    return {"type": Unknown("str") if set(kinds) == {"str"} else UNKNOWN}


def _is_dataclass(hint: Any) -> bool:
    decorators = hint.node.decorator_list if isinstance(hint, Class) else []
    return any(re.match("dataclass|config", ast.unparse(node)) for node in decorators)


def _literal(hints: list[Any]) -> dict[str, Any]:
    """Only `str` in a union allows any value. Another type, such as torch.dtype, does not."""
    if any(hint is not None and name_of(hint) in ("str", "") for hint in hints):
        return {"type": Unknown("str"), "choices": [UNKNOWN]}
    options = [option for hint in hints if name_of(hint) == "literal" for option in hint.args]
    return {
        "type": Unknown(type(options[0]).__name__),
        "choices": options + ["None"] * (None in hints),
    }
