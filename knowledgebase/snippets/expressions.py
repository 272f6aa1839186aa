"""The expressions of `when` and `values`: a small part of Python's syntax, read but never run.

None stands for unknown, and what depends on something unknown is unknown too.
"""

import ast
import operator
from collections.abc import Callable, Iterator
from functools import lru_cache
from inspect import signature
from typing import Any

from knowledgebase.schema import pattern_fault
from knowledgebase.snippets.functions import FUNCTIONS, Result, Scope, number, text
from knowledgebase.versions import range_fault

_LONGEST, _LARGEST = 500, 10**18
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
_ORDER: dict[type, Callable[[Any, Any], bool]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_SYNTAX = (
    *(ast.Constant, ast.Name, ast.Load, ast.Call, ast.IfExp, ast.JoinedStr, ast.FormattedValue),
    *(ast.BoolOp, ast.And, ast.Or, ast.UnaryOp, ast.Not, ast.USub, ast.BinOp, *_ARITHMETIC),
    *(ast.Compare, ast.Eq, ast.NotEq, *_ORDER),
)
# A function's parameter with one of these names takes only quoted text, which is checked.
_LITERALS: dict[str, Callable[[str], str | None]] = {
    "pattern": pattern_fault,
    "versions": range_fault,
    "option": lambda flag: None if flag.startswith("-") else f"{flag!r} is not a flag",
}


def evaluate(source: str, scope: Scope) -> Result:
    """Return an expression's value. One with a fault, which lint reports, is unknown."""
    tree, faults = _parse(source)
    return None if faults else _value(tree, scope)


def expression_faults(source: str) -> tuple[str, ...]:
    return _parse(source)[1]


def names_in(source: str) -> list[str]:
    """Return the names of the values that an expression reads."""
    nodes = list(ast.walk(_parse(source)[0]))
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    return [node.id for node in nodes if isinstance(node, ast.Name) and node not in called]


def flags_in(source: str) -> list[str]:
    """Return the launch flags that a sound expression asks about."""
    calls = (node for node in ast.walk(_parse(source)[0]) if isinstance(node, ast.Call))
    return [ast.literal_eval(c.args[0]) for c in calls if ast.unparse(c.func) in ("has", "flag")]


@lru_cache(maxsize=2048)
def _parse(source: str) -> tuple[ast.expr, tuple[str, ...]]:
    if len(source) > _LONGEST:
        return ast.Constant(None), (f"it is longer than {_LONGEST} characters",)
    try:
        # Backslashes are doubled so that a pattern is written as it is elsewhere in the entry.
        tree = ast.parse(source.strip().replace("\\", "\\\\"), mode="eval").body
    except (SyntaxError, ValueError) as error:
        return ast.Constant(None), (f"it cannot be read: {error.args[0]}",)
    return tree, tuple(fault for node in ast.walk(tree) for fault in _faults(node))


def _faults(node: ast.AST) -> Iterator[str]:
    if not isinstance(node, _SYNTAX):
        yield f"{ast.unparse(node) or type(node).__name__} is not allowed"
    elif isinstance(node, ast.Constant) and not isinstance(node.value, int | float | str):
        yield f"{ast.unparse(node)} is not a number or a text"
    elif isinstance(node, ast.Compare) and len(node.ops) > 1:
        yield "join two comparisons with `and`"
    elif isinstance(node, ast.FormattedValue) and (node.format_spec or node.conversion != -1):
        yield "a value in an f-string takes no format"
    elif isinstance(node, ast.Call):
        yield from _call_faults(ast.unparse(node.func), node.args)


def _call_faults(name: str, arguments: list[ast.expr]) -> Iterator[str]:
    if name not in FUNCTIONS:
        yield f"{name} is not one of the functions {', '.join(sorted(FUNCTIONS))}"
        return
    try:
        bound = signature(FUNCTIONS[name].compute).bind(None, *arguments).arguments
    except TypeError as error:
        yield f"{name}(): {error}"
        return
    for parameter in _LITERALS.keys() & bound.keys():
        given = bound[parameter]
        if not (isinstance(given, ast.Constant) and isinstance(given.value, str)):
            yield f"{name}() needs its {parameter} in quotes"
        elif fault := _LITERALS[parameter](given.value):
            yield f"{name}(): {fault}"


def _value(node: ast.expr, scope: Scope) -> Result:
    def of(child: ast.expr) -> Result:
        return _value(child, scope)

    match node:
        case ast.Constant(value=int() | float() | str() as constant):
            return constant
        case ast.Name(id=name):
            return scope.value(name)
        case ast.FormattedValue(value=inner):
            return of(inner)
        case ast.JoinedStr(values=pieces):
            values = [of(piece) for piece in pieces]
            return None if None in values else "".join(map(text, values))
        case ast.IfExp(test=test, body=body, orelse=otherwise):
            return None if (holds := of(test)) is None else of(body if holds else otherwise)
        case ast.BoolOp(op=op, values=operands):
            return _either_or_both([of(each) for each in operands], isinstance(op, ast.Or))
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return None if (holds := of(operand)) is None else not holds
        case ast.UnaryOp(operand=operand):
            return _calculated(ast.Sub, 0, of(operand))
        case ast.BinOp(left=left, op=op, right=right):
            return _calculated(type(op), of(left), of(right))
        case ast.Compare(left=left, ops=[comparison], comparators=[right]):
            return _compared(type(comparison), of(left), of(right))
        case ast.Call(func=ast.Name(id=name), args=arguments):
            function, values = FUNCTIONS[name], [of(each) for each in arguments]
            if function.takes_unknown or None not in values:
                return function.compute(scope, *values)
    return None


def _either_or_both(values: list[Result], deciding: bool) -> bool | None:
    """One true value decides `or`, and one false value decides `and`, whatever is unknown."""
    if any(value is not None and bool(value) == deciding for value in values):
        return deciding
    return None if None in values else not deciding


def _calculated(op: type, left: Result, right: Result) -> Result:
    one, other = number(left), number(right)
    if one is None or other is None or (not other and op in (ast.Div, ast.FloorDiv, ast.Mod)):
        return None
    result = _ARITHMETIC[op](one, other)
    return number(round(result, 6)) if abs(result) < _LARGEST else None


def _compared(op: type, left: Result, right: Result) -> bool | None:
    if left is None or right is None:
        return None
    one, other = number(left), number(right)
    if op in _ORDER:
        return None if one is None or other is None else _ORDER[op](one, other)
    same = text(left) == text(right) if one is None or other is None else one == other
    return same == (op is ast.Eq)
