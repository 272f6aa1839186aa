"""Telling scripts and configs from each other, and from logs."""

import posixpath
import re
from typing import Literal

FileKind = Literal["script", "pbtxt", "json", "yaml"]

_SUFFIXES: dict[str, FileKind] = {
    ".pbtxt": "pbtxt",
    ".json": "json",
    ".yaml": "yaml",
    ".yml": "yaml",
    **dict.fromkeys((".sh", ".bash", ".sbatch", ".slurm"), "script"),
}
_COMMENTS = r"\ufeff?(?:[ \t]*(?:#.*|---)?\r?\n)*[ \t]*"
# How each kind starts:  #!/bin/bash    {"    name: "ensemble" platform    apiVersion:
_STARTS: dict[FileKind, str] = {
    "script": r"\ufeff?#!.*\b(?:ba|z|da)?sh\b",
    "json": r'\ufeff?\s*\{\s*"',
    "pbtxt": _COMMENTS + r'(?:(?:name|backend|platform) *: *"[^"\n]*"[^:]*?'
    r"(?:backend|platform|max_batch_size|input|name)\b"
    r"|max_batch_size *:|(?:parameters|input|instance_group|dynamic_batching) *:? *[\[{])",
    "yaml": _COMMENTS + r"(?:apiVersion|kind|services|version|spec|containers):",
}
_CONFIG_KEYS = (
    r'"(?:architectures?|pretrained_config|builder_config|model_type|num_attention_heads)"\s*:'
)


def kind_of(name: str, head: str) -> FileKind | None:
    """Tell a file by its suffix, or else by how it starts."""
    if kind := _SUFFIXES.get(posixpath.splitext(name.lower().removesuffix(".txt"))[1]):
        return kind
    return next((kind for kind, start in _STARTS.items() if re.match(start, head[:4096])), None)


def is_checkable(name: str, head: str) -> bool:
    """Say whether a file that came with a log is a script or a config, and not a log itself."""
    kind = kind_of(name, head)
    if kind == "json":
        # Logs come as JSON too, an object to a line.
        is_config = "config" in posixpath.basename(name) or re.search(_CONFIG_KEYS, head[:4096])
        return bool(is_config) and not re.search(r"\}[ \t\r]*\n\{", head[:4096])
    if kind == "yaml":
        return bool(re.search(r"\bimage:", head))
    # A pasted script is often followed by its output, so a script is known only by its name.
    return kind is not None and kind_of(name, "") == kind
