"""What is inside a container image, from its name."""

import json
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_TRITON = "nvcr.io/nvidia/tritonserver"
_TRITON_TAG = re.compile(r"(\d\d\.\d\d)(?:-(trtllm|vllm)-python)?")
# NVIDIA's own builds of a stack are tagged by month (25.10), which is not its version.
_VERSION = re.compile(r"(?!2\d\.\d\d)v?(\d+\.\d+(?:\.\d+){0,2}(?:rc\d+)?(?:\.post\d+)?)(?:$|[-_])")
# Images that are tagged with their stack's version, by the end of their repository's name, so
# that a copy in a private registry is still recognised.
_VERSIONED = {
    "vllm-openai": "vllm",
    "text-generation-inference": "tgi",
    "sglang": "sglang",
    "tensorrt-llm/release": "tensorrt-llm",
    "tensorrt-llm/devel": "tensorrt-llm",
    "nvidia/cuda": "cuda",
}


@dataclass(frozen=True)
class Container:
    """A Triton image. `versions` is keyed by stack, "cuda", "tensorrt" and "torch"."""

    tag: str
    flavour: str
    versions: dict[str, str]
    # The driver release that the image was built with; older ones may work through compatibility.
    driver: str | None = None

    @property
    def image(self) -> str:
        suffix = "py3" if self.flavour == "py3" else f"{self.flavour}-python-py3"
        return f"{_TRITON}:{self.tag}-{suffix}"


@cache
def triton_images() -> tuple[Container, ...]:
    """Return every known Triton image, oldest first."""
    stored = json.loads((Path(__file__).parent / "data" / "containers.json").read_bytes())
    servers = stored["servers"]
    images = [Container(tag, "py3", {"triton": version}) for tag, version in servers.items()]
    for row in stored["images"]:
        server = {"triton": servers[row["tag"]]} if row["tag"] in servers else {}
        images.append(
            Container(row["tag"], row["flavour"], server | row["versions"], row["driver"])
        )
    return tuple(sorted(images, key=lambda image: image.tag))


def image_versions(image: str) -> dict[str, str]:
    """Return the versions that an image's name implies; none for `latest` or an unknown image."""
    repository, _, tag = image.strip().partition("@")[0].rpartition(":")
    repository = "/" + repository.lower()
    if repository.endswith("/tritonserver") and (found := _TRITON_TAG.match(tag)):
        same_tag = {c.flavour: c for c in triton_images() if c.tag == found[1]}
        container = same_tag.get(found[2] or "py3") or same_tag.get("py3")
        return {k: v for k, v in container.versions.items() if k != "torch"} if container else {}
    stack = next((s for name, s in _VERSIONED.items() if repository.endswith("/" + name)), None)
    return {stack: found[1]} if stack and (found := _VERSION.match(tag)) else {}


def for_triton(server_version: str) -> list[Container]:
    """Return the images of one Triton server release: plain, then with a backend."""
    return shipping("triton", server_version)


def shipping(component: str, version: str) -> list[Container]:
    """Return the images that hold a release, oldest first. `2.48` covers all of its patches.

    A development build is in no image, and its engines do not load in the release's.
    """
    wanted = version.strip().removeprefix("v").partition("+")[0] + "."
    if wanted.count(".") < 2:
        return []
    return [c for c in triton_images() if f"{c.versions.get(component)}.".startswith(wanted)]
