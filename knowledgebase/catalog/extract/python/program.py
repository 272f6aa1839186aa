"""Find what a name means in a source tree: follow imports, and read classes."""

import ast
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any

from knowledgebase.catalog.extract.python.evaluate import Scope
from knowledgebase.catalog.extract.python.values import (
    UNKNOWN,
    Class,
    Function,
    Namespace,
    Record,
    Substitute,
    Unknown,
    name_of,
)
from knowledgebase.catalog.extract.source import ExtractionError, SourceTree

_MUTATORS = ("append", "extend", "add", "update", "insert")


class Program:
    """The modules of one source. `substitutes` replace upstream functions of the same name."""

    def __init__(self, source: SourceTree, substitutes: Mapping[str, Callable[..., Any]]) -> None:
        self.source = source
        self.substitutes = {name: Substitute(call) for name, call in substitutes.items()}
        self._modules: dict[str, Module] = {}

    def module(self, path: str) -> "Module":
        if path not in self._modules:
            self._modules[path] = Module(self, path)
        return self._modules[path]

    def find(self, dotted: str, folders: Iterable[PurePosixPath]) -> "Module | None":
        stems = [folder.joinpath(*dotted.split(".")) for folder in folders]
        paths = [path for stem in stems for path in (f"{stem}.py", f"{stem}/__init__.py")]
        return next((self.module(path) for path in paths if path in self.source.files), None)


class Module:
    """A file's global names, each worked out when it is first asked for."""

    def __init__(self, program: Program, path: str) -> None:
        self.program = program
        self.substitutes = program.substitutes
        self.path = path
        self.text = program.source.read(path)
        try:
            self.tree = ast.parse(self.text)
        except SyntaxError as error:
            raise ExtractionError(f"{path}, line {error.lineno}: {error.msg}") from error
        self._definitions = dict(_definitions(self.tree.body))
        self._values: dict[str, Any] = {}

    def lookup(self, name: str) -> Any:
        if name in self.substitutes:
            return self.substitutes[name]
        if name not in self._values:
            self._values[name] = Unknown(name)  # Ends a cycle of imports.
            self._values[name] = self._define(name, self._definitions.get(name))
        return self._values[name]

    def first_class(self, name: str) -> Class | None:
        """Return a class as it is written, even if its name is later bound to something else."""
        nodes = (node for node in self.tree.body if isinstance(node, ast.ClassDef))
        return next((Class(node, self) for node in nodes if node.name == name), None)

    def imported(self, node: ast.ImportFrom, name: str) -> Any:
        """Return what `from ... import name` brings in."""
        if name in self.substitutes:
            return self.substitutes[name]
        # Scripts put their own folder, or one above it, on sys.path.
        parents = list(PurePosixPath(self.path).parents)
        folders = parents[node.level - 1 : node.level] if node.level else parents[::-1]
        module = self.program.find(node.module or "", folders)
        return module.lookup(name) if module else Unknown(name)

    def _define(self, name: str, node: ast.AST | None) -> Any:
        if isinstance(node, ast.FunctionDef):
            return Function(node, self)
        if isinstance(node, ast.ClassDef):
            return Class(node, self)
        if isinstance(node, ast.ImportFrom):
            return self.imported(
                node, next(a.name for a in node.names if name in (a.asname, a.name))
            )
        return _constant(self, node) if isinstance(node, ast.expr) else Unknown(name)

    def with_ancestors(self, cls: Class) -> list[Class]:
        """Return a class and its ancestors that are in the source, nearest first."""
        bases = [Scope(cls.module).value(base) for base in cls.node.bases]
        return [
            cls,
            *(c for base in bases if isinstance(base, Class) for c in self.with_ancestors(base)),
        ]

    def member(self, cls: Class, name: str, after: Class | None = None) -> Any:
        """Return a class's method or constant; with `after`, as super() would."""
        with_ancestors = self.with_ancestors(cls)
        for owner in with_ancestors[
            with_ancestors.index(after) + 1 if after in with_ancestors else 0 :
        ]:
            node = dict(_definitions(owner.node.body)).get(name)
            if isinstance(node, ast.FunctionDef):
                return Function(node, owner.module, owner, cls)
            if isinstance(node, ast.expr) and not any(map(_is_enum, owner.node.bases)):
                return _constant(owner.module, node)
        return Unknown(name)


def fields(cls: Any) -> Any:
    """Stand in for dataclasses.fields."""
    if not isinstance(cls, Class):
        return UNKNOWN
    found = {}
    for owner in reversed(cls.module.with_ancestors(cls)):
        for node in owner.node.body:
            if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name):
                hint = Scope(owner.module).value(node.annotation)
                if name_of(hint) != "classvar":
                    name = node.target.id
                    found[name] = Record(name=name, type=hint, has_default=bool(node.value))
                    found[name]["default"] = _default(Scope(owner.module), node.value)
    return list(found.values())


def _default(scope: Scope, node: ast.expr | None) -> Any:
    """An enum's member is given as its name in lower case."""
    if isinstance(node, ast.Call) and ast.unparse(node.func).lower().endswith("field"):
        options = {keyword.arg: keyword.value for keyword in node.keywords}
        match options.get("default_factory"):
            case ast.Lambda(body=body):
                return scope.value(body)
            case ast.Name() as factory:
                return scope.value(ast.Call(factory, [], []))
        return _default(scope, options.get("default", next(iter(node.args), None)))
    if isinstance(node, ast.Attribute):
        holder = scope.value(node.value)
        if isinstance(holder, Class) and any(map(_is_enum, holder.node.bases)):
            return node.attr.lower()
    return scope.value(node)


def _constant(module: Namespace, node: ast.expr) -> Any:
    value = Scope(module).value(node)
    # An empty container is a registry that decorators fill at run time.
    return UNKNOWN if value in ([], {}, set()) else value


def _is_enum(base: ast.expr) -> bool:
    return "Enum" in ast.unparse(base)


def _definitions(body: list[ast.stmt]) -> Iterator[tuple[str, ast.AST | None]]:
    """Yield each name's definitions in order; None where it is changed in place."""
    for node in body:
        match node:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                yield name, node
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                yield name, node.value
            case ast.ImportFrom(names=names):
                yield from ((alias.asname or alias.name, node) for alias in names)
            case (
                ast.AugAssign(target=ast.Name(id=name))
                | ast.Assign(targets=[ast.Subscript(value=ast.Name(id=name))])
            ):
                yield name, None
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(id=name), method))):
                if method in _MUTATORS:
                    yield name, None
            case ast.If(test=test) if "TYPE_CHECKING" in ast.unparse(test):
                yield from _definitions(node.body + node.orelse)
            case ast.If() | ast.For():
                # Which branch runs is not known, but an import means the same in either.
                for name, inner in _definitions(node.body + node.orelse):
                    yield name, inner if isinstance(inner, ast.ImportFrom) else None
            case ast.Try():
                yield from _definitions(node.body)
