"""What goes into the engine, and the reasons for which it is refused."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol, Self

from troubleshoot import environment


class InputError(ValueError):
    """Input that cannot be analysed. The message is written for the person who sent it."""


class LimitError(InputError):
    """Input past a limit. The message names the limit and its setting."""


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


@dataclass(frozen=True)
class Source:
    """A file as it arrives: maybe compressed, an archive, or not UTF-8. It is never seeked."""

    name: str
    stream: Readable


@dataclass
class LogFile:
    """One log as redacted UTF-8. `redactions` and `size` are final once `chunks` is used up."""

    name: str
    chunks: Iterable[bytes]
    redactions: int = 0
    size: int = 0


@dataclass(frozen=True)
class Limits:
    """How much of the input is taken: its size after decompression, and customers' prompts."""

    max_bytes: int = 1 << 30
    max_files: int = 200
    keep_prompts: bool = False

    @classmethod
    def from_environment(cls) -> Self:
        try:
            return cls(
                environment.integer("FIRSTFAULT_MAX_LOG_BYTES", cls.max_bytes, low=1),
                environment.integer("FIRSTFAULT_MAX_FILES", cls.max_files, low=1),
                environment.switch("FIRSTFAULT_KEEP_PROMPTS"),
            )
        except environment.SettingError as error:
            raise InputError(str(error)) from None

    def too_large(self) -> LimitError:
        return LimitError(
            f"The input is larger than {self.max_bytes:,} bytes after decompression, the limit "
            "set by FIRSTFAULT_MAX_LOG_BYTES. Send the part around the failure, or raise the limit."
        )

    def too_many(self) -> LimitError:
        return LimitError(
            f"The input holds more than {self.max_files} files, the limit set by "
            "FIRSTFAULT_MAX_FILES. Send fewer files, or raise the limit."
        )
