"""What the core asks of a platform. Its folder's `delivery` module provides it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Protocol, cast

from troubleshoot.engine import Source
from troubleshoot.messages.parts import Message

Address = Mapping[str, str]


@dataclass(frozen=True)
class Post:
    """What someone wrote, without the platform's escaping, and the ids of the files on it.

    `notes` say why other files on it cannot be read.
    """

    text: str
    files: Sequence[str] = ()
    notes: Sequence[str] = ()


class Platform(Protocol):
    def post(self, address: Address, message: Message, site: str) -> None: ...


class PlatformWithThreads(Platform, Protocol):
    """Asked only of a platform whose questions have files, or an address with `asked_at`."""

    def earlier_posts(self, address: Address) -> list[Post]: ...

    def open_files(self, ids: Sequence[str], note: Callable[[str], None]) -> Iterator[Source]:
        """Pass over a file that cannot be read, and give `note` a sentence that says why."""


def platform_named(name: str) -> PlatformWithThreads:
    return cast(PlatformWithThreads, import_module(f"troubleshoot.chat.{name}.delivery"))
