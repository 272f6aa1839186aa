"""Where each setting stands in a config.pbtxt, a YAML file or a JSON file."""

import re
from collections import deque
from dataclasses import dataclass

import yaml

_PBTXT_TOKEN = re.compile(
    r"""#.*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\$\{\w+\}|[\w.+-]+|\S""",
)
_MOST_MEMBERS = 20_000


class UnreadableError(ValueError):
    """The text is not a set of settings."""


@dataclass(frozen=True)
class Block:
    """Settings that belong together. `start` is after the opening brace, if there is one."""

    members: list["Member"]
    start: int
    has_commas: bool = False


@dataclass(frozen=True)
class Member:
    """A key with its value. A plain value has no `blocks`; a pbtxt list has one for each item."""

    key: str
    start: int
    value_start: int
    end: int
    blocks: list[Block]
    is_list: bool = False


def read_members(language: str, text: str) -> Block:
    try:
        return _pbtxt(text) if language == "pbtxt" else _yaml(text, language)
    except (IndexError, RecursionError, yaml.YAMLError) as error:
        raise UnreadableError from error


def _pbtxt(text: str) -> Block:
    """No schema is used, since the file that needs mending may have a key that Triton lacks."""
    tokens = deque(each for each in _PBTXT_TOKEN.finditer(f"{text}\n}}") if each[0][0] != "#")
    block, _ = _message(tokens, 0)
    if tokens:
        raise UnreadableError
    return block


def _message(tokens: deque[re.Match[str]], start: int) -> tuple[Block, int]:
    members = []
    while (key := tokens.popleft())[0] != "}":
        if key[0] not in (",", ";"):
            members.append(_field(key, tokens))
    return Block(members, start), key.end()


def _field(key: re.Match[str], tokens: deque[re.Match[str]]) -> Member:
    if not key[0].isidentifier():
        raise UnreadableError
    if tokens[0][0] == ":":
        tokens.popleft()
    first = last = tokens.popleft()
    if first[0] == "{":
        block, end = _message(tokens, first.end())
        return Member(key[0], key.start(), first.start(), end, [block])
    blocks = []
    while first[0] == "[" and (last := tokens.popleft())[0] != "]":
        if last[0] == "{":
            blocks.append(_message(tokens, last.end())[0])
    while last[0][0] in "\"'" and tokens[0][0][0] in "\"'":  # Adjacent strings are one value.
        last = tokens.popleft()
    return Member(key[0], key.start(), first.start(), last.end(), blocks, first[0] == "[")


def _yaml(text: str, language: str) -> Block:
    """JSON is read as YAML, which gives offsets. YAML refuses the tabs that JSON allows."""
    text = text.replace("\t", " ") if language == "json" else text
    # An alias puts one value in several places, so an edit would change them all.
    for count, event in enumerate(yaml.parse(text, yaml.SafeLoader)):
        if isinstance(event, yaml.AliasEvent) or count > _MOST_MEMBERS:
            raise UnreadableError
    root = yaml.compose(text, yaml.SafeLoader)
    if root is not None and not isinstance(root, yaml.MappingNode):
        raise UnreadableError
    return _mapping(root, text) if root else Block([], len(text))


def _mapping(node: yaml.MappingNode, text: str) -> Block:
    members = [
        Member(
            str(key.value),
            key.start_mark.index,
            value.start_mark.index,
            _end(value, text),
            [_mapping(value, text)] if isinstance(value, yaml.MappingNode) else [],
        )
        for key, value in node.value
    ]
    is_flow = bool(node.flow_style)
    return Block(members, node.start_mark.index + is_flow, is_flow)


def _end(node: yaml.Node, text: str) -> int:
    """An indented collection's own mark lies past the comments and blank lines after it."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        last = node.value[-1]
        return _end(last[1] if isinstance(node, yaml.MappingNode) else last, text)
    end: int = node.end_mark.index
    while text[end - 1].isspace():
        end -= 1
    return end
