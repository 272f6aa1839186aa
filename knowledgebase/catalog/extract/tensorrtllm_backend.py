"""The scripts and config templates of Triton's TensorRT-LLM backend, from a source tree."""

import re
from collections import defaultdict
from pathlib import PurePosixPath

from knowledgebase.catalog.extract.python.parsers import ParserReader
from knowledgebase.catalog.extract.source import Extracted, ExtractionError, SourceTree
from knowledgebase.catalog.model import Interface

# The backend had its own repository, and later became this folder of TensorRT-LLM's.
_ROOTS = ("", "triton_backend/")


def extract(source: SourceTree) -> list[Extracted]:
    launch = {"": _script(source, "scripts/launch_triton_server.py")}
    fill = {"": _script(source, "tools/fill_template.py"), **_templates(source)}
    return [
        Extracted("launch_triton_server.py", "tensorrt-llm", "argparse", launch),
        Extracted("fill_template.py", "tensorrt-llm", "argparse", fill),
    ]


def _script(source: SourceTree, name: str) -> Interface:
    path = source.first(*(root + name for root in _ROOTS))
    parser = ParserReader(source).script(path)
    if parser is None:
        raise ExtractionError(f"{path} makes no ArgumentParser")
    return parser.interface(path)


def _templates(source: SourceTree) -> dict[str, Interface]:
    """Return keys by model name. Templates with the same model name are merged."""
    keys: dict[str, set[str]] = defaultdict(set)
    for path in source.glob(*(f"{root}all_models/*/config.pbtxt" for root in _ROOTS)):
        keys[PurePosixPath(path).parent.name] |= set(re.findall(r"\$\{(\w+)\}", source.read(path)))
    return {name: Interface(keys=tuple(sorted(found))) for name, found in keys.items() if found}
