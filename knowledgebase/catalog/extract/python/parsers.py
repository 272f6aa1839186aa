"""Record what argparse would be told."""

import ast
from collections.abc import Callable, Iterable
from typing import Any

from knowledgebase.catalog.extract.python.evaluate import Scope
from knowledgebase.catalog.extract.python.program import Module, Program, fields
from knowledgebase.catalog.extract.python.values import (
    Class,
    Function,
    Record,
    Substitute,
    Unknown,
    known,
    members,
    name_of,
)
from knowledgebase.catalog.extract.source import ExtractionError, SourceTree
from knowledgebase.catalog.model import Flag, Interface, ValueType

_SWITCHES = ("store_true", "store_false", "store_const", "append_const", "count", "help", "version")
_TYPES: dict[str, ValueType] = {"str": "str", "int": "int", "float": "float", "loads": "json"}


class ParserRecorder(Record):
    """Stands in for an ArgumentParser, and for its groups."""

    def __init__(self, **options: Any) -> None:
        same = Substitute(lambda *_, **__: self)
        super().__init__(
            add_argument=Substitute(self.add_argument),
            add_parser=Substitute(self._add_parser),
            add_argument_group=same,
            add_mutually_exclusive_group=same,
            add_subparsers=same,
        )
        self.prefixes = options.get("allow_abbrev") is not False
        self.flags = [] if options.get("add_help") is False else [Flag("--help", ("-h",), "0")]
        self.subcommands: dict[str, ParserRecorder] = {}
        self.unresolved = 0
        self.defaults: dict[str, Any] = {}

    def _add_parser(self, name: str, **options: Any) -> "ParserRecorder":
        return self.subcommands.setdefault(name, ParserRecorder(**options))

    def add_argument(self, *names: Any, **options: Any) -> None:
        if not names or not all(isinstance(name, str) for name in names) or "**" in options:
            self.unresolved += 1
            return
        action = options.get("action")
        if _always_fails(action, options):
            return
        name, *aliases = sorted(names, key=lambda spelling: not spelling.startswith("--"))
        implied = action == "store_false" if action in ("store_true", "store_false") else None
        destination = options.get("dest") or name.lstrip("-").replace("-", "_")
        self.defaults.setdefault(destination, options.get("default", implied))
        if name_of(action) == "booleanoptionalaction":
            negated = [f"--no-{s[2:]}" for s in (name, *aliases) if s.startswith("--")]
            self.flags += [
                Flag(name, tuple(aliases), "0"),
                Flag(negated[0], tuple(negated[1:]), "0"),
            ]
            return
        arity = _arity(action, options)
        if arity == "0":
            self.flags.append(Flag(name, tuple(aliases), "0"))
            return
        converter, *others = members(options.get("type") or Unknown("str"))
        value_type = "any" if any(others) else _TYPES.get(name_of(converter), "any")
        # A conversion of upstream's own may map other spellings onto the choices.
        choices = () if value_type == "any" else choices_of(options.get("choices"))
        if choices and others and None in options["choices"]:
            choices = choices_of([*choices, "None"])
        required = options.get("required") is True or (name[0] != "-" and arity not in "?*...")
        self.flags.append(Flag(name, tuple(aliases), arity, value_type, choices, required))

    def interface(self, where: str) -> Interface:
        # A flag that is silently missed becomes a false alarm for a user.
        if self.unresolved:
            raise ExtractionError(
                f"{where}: {self.unresolved} add_argument calls were not understood"
            )
        flags = {flag.name: flag for flag in self.flags}.values()
        return Interface(
            flags=tuple(flag for flag in flags if not flag.positional),
            positionals=tuple(flag for flag in flags if flag.positional),
            prefixes=self.prefixes,
        )


class ParserReader:
    """Follows the parser-building code of one source."""

    def __init__(self, source: SourceTree, **substitutes: Callable[..., Any]) -> None:
        self.made: list[ParserRecorder] = []
        makers = dict.fromkeys(("ArgumentParser", "FlexibleArgumentParser"), self._make)
        self.program = Program(source, {"fields": fields, **makers, **substitutes})

    def _make(self, *_: Any, **options: Any) -> ParserRecorder:
        self.made.append(ParserRecorder(**options))
        return self.made[-1]

    def fill(self, function: Any, what: str) -> ParserRecorder:
        """Return the parser that a function such as `add_cli_args(parser)` leaves behind."""
        if not isinstance(function, Function):
            raise ExtractionError(f"{self.program.source.path} does not define {what}")
        parser = ParserRecorder()
        Scope(function.module).enter(function, [parser], {})
        return parser

    def script(self, path: str) -> ParserRecorder | None:
        """Return the parser that a file makes for itself, in a function or at its top level."""
        module = self.program.module(path)
        self.made.clear()
        for node in module.tree.body:
            if isinstance(node, ast.FunctionDef) and _makes_parser(module, node):
                Scope(module).enter(Function(node, module), [], {})
        if not self.made:
            Scope(module).run(module.tree.body)
        return max(self.made, key=lambda parser: len(parser.flags), default=None)


def choices_of(values: Any) -> tuple[str, ...]:
    """Return choices as they are typed, or none unless every one is certain."""
    if not isinstance(values, Iterable) or isinstance(values, str):
        return ()
    values = [value for value in values if value is not None]
    plain = all(isinstance(value, str | int | float) for value in values)
    return tuple(sorted(set(map(str, values)))) if plain else ()


def _makes_parser(module: Module, node: ast.FunctionDef) -> bool:
    return "ArgumentParser(" in "".join(module.text.splitlines()[node.lineno : node.end_lineno])


def _arity(action: Any, options: dict[str, Any]) -> str:
    if action in _SWITCHES:
        return "0"
    nargs = options.get("nargs", _action_nargs(action))
    if name_of(nargs) == "remainder":
        return "..."
    return "1" if nargs is None else str(nargs) if known(nargs) else "*"


def _action_nargs(action: Any) -> Any:
    """Return the nargs that a custom Action's constructor sets."""
    init = action.module.member(action, "__init__") if isinstance(action, Class) else None
    if not isinstance(init, Function):
        return None
    parameters = init.node.args
    settings = [
        *zip([arg.arg for arg in parameters.args][::-1], parameters.defaults[::-1], strict=False),
        *((n.arg, n.value) for n in ast.walk(init.node) if isinstance(n, ast.keyword)),
    ]
    return next(
        (v.value for k, v in settings if k == "nargs" and isinstance(v, ast.Constant)), None
    )


def _always_fails(action: Any, options: dict[str, Any]) -> bool:
    """Tell whether a flag is registered only to say that it was removed."""
    call = action.module.member(action, "__call__") if isinstance(action, Class) else None
    if not isinstance(call, Function):
        return False
    return "error_message" in options or isinstance(call.node.body[-1], ast.Raise)
