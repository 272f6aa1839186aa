"""The packages that a release pins, from a wheel's metadata or a requirements file."""

import re

from packaging.requirements import InvalidRequirement, Requirement

from knowledgebase.catalog.extract.source import SourceTree

_WANTED = re.compile(
    r"torch(vision|audio)?|transformers|tensorrt|xformers|flashinfer(-python)?|sgl(ang)?-kernel|numpy|vllm"
)
# SGLang kept its server's needs in extras; these are the ones for NVIDIA GPUs.
_EXTRAS = ("", "srt", "runtime-common", "runtime_common")
_MACHINE = {"platform_machine": "x86_64", "platform_system": "Linux", "sys_platform": "linux"}


def extract(source: SourceTree) -> dict[str, str]:
    if metadata := source.glob("*.dist-info/METADATA"):
        lines = re.findall(r"(?m)^Requires-Dist: (.*)", source.read(metadata[0]))
    else:
        files = source.glob("requirements.txt")
        lines = [line.partition("#")[0] for f in files for line in source.read(f).splitlines()]
    pins = {}
    for line in lines:
        try:
            requirement = Requirement(line.strip())
        except InvalidRequirement:  # An option to pip, or a blank line.
            continue
        name, marker = requirement.name.lower().replace("_", "-"), requirement.marker
        applies = not marker or any(marker.evaluate({**_MACHINE, "extra": e}) for e in _EXTRAS)
        if applies and requirement.specifier and _WANTED.fullmatch(name):
            pins[name] = str(requirement.specifier)
    return dict(sorted(pins.items()))
