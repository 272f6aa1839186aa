"""Follow parser-building code over plain data, with everything else left unknown.

Flags are registered in loops, from dataclass fields and through edited keyword dictionaries, so a
walk over `add_argument` calls misses many. This follows the syntax tree instead. It has no access
to files, modules or objects: the only real calls are the string and container methods below.
"""

import ast
import operator
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from knowledgebase.catalog.extract.python.values import (
    UNKNOWN,
    Class,
    Function,
    Namespace,
    Record,
    Substitute,
    TypeHint,
    Unknown,
    known,
    name_of,
    subscript,
)

_METHODS: dict[type, set[str]] = {
    str: {"replace", "lower", "upper", "strip", "lstrip", "removeprefix", "startswith", "split"},
    list: {"append", "extend", "remove", "copy"},
    set: {"add", "update", "copy"},
    dict: {"items", "keys", "values", "get", "pop", "update", "copy"},
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "list": list,
    "tuple": tuple,
    "set": set,
    "frozenset": set,
    "sorted": sorted,
    "dict": dict,
    "type": lambda value: None if value is None else UNKNOWN,  # As NoneType is held in a Hint.
    "get_args": lambda hint: hint.args,
    "get_origin": lambda hint: Unknown(hint.origin) if isinstance(hint, TypeHint) else None,
}
_COMPARISONS: dict[type, Callable[[Any, Any], bool]] = {
    ast.Eq: operator.eq,
    ast.Is: operator.eq,
    ast.NotEq: operator.ne,
    ast.IsNot: operator.ne,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}
# These are Unknown too, but their names identify them, so they can be compared.
_TYPES = {Unknown(name) for name in ("str", "int", "float", "bool", "Literal", "Union")}
_WRONG_TYPE = (TypeError, ValueError, LookupError, AttributeError)
_MAX_DEPTH = 12


class Scope:
    """The local names of one call."""

    def __init__(self, module: Namespace, function: Function | None = None, depth: int = 0) -> None:
        self.module = module
        self.function = function
        self.depth = depth
        self.names: dict[str, Any] = {}
        self.result: Any = UNKNOWN

    def run(self, body: list[ast.stmt]) -> ast.stmt | None:
        """Run statements; return the `return`, `break` or `continue` that ended them early."""
        return next(filter(None, map(self._statement, body)), None)

    def _statement(self, node: ast.stmt) -> ast.stmt | None:
        match node:
            case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
                self._assign(target, self.value(node.value))
            case ast.AugAssign(target=target):
                self._assign(target, self.value(ast.BinOp(target, node.op, node.value)))
            case ast.Delete(targets=[ast.Subscript(value=holder, slice=key)]):
                with suppress(*_WRONG_TYPE):
                    del self.value(holder)[self.value(key)]
            case ast.Expr():
                self.value(node.value)
            case ast.ImportFrom():
                for alias in node.names:
                    self.names[alias.asname or alias.name] = self.module.imported(node, alias.name)
            case ast.FunctionDef():
                substitutes = self.module.substitutes
                self.names[node.name] = substitutes.get(node.name, Function(node, self.module))
            case ast.Return():
                self.result = self.value(node.value)
                return node
            case ast.Continue() | ast.Break():
                return node
            case ast.If():
                return self._branch(node)
            case ast.For():
                return self._loop(node)
            case ast.With() | ast.Try():
                return self.run(node.body)
        return None

    def _branch(self, node: ast.If) -> ast.stmt | None:
        test = self.value(node.test)
        if not isinstance(test, Unknown):
            return self.run(node.body if test else node.orelse)
        # Either branch may run, so take the flags of both.
        before = dict(self.names)
        self.run(node.body)
        self.run(node.orelse)
        for name, value in before.items():
            if self.names[name] is not value and not isinstance(value, Record):
                self.names[name] = UNKNOWN
        return None

    def _loop(self, node: ast.For) -> ast.stmt | None:
        items = self.value(node.iter)
        for item in list(items) if isinstance(items, Iterable) else [UNKNOWN]:
            self._assign(node.target, item)
            if isinstance(end := self.run(node.body), ast.Return):
                return end
            if isinstance(end, ast.Break):
                break
        return None

    def _assign(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Name):
            self.names[target.id] = value
        elif isinstance(target, ast.Subscript):
            with suppress(*_WRONG_TYPE):
                self.value(target.value)[self.value(target.slice)] = value
        elif isinstance(target, ast.Tuple):
            parts = value if isinstance(value, tuple | list) else [UNKNOWN] * len(target.elts)
            for inner, part in zip(target.elts, parts, strict=False):
                self._assign(inner, part)

    def value(self, node: ast.expr | None) -> Any:
        """Return an expression's value: plain data, a stand-in, or Unknown."""
        evaluate = getattr(self, f"_{type(node).__name__.lower()}", None)
        try:
            return evaluate(node) if evaluate else UNKNOWN
        except _WRONG_TYPE:
            return UNKNOWN

    def _constant(self, node: ast.Constant) -> Any:
        return node.value

    def _name(self, node: ast.Name) -> Any:
        return self.names[node.id] if node.id in self.names else self.module.lookup(node.id)

    def _list(self, node: ast.List | ast.Tuple | ast.Set) -> list[Any]:
        return self.items(node.elts)

    def _tuple(self, node: ast.Tuple) -> tuple[Any, ...]:
        return tuple(self._list(node))

    def _set(self, node: ast.Set) -> set[Any]:
        return set(self._list(node))

    def _dict(self, node: ast.Dict) -> dict[Any, Any]:
        result: dict[Any, Any] = {}
        for key, value in zip(node.keys, map(self.value, node.values), strict=True):
            result.update({self.value(key): value} if key else value)
        return result

    def _joinedstr(self, node: ast.JoinedStr) -> str:
        parts = [p.value if isinstance(p, ast.FormattedValue) else p for p in node.values]
        return "".join(map(self.value, parts))

    def _listcomp(self, node: ast.ListComp) -> list[Any]:
        (loop,) = node.generators
        result = []
        for item in self.value(loop.iter):
            self._assign(loop.target, item)
            if all(map(self.value, loop.ifs)):
                result.append(self.value(node.elt))
        return result

    def _ifexp(self, node: ast.IfExp) -> Any:
        test = self.value(node.test)
        return self.value(node.body if test else node.orelse) if known(test) else UNKNOWN

    def _unaryop(self, node: ast.UnaryOp) -> Any:
        value = self.value(node.operand)
        return not value if isinstance(node.op, ast.Not) and known(value) else -value

    def _boolop(self, node: ast.BoolOp) -> Any:
        for value in map(self.value, node.values):
            if not known(value) or bool(value) == isinstance(node.op, ast.Or):
                break
        return value

    def _binop(self, node: ast.BinOp) -> Any:
        left, right = self.value(node.left), self.value(node.right)
        if isinstance(node.op, ast.BitOr):
            return (
                left | right if isinstance(left, dict | set) else TypeHint("Union", (left, right))
            )
        if isinstance(node.op, ast.Mult) and isinstance(left, int) and isinstance(right, int):
            return left * right
        return left + right if isinstance(node.op, ast.Add) else UNKNOWN

    def _compare(self, node: ast.Compare) -> Any:
        left, right = map(self.value, [node.left, *node.comparators])
        sides = [left, *(right if isinstance(right, tuple | list) else [right])]
        if any(isinstance(side, Unknown) and side not in _TYPES for side in sides):
            return UNKNOWN
        return _COMPARISONS[type(node.ops[0])](left, right)

    def _subscript(self, node: ast.Subscript) -> Any:
        holder, key = self.value(node.value), self.value(node.slice)
        if isinstance(holder, Unknown) and holder.name:
            return subscript(holder.name, key if isinstance(key, tuple) else (key,))
        return holder[key]

    def _attribute(self, node: ast.Attribute) -> Any:
        method = self.function
        if ast.unparse(node.value) == "super()" and method and method.receiver:
            return self.module.member(method.receiver, node.attr, after=method.owner)
        holder = self.value(node.value)
        if isinstance(holder, Record):
            return holder.get(node.attr, Unknown(node.attr))
        if isinstance(holder, Class):
            if node.attr == "model_fields":
                return self.value(ast.Call(ast.Name("model_fields"), [node.value], []))
            return self.module.member(holder, node.attr)
        if node.attr in _METHODS.get(type(holder), ()):
            return Substitute(getattr(holder, node.attr))
        return self.module.substitutes.get(node.attr, Unknown(node.attr))

    def _call(self, node: ast.Call) -> Any:
        callee = self.value(node.func)
        args, keywords = self.items(node.args), self.keywords(node)
        if isinstance(callee, Substitute):
            return callee.call(*args, **keywords)
        if isinstance(callee, Unknown) and callee.name in _FUNCTIONS:
            return _FUNCTIONS[callee.name](*args, **keywords)
        if isinstance(callee, Class) and not args and not keywords:
            return callee  # A default instance has its class's fields.
        # Only a call that is handed a parser or a table of keywords can affect the flags.
        if isinstance(callee, Function) and any(
            isinstance(arg, dict) for arg in [*args, *keywords.values()]
        ):
            return self.enter(callee, args, keywords)
        return Unknown(f"{name_of(callee)}()")

    def enter(self, function: Function, args: list[Any], keywords: dict[str, Any]) -> Any:
        """Follow a call of an upstream function. Parameters that are not given are unknown."""
        if self.depth > _MAX_DEPTH:
            return UNKNOWN
        scope = Scope(function.module, function, self.depth + 1)
        parameters = function.node.args
        names = [arg.arg for arg in parameters.args]
        if names[:1] in (["self"], ["cls"]):
            args = [function.receiver or UNKNOWN, *args]
        scope.names = dict.fromkeys(names, UNKNOWN)
        defaults = map(scope.value, parameters.defaults[::-1])
        scope.names |= dict(zip(names[::-1], defaults, strict=False))
        scope.names |= dict(zip(names, args, strict=False)) | keywords
        scope.run(function.node.body)
        return scope.result

    def items(self, nodes: list[ast.expr]) -> list[Any]:
        result: list[Any] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                inner = self.value(node.value)
                result += inner if isinstance(inner, Iterable) else [UNKNOWN]
            else:
                result.append(self.value(node))
        return result

    def keywords(self, node: ast.Call) -> dict[str, Any]:
        """Return a call's keywords. The key "**" marks a set of them that is not known."""
        result: dict[str, Any] = {}
        for keyword in node.keywords:
            value = self.value(keyword.value)
            result |= (
                value if not keyword.arg and type(value) is dict else {keyword.arg or "**": value}
            )
        return result
