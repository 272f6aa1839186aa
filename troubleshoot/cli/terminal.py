"""Keeping a file name or a log's text from moving the cursor or retitling the window."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import TYPE_CHECKING, Any, TextIO, cast

if TYPE_CHECKING:
    from rich.console import Console

# Control codes but tab and newline, changes of text direction, and a name's undecodable bytes.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def escaped(text: str) -> str:
    r"""Spell out what a terminal would obey: the escape character becomes `\x1b`."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


class _Escaping:
    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def write(self, text: str) -> int:
        self.stream.write(escaped(text))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


@contextmanager
def escaped_output() -> Iterator[None]:
    """Escape all text that is printed meanwhile, argparse's too. Bytes pass as they are."""
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")
    stdout, stderr = (cast(TextIO, _Escaping(stream)) for stream in (sys.stdout, sys.stderr))
    with redirect_stdout(stdout), redirect_stderr(stderr):
        yield


def styled_console() -> "Console":
    """Return a console that may write colour codes. Give it only text that is `escaped`."""
    from rich.console import Console

    stream = sys.stdout.stream if isinstance(sys.stdout, _Escaping) else sys.stdout
    return Console(file=stream, highlight=False, markup=False, emoji=False, soft_wrap=True)
