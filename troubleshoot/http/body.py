"""A request's body as a stream.

Django reads a chunked body as empty, takes one that was cut off for whole, and leaves gzip alone.
"""

import gzip
import io
import zlib
from typing import IO, Any

from django.conf import settings
from django.http import HttpRequest

from troubleshoot.engine import InputError, LimitError, Limits

TOO_BIG_FOR_MEMORY = (
    "A JSON or form body may be at most 16 MiB. Send a larger log as plain text or as a file."
)
CUT_OFF = "The upload was cut off before its end, so nothing was kept. Send it again."
_FRAMING_BYTES = 1 << 20
_PUBLIC_BYTES = 1 << 20


class EncodingError(InputError):
    """A Content-Encoding that Firstfault cannot undo."""

    status = 415


class _Wire(io.RawIOBase):
    """The bytes as they were sent, with an error if they stop short."""

    def __init__(self, stream: IO[bytes], length: int | None) -> None:
        self.stream = stream
        self.left = length

    def read(self, size: int = -1) -> bytes:
        size = size if self.left is None else min(size, self.left)
        try:
            data = self.stream.read(size) if size else b""
        except OSError:
            raise InputError(CUT_OFF) from None
        if self.left is not None:
            if len(data) < size:  # The caller may not read again: `request.body` reads once.
                raise InputError(CUT_OFF)
            self.left -= len(data)
        return data


class Body(io.RawIOBase):
    """The body without its transfer and content encodings, and no longer than a log may be."""

    def __init__(self, wire: _Wire, encoding: str) -> None:
        self.encoding = encoding
        self.declared = wire.left or 0
        self.stream: Any = gzip.GzipFile(fileobj=wire) if "gzip" in encoding else wire
        limit = Limits.from_environment().max_bytes
        self.limit = limit + _FRAMING_BYTES
        self.too_big = (
            f"The upload is over the limit of {limit:,} bytes (FIRSTFAULT_MAX_LOG_BYTES)."
        )
        self.count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def read(self, size: int = -1) -> bytes:
        if size < 0:
            return self.read_whole()
        if self.encoding not in ("", "identity", "gzip", "x-gzip"):
            raise EncodingError("The only Content-Encoding that Firstfault reads is gzip.")
        try:
            data: bytes = self.stream.read(min(size, max(self.limit - self.count, 0) + 1))
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise InputError("The body is marked as gzip, but is not a whole gzip file.") from None
        self.count += len(data)
        if max(self.count, self.declared) > self.limit:
            raise LimitError(self.too_big)
        return data

    def read_whole(self) -> bytes:
        parts = []
        while part := self.read(1 << 20):
            parts.append(part)
            if self.count > (settings.DATA_UPLOAD_MAX_MEMORY_SIZE or 0):
                raise LimitError(TOO_BIG_FOR_MEMORY)
        return b"".join(parts)


def stream_body(request: HttpRequest) -> None:
    """Make `request.read()`, `.body` and `.POST` read through `Body`."""
    meta = request.META
    declared = str(meta.get("CONTENT_LENGTH") or "")
    if "chunked" in meta.get("HTTP_TRANSFER_ENCODING", "").lower():
        length = None
    elif declared.isascii() and declared.isdigit() and int(declared):
        length = int(declared)
    else:
        return
    encoding = meta.get("HTTP_CONTENT_ENCODING", "").strip().lower()
    request._stream = Body(_Wire(meta["wsgi.input"], length), encoding)  # type: ignore[assignment]


def limit_public_body(request: HttpRequest) -> None:
    """Where no login is needed, many paused bodies must not add up to much memory."""
    body = getattr(request, "_stream", None)
    if isinstance(body, Body):
        body.limit = _PUBLIC_BYTES
        body.too_big = "A body that is sent to this address may be at most 1 MiB."
