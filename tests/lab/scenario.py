"""The scenario files. docs/lab.md describes them for authors."""

from pathlib import Path

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

SCENARIOS = Path(__file__).with_name("scenarios")


class LabError(Exception):
    """A scenario that cannot be read, or a step that did not go as it must."""


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Unknowable(Strict):
    """A field's value that no log could know, and why it could not."""

    value: str
    why: str


class Scenario(Strict):
    # From the file's folder and name.
    server: str
    entry: str

    name: str = ""
    quick: bool = False
    needs_namespaces: bool = False

    add: list[str] = []
    files: dict[str, str] = {}
    packages: list[str] = []
    setup: str = ""
    beside: str = ""
    env: dict[str, str] = {}
    launch: str = ""
    hangs_after: float | None = None
    while_running: str = ""
    request: str = ""
    answer: str = ""

    sends: list[str] = []
    check_shows: str = ""
    unknowable: dict[str, Unknowable] = {}
    no_fix: str = ""

    @property
    def id(self):
        return f"{self.entry}:{self.name}" if self.name else self.entry

    @property
    def is_healthy(self):
        return self.entry.startswith("healthy-")


def read_file(path):
    """Return a file's scenarios, which lines of `---` divide."""
    place = {"server": path.parent.name, "entry": path.stem}
    try:
        found = [Scenario(**(each or {}), **place) for each in yaml.safe_load_all(path.read_text())]
    except (ValidationError, yaml.YAMLError, TypeError) as error:
        raise LabError(f"{path}: {error}") from None
    if not found or len({each.name for each in found}) < len(found):
        raise LabError(f"{path}: it needs a scenario, and several each need a `name` of their own")
    return found


def select(words, quick=False, folder=SCENARIOS):
    """Return the scenarios of each file that a word names, by its server or a part of its name."""
    paths = sorted(folder.glob("*/*.yaml"))
    chosen = set() if words else set(paths)
    for word in words:
        named = [path for path in paths if word in (path.parent.name, path.stem)]
        named = named or [path for path in paths if word in path.stem]
        if not named:
            raise LabError(f"No server or scenario is named {word!r}.")
        chosen.update(named)
    files = [read_file(path) for path in sorted(chosen)]
    return [file for file in files if not quick or any(each.quick for each in file)]
