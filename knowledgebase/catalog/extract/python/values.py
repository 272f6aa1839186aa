"""Stand-ins for the Python objects that are not plain data."""

import ast
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Protocol


@dataclass(frozen=True)
class Unknown:
    """A value that only running the program would give. `name` is its name in the code."""

    name: str = ""


@dataclass(frozen=True)
class TypeHint:
    """A subscripted type. Every spelling of a union has the origin "Union"."""

    origin: str
    args: tuple[Any, ...]


@dataclass(frozen=True)
class Substitute:
    """A function that the extractor supplies in place of upstream's."""

    call: Callable[..., Any]


@dataclass(frozen=True)
class Function:
    node: ast.FunctionDef
    module: "Namespace"
    # The class that defines a method, and the class that it was looked up on.
    owner: "Class | None" = None
    receiver: "Class | None" = None


@dataclass(frozen=True)
class Class:
    node: ast.ClassDef
    module: "Namespace"


class Namespace(Protocol):
    """The global names of a file, as the evaluator asks for them. `program.Module` provides it."""

    @property
    def substitutes(self) -> Mapping[str, Substitute]: ...

    def lookup(self, name: str) -> Any: ...

    def imported(self, node: ast.ImportFrom, name: str) -> Any: ...

    def with_ancestors(self, cls: Class) -> list[Class]: ...

    def member(self, cls: Class, name: str, after: Class | None = None) -> Any: ...


class Record(dict[str, Any]):
    """An object whose attributes are known, such as a dataclass field or a parser."""


UNKNOWN = Unknown()


def known(value: Any) -> bool:
    """Tell whether a value, and all that it holds, is certain."""
    if isinstance(value, list | tuple | set):
        return all(map(known, value))
    return not isinstance(value, Unknown)


def name_of(value: Any) -> str:
    """Return a lower-case name for a type or function: "list" for `List[int]`."""
    if isinstance(value, Unknown):
        return value.name.lower()
    if isinstance(value, TypeHint):
        return value.origin.lower()
    return value.node.name.lower() if isinstance(value, Class | Function) else ""


def members(hint: Any) -> Iterator[Any]:
    """Yield the alternatives of a type hint, looking through unions and annotations."""
    if isinstance(hint, TypeHint) and hint.origin == "Union":
        for arg in hint.args:
            yield from members(arg)
    elif isinstance(hint, TypeHint) and hint.origin in ("Annotated", "SkipValidation", "InitVar"):
        yield from members(hint.args[0])
    else:
        yield hint


def subscript(origin: str, args: tuple[Any, ...]) -> TypeHint:
    if origin == "Optional":
        return TypeHint("Union", (*args, None))
    if origin == "Literal":
        args = tuple(x for arg in args for x in (arg.args if isinstance(arg, TypeHint) else [arg]))
    return TypeHint(origin, args)
