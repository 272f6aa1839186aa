"""Logs in the database: zstd chunks that know their line numbers."""

import hashlib
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import zstandard
from django.db import connection, transaction
from django.utils import timezone

from troubleshoot import sql
from troubleshoot.engine import LogFile
from troubleshoot.http.text import storable
from troubleshoot.incidents.upload_lease import UploadLease
from troubleshoot.models import Analysis, Chunk, StoredFile
from troubleshoot.site.sqlite import disk

_BUFFER_BYTES = 2 << 20
_CHUNKS_PER_QUERY = 8


class LogGoneError(Exception):
    """The log was deleted, or expired, while it was being read."""


class Line(NamedTuple):
    number: int
    text: str
    cut: bool = False


class Staging:
    """Files on their way in. A small upload is held until `attach`, and costs one transaction.

    A large one is committed piece by piece under a lease, since a long transaction locks SQLite.
    If its process dies, the lease lapses and the sweep removes the pieces.
    """

    def __init__(self) -> None:
        self.files: list[StoredFile] = []
        self._held: list[Chunk] = []
        self._held_bytes = 0
        self.lease = UploadLease()
        self._digest = hashlib.sha256()

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    @property
    def digest(self) -> str:
        return self._digest.hexdigest()

    def add(self, log: LogFile) -> None:
        file = StoredFile(name=storable(log.name))
        self.files.append(file)
        self._digest.update(file.name.encode() + b"\0")
        compressor = zstandard.ZstdCompressor(level=3)
        line = 1
        for number, text in enumerate(filter(None, log.chunks)):
            first, line = line, line + text.count(b"\n")
            file.lines = line - text.endswith(b"\n")
            file.size += len(text)
            file.chunk_count += 1
            self._digest.update(text)
            # A copy, since zstandard's result keeps a buffer as large as its input.
            data = bytes(memoryview(compressor.compress(text)))
            self._held.append(
                Chunk(file=file, number=number, first_line=first, last_line=file.lines, data=data)
            )
            self._held_bytes += len(data)
            if self._held_bytes > _BUFFER_BYTES:
                self._commit()
        file.given_size, file.redactions = log.size, log.redactions

    def _commit(self) -> None:
        with transaction.atomic():
            self._write([file for file in self.files if file.pk is None])
        self.lease.hold(self.files)
        self._held, self._held_bytes = [], 0
        release_connection()

    def attach(self, analysis: Analysis) -> None:
        """Write what is held and hand the files to an analysis. Call it in a transaction."""
        for file in self.files:
            file.analysis = analysis
        self._write(self.files)

    def _write(self, files: list[StoredFile]) -> None:
        disk.require_room(self._held_bytes)
        self.lease.renew()
        for file in files:
            file.stored = timezone.now()
            file.save(force_update=file.pk is not None)
        Chunk.objects.bulk_create(self._held)


def release_connection() -> None:
    """Before a long wait, hand a PostgreSQL connection back to the pool."""
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        connection.close()


def numbered_chunks(file: StoredFile, from_line: int = 1) -> Iterator[tuple[int, bytes]]:
    """Yield (first line's number, text), from the chunk in which a line starts."""
    if from_line > file.lines:
        return
    number = 0
    if from_line > 1:
        later = file.chunks.filter(last_line__gte=from_line).order_by("number")
        number = later.values_list("number", flat=True).first() or 0
    count = 1  # Most readers want one chunk.
    while number < file.chunk_count:
        end = min(number + count, file.chunk_count)
        batch = sql.rows(
            "SELECT first_line, data FROM troubleshoot_chunk"
            " WHERE file_id = %s AND number >= %s AND number < %s ORDER BY number",
            file.pk,
            number,
            end,
        )
        if len(batch) < end - number:
            raise LogGoneError
        for first_line, data in batch:
            yield first_line, zstandard.decompress(data)
        number, count = end, _CHUNKS_PER_QUERY


def read_chunks(file: StoredFile) -> Iterator[bytes]:
    return (text for _, text in numbered_chunks(file))


def log_files(analysis: Analysis) -> list[LogFile]:
    """The stored logs, as the engine's `analyse` takes them."""
    statement = (
        "SELECT id, name, lines, chunk_count, redactions, given_size"
        " FROM troubleshoot_storedfile WHERE analysis_id = %s ORDER BY id"
    )
    return [
        LogFile(file.name, read_chunks(file), file.redactions, file.given_size)
        for file in sql.models(StoredFile, statement, analysis.pk)
    ]


def read_lines(file: StoredFile, start: int, count: int, width: int = 4000) -> list[Line]:
    """Read `count` lines from line `start`, each cut to `width` bytes."""
    return list(islice(_lines(file, max(start, 1), width), max(count, 0)))


def _lines(file: StoredFile, start: int, width: int) -> Iterator[Line]:
    begun = b""
    for first_line, text in numbered_chunks(file, start):
        skipped = max(start - first_line, 0)
        *whole, rest = text.split(b"\n")[skipped:]
        for number, line in enumerate(whole, first_line + skipped):
            yield _line(number, begun + line[: width + 2], width)
            begun = b""
        begun = (begun + rest[: width + 2])[: width + 2]
    if begun:
        yield _line(file.lines, begun, width)


def _line(number: int, data: bytes, width: int) -> Line:
    data = data.removesuffix(b"\r")
    return Line(number, storable(data[:width].decode(errors="replace")), len(data) > width)
