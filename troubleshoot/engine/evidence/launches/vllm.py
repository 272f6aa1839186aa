"""vLLM's `non-default args: {...}`."""

from collections.abc import Iterator, Mapping

from troubleshoot.engine.evidence.launches.dump import Dump, flag_for
from troubleshoot.engine.evidence.launches.python_values import MASK, Record, read_fields
from troubleshoot.engine.model.lines import Line

_HEADING = "non-default args: "
# The parser's own fields. What the file behind `config` holds is among the other fields.
_NOT_FLAGS = ("model", "model_tag", "subparser", "dispatch_function", "config")


def read(lines: list[Line], facts: Mapping[str, str]) -> Iterator[Dump]:
    for line in lines:
        fields = read_fields(line.text.partition(_HEADING)[2]) if _HEADING in line.text else None
        if fields and _is_server(line, fields):
            yield from _dump(line, fields)


def _is_server(line: Line, fields: dict[str, object]) -> bool:
    """`LLM(...)` in a Python program logs the same line. It turns the statistics off."""
    names_server = "APIServer" in line.stream or {"model_tag", "host", "port"} & fields.keys()
    return bool(names_server) or not fields.get("disable_log_stats")


def _dump(line: Line, fields: dict[str, object]) -> Iterator[Dump]:
    model = fields.get("model_tag") or fields.get("model")
    if not isinstance(model, str):
        return
    # `vllm serve` sets this itself, to the data-parallel size.
    if fields.get("api_server_count") == fields.get("data_parallel_size", 1):
        del fields["api_server_count"]
    settings = {
        flag_for(name): _setting(name, value)
        for name, value in fields.items()
        if name not in _NOT_FLAGS
    }
    yield Dump("vllm", ["vllm", "serve", model], line.number, line.number, settings)


def _setting(name: str, value: object) -> object:
    if value == "***":
        return MASK
    if name == "lora_modules" and isinstance(value, list):
        return [_adapter(each) for each in value]
    # This one prints as a dictionary, but with every field.
    if isinstance(value, dict) and (isinstance(value, Record) or name == "compilation_config"):
        return _given_fields(value)
    return value


def _adapter(value: object) -> object:
    if not isinstance(value, Record):
        return value
    fields = {name: each for name, each in value.items() if each}
    return "{name}={path}".format_map(fields) if fields.keys() == {"name", "path"} else fields


def _given_fields(config: dict[str, object]) -> dict[str, object]:
    return {name: value for name, value in config.items() if value not in (None, "", [], {})}
