"""Triton's config.pbtxt, read by protobuf's own text parser."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format

from knowledgebase.snippets.grammar_faults import Fault

_Field = descriptor_pb2.FieldDescriptorProto
_ONE_OF = "one of"
_KEY = re.compile(r"(\w+)\s*[:{\[]")
_STRING_OR_COMMENT = re.compile(r""""(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|#.*""")


def parse_model_config(text: str, message: str = "ModelConfig") -> Any:
    """Return the parsed message, or a Fault. The type is Any, as protobuf builds it at run time."""
    config = message_factory.GetMessageClass(_pool().FindMessageTypeByName(message))()
    try:
        return text_format.Parse(text, config)
    except text_format.ParseError as error:
        return _fault(error, text)
    except (ValueError, RecursionError) as error:
        return Fault(1, f"not protobuf text: {error}")


def fragment_fault(text: str) -> Fault | None:
    """Say what is wrong with text that should be a configuration, or any part of one."""
    whole = parse_model_config(text)
    if not isinstance(whole, Fault):
        return None
    parts = (parse_model_config(text, name) for name in _schema()["messages"])
    return whole if all(isinstance(part, Fault) for part in parts) else None


def without_comments(text: str) -> str:
    return _STRING_OR_COMMENT.sub(lambda found: "" if found[0][0] == "#" else found[0], text)


def without_strings(text: str) -> str:
    """Blank out strings and comments, keeping every offset."""
    return _STRING_OR_COMMENT.sub(lambda found: " " * len(found[0]), text)


def _fault(error: text_format.ParseError, text: str) -> Fault:
    lines = text.rstrip().split("\n")
    line = min(error.GetLine() or 1, len(lines))
    reason = re.sub(r"^\d+:\d+ : (?:'.*': )?", "", str(error))[:300]
    bare = without_strings(text)
    if unknown := re.search(r'type "([\w.]+)" has no field named "(\w+)"', reason):
        reason = _no_such_key(unknown[1], unknown[2])
        if bare.count("{") > bare.count("}"):
            reason += " A `}` is missing above it."
        return Fault(line, reason)
    if wrong := re.search(r'Enum type "(\w+)" has no value named (\w+)', reason):
        reason = f"`{wrong[2]}` is not one of {', '.join(_schema()['enums'][wrong[1]])}."
    above = bare.split("\n")[:line]
    column = (error.GetColumn() or 1) - 1
    keys = _KEY.findall("\n".join([*above[-20:-1], above[-1][:column]])[-2000:])
    return Fault(
        line, f"syntax error at `{keys[-1]}`: {reason}" if keys else f"syntax error: {reason}"
    )


def _no_such_key(message: str, key: str) -> str:
    from difflib import get_close_matches

    fields = _schema()["messages"].get(message, {"key": "", "value": ""})
    nearest = get_close_matches(key, [*fields, *fields.get(_ONE_OF, ())], n=1, cutoff=0.7)
    place = "a model configuration" if message == "ModelConfig" else "this block"
    return f"`{key}` is not a key of {place}." + "".join(f" Did you mean `{n}`?" for n in nearest)


@cache
def _schema() -> dict[str, Any]:
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    return dict(yaml.load(Path(__file__).with_name("model_config.yaml").read_bytes(), loader))


@cache
def _pool() -> descriptor_pool.DescriptorPool:
    file = descriptor_pb2.FileDescriptorProto(name="model_config.proto", syntax="proto3")
    for name, values in _schema()["enums"].items():
        enum = file.enum_type.add(name=name)
        for number, value in enumerate(values):
            enum.value.add(name=value, number=number)
    for name, fields in _schema()["messages"].items():
        message = file.message_type.add(name=name)
        for key, kind in fields.items():
            if key != _ONE_OF:
                _add_field(message, key, kind)
        if _ONE_OF in fields:
            message.oneof_decl.add(name="choice")
            for key, kind in fields[_ONE_OF].items():
                _add_field(message, key, kind).oneof_index = 0
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return pool


def _add_field(
    message: descriptor_pb2.DescriptorProto, name: str, kind: str | list[str] | dict[str, str]
) -> _Field:
    label = _Field.LABEL_OPTIONAL if isinstance(kind, str) else _Field.LABEL_REPEATED
    field = message.field.add(name=name, number=len(message.field) + 1, label=label)
    if isinstance(kind, dict):
        # protobuf spells a map as a list of entries, with a name that it prescribes.
        entry = message.nested_type.add(name=f"{name.title().replace('_', '')}Entry")
        entry.options.map_entry = True
        [(key, value)] = kind.items()
        _add_field(entry, "key", key)
        _add_field(entry, "value", value)
        field.type_name = entry.name
    elif (element := kind if isinstance(kind, str) else kind[0]).islower():
        field.type = _Field.Type.Value(f"TYPE_{element.upper()}")
    else:
        field.type_name = element
    return field
