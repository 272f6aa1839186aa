"""The `Args { ... }` of TGI's launcher, on one line or with a line for each field."""

import re
from collections.abc import Iterator, Mapping
from itertools import takewhile

from knowledgebase.catalog import defaults, tools
from knowledgebase.catalog.model import Interface
from troubleshoot.engine.evidence.launches.dump import Dump, changed, flag_for
from troubleshoot.engine.evidence.launches.python_values import read_fields
from troubleshoot.engine.model.lines import Line

_TOOL = "text-generation-launcher"
_MOST_LINES = 200
# A string, which is skipped, or Rust's syntax:  port:    Some(    Bitsandbytes
_TOKEN = re.compile(
    r'"(?:[^"\\]|\\.)*"|\[REDACTED\]|\b(?P<key>[a-z_]\w*):|(?P<some>Some\()'
    r"|\b(?!None\b)(?P<variant>[A-Z]\w*)"
)
# The launcher reads HOSTNAME, which a container sets to its own name. That is no address.
_ADDRESS = re.compile(r"[\d.]+|[\da-f]*:[\da-f:]*|.*REDACTED.*")


def read(lines: list[Line], facts: Mapping[str, str]) -> Iterator[Dump]:
    for index, line in enumerate(lines):
        if line.text.startswith("Args {"):
            fields = _fields(line, lines[index + 1 : index + _MOST_LINES])
            if fields and "model_id" in fields:
                yield _dump(line, fields, facts.get("tgi_version", ""))


def _fields(first: Line, below: list[Line]) -> dict[str, object] | None:
    texts = [first.text]
    for line in takewhile(lambda line: not line.after_gap, below):
        if texts[-1].endswith("}"):
            break
        texts += [line.text] if line.origin == first.origin else []
    text = re.sub(r",\s*\)", ")", " ".join(texts).removeprefix("Args "))
    return read_fields(_TOKEN.sub(_as_python, text))


def _as_python(token: re.Match[str]) -> str:
    if token["key"]:
        return f"{token['key']!r}:"
    return "(" if token["some"] else repr(token["variant"]) if token["variant"] else token[0]


def _dump(line: Line, fields: dict[str, object], version: str) -> Dump:
    release, known = defaults.closest(_TOOL, fields, version)
    interface = tools.load(_TOOL).interface(release) or Interface()
    fields = {name: _setting(interface, name, value) for name, value in fields.items()}
    if not _ADDRESS.fullmatch(str(fields.get("hostname"))):
        fields.pop("hostname", None)
    values = {"model_id": fields["model_id"], **changed(fields, known)}
    dump = Dump(_TOOL, [_TOOL], line.number, line.number, release=release)
    dump.settings = {flag_for(name): value for name, value in values.items()}
    if isinstance(sizes := values.get("cuda_graphs"), list):
        dump.settings["--cuda-graphs"] = ",".join(map(str, sizes))
    dump.gaps.append("A flag may stand for a variable that you or the image set, such as PORT.")
    return dump


def _setting(interface: Interface, name: str, value: object) -> object:
    """Rust prints `BitsandbytesNf4` for the choice `bitsandbytes-nf4`."""
    flag = interface.by_spelling.get(flag_for(name))
    choices = {re.sub("[-_]", "", each): each for each in (flag.choices if flag else ())}
    return choices.get(value.lower(), value) if isinstance(value, str) else value
