"""The settings that one run of a server logged."""

from dataclasses import dataclass, field


class Unknown:
    """A value that the log does not give in a form that a flag takes."""


@dataclass
class Dump:
    """`settings` maps a flag to its value as Python data, and leaves out the defaults.

    `start` is the first line of the run, and `line` the one with the settings. `gaps` are
    sentences on what the log cannot show. `shown` is as in `Launch`.
    """

    tool: str
    program: list[str]
    line: int
    start: int
    settings: dict[str, object] = field(default_factory=dict)
    gaps: list[str] = field(default_factory=list)
    shown: frozenset[str] | None = None


def flag_for(name: str) -> str:
    return "--" + name.replace("_", "-")
