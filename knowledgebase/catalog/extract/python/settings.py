"""Turning the defaults that were read from source into the catalog's form."""

from collections.abc import Iterator
from typing import Any

from knowledgebase.catalog.extract.python.program import fields
from knowledgebase.catalog.extract.python.values import Class, members
from knowledgebase.catalog.model import Setting

_DEEPEST = 2


def setting(default: Any, rewritten: bool = False) -> Setting:
    if not _is_data(default):
        return Setting(is_known=False, rewritten=rewritten)
    return Setting(list(default) if isinstance(default, tuple) else default, True, rewritten)


def grouped_settings(cls: Any, prefix: str = "") -> Iterator[tuple[str, Setting]]:
    """Yield `group.name` for the fields of each field that is itself a class with fields."""
    for field in fields(cls) if isinstance(cls, Class) else []:
        name = prefix + field["name"]
        if prefix:
            yield name, setting(field["default"])
        for hint in members(field["type"]) if name.count(".") < _DEEPEST else ():
            yield from grouped_settings(hint, f"{name}.")


def _is_data(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_data, value))
    if type(value) is dict:
        return all(isinstance(key, str) and _is_data(each) for key, each in value.items())
    return value is None or isinstance(value, str | int | float)
