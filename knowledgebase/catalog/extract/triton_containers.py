"""Triton's container images, from a release of the server's source tree."""

import re
from collections.abc import Iterator
from typing import Any

from knowledgebase.catalog.extract.source import ExtractionError, SourceTree

_MATRIX = "docs/introduction/compatibility.md"
_COLUMNS = {
    "Torch version": "torch",
    "TensorRT version": "tensorrt",
    "TensorRT-LLM version": "tensorrt-llm",
    "vLLM version": "vllm",
    "CUDA version": "cuda",
}


def server_tag(source: SourceTree, version: str) -> str:
    """Return the container tag, such as 24.07, that a server release came out in."""
    text = source.read(source.first("build.py"))
    listed = rf"""["']{re.escape(version)}["']:\s*[(,]?\s*["'](\d\d\.\d\d)["']"""
    found = re.search(r'"triton_container_version": "([\d.]+)', text) or re.search(listed, text)
    if not found:
        raise ExtractionError(f"build.py names no container for {version}")
    return found[1]


def images(source: SourceTree) -> Iterator[dict[str, Any]]:
    """Yield the rows of the compatibility matrix, which older releases do not have."""
    header: list[str] = []
    for line in source.read(_MATRIX).splitlines() if _MATRIX in source.files else []:
        cells = [cell.strip() for cell in line.strip("| ").split("|")]
        if "NGC Tag" in cells:
            header = cells
        elif image := re.search(r"tritonserver:([\d.]+)-(\w+)-python-py3", line):
            row = dict(zip(header, cells, strict=False))
            versions = {
                key: _clean(key, row[name]) for name, key in _COLUMNS.items() if name in row
            }
            driver = row["CUDA Driver version"]
            yield {"tag": image[1], "flavour": image[2], "versions": versions, "driver": driver}


def _clean(key: str, version: str) -> str:
    version = version.partition("+")[0].replace(" post", ".post")
    return ".".join(version.split(".")[:3]) if key in ("cuda", "tensorrt") else version
