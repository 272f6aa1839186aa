"""Streaming gzip, zstd, zip and tar, told by content. Nothing is spooled to disk."""

import gzip
import posixpath
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import IO, cast

from troubleshoot.engine.intake.folders import FoundFile
from troubleshoot.engine.intake.left_out import LeftOut, Reason
from troubleshoot.engine.intake.names import hidden_part
from troubleshoot.engine.model.sources import InputError, LimitError, Limits, Readable, Source

MAX_DEPTH = 4
_PIECE = 1 << 16
# What headers, padding and folders may add to the limits, which are about the files themselves.
_FRAMING_BYTES = 1 << 20
_FOLDERS_PER_FILE = 10
_MOST_HIDDEN = 100_000


class _Pieces:
    """A readable stream over an iterator of byte strings, with look-ahead."""

    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._pieces = iter(pieces)
        self._held = b""

    def peek(self, size: int) -> bytes:
        while len(self._held) < size and (piece := next(self._pieces, None)) is not None:
            self._held += piece
        return self._held[:size]

    def read(self, size: int, /) -> bytes:
        self.peek(1)
        piece, self._held = self._held[:size], self._held[size:]
        return piece


def unpack(
    source: Source,
    limits: Limits,
    block: int,
    folders: bool = False,
    left_out: LeftOut | None = None,
) -> Iterator[tuple[Source, bool]]:
    """Yield each plain file in a source, and whether it was found in an archive or a folder.

    Hidden members are not yielded, but named in `left_out`.
    With `folders`, an archive's folders come too, empty and with names that end in a slash.
    """
    unpacker = _Unpacker(limits, block, left_out or LeftOut())
    pieces = _pieces(source.stream, block)
    files = unpacker.files(source.name, pieces, 0, isinstance(source, FoundFile))
    return (file for file in files if folders or not (file[1] and file[0].name.endswith("/")))


def _pieces(stream: Readable, size: int) -> Iterator[bytes]:
    return iter(lambda: stream.read(size), b"")


class _Unpacker:
    def __init__(self, limits: Limits, block: int, left_out: LeftOut) -> None:
        self.limits = limits
        self.block = block
        self.left_out = left_out
        self.entries = self.hidden = 0
        self.expanded = [0] * (MAX_DEPTH + 1)

    def files(
        self, name: str, pieces: Iterable[bytes], depth: int, member: bool
    ) -> Iterator[tuple[Source, bool]]:
        if depth > MAX_DEPTH:
            raise InputError(f"{name} is packed more than {MAX_DEPTH} times over. Unpack it first.")
        stream = _Pieces(self._metered(pieces, depth))
        head = stream.peek(512)
        if head.startswith(b"\x1f\x8b\x08"):
            yield from self.files(name, _gunzip(name, stream, self.block), depth + 1, member)
        elif head.startswith(b"\x28\xb5\x2f\xfd") or head[1:4] == b"\x2a\x4d\x18":
            yield from self.files(name, _unzstd(name, stream), depth + 1, member)
        elif head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            if member and ".zip" not in name.lower():  # A checkpoint, a wheel or a spreadsheet.
                self.left_out.add(Reason.BINARY, name)
            else:
                yield from self._members(_unzip(name, stream), depth)
        elif head[257:265] in (b"ustar\x0000", b"ustar  \x00"):
            yield from self._members(_untar(name, stream, self.block), depth)
        else:
            yield Source(name, stream), member

    def _members(
        self, members: Iterator[tuple[str, Iterator[bytes]]], depth: int
    ) -> Iterator[tuple[Source, bool]]:
        for path, pieces in members:
            name = path.removeprefix("./") or path
            if hidden := hidden_part(name):
                self._leave_out(hidden)
                # A `.gitkeep` may be the only sign of a model's empty version folder.
                if folder := posixpath.dirname(hidden.rstrip("/")):
                    yield Source(f"{folder}/", _Pieces(())), True
            else:
                self.entries += 1
                if self.entries > (self.limits.max_files + 10) * _FOLDERS_PER_FILE:
                    raise self.limits.too_many()
                yield from self.files(name, pieces, depth + 1, True)
            for _ in self._metered(pieces, depth):
                pass

    def _leave_out(self, hidden: str) -> None:
        self.hidden += 1
        if self.hidden > _MOST_HIDDEN:
            raise LimitError(
                f"An archive holds over {_MOST_HIDDEN:,} hidden files. Pack it without them."
            )
        if not _is_macos_metadata(hidden):
            self.left_out.add(Reason.HIDDEN, hidden)

    def _metered(self, pieces: Iterable[bytes], depth: int) -> Iterator[bytes]:
        """Count each layer, since a bomb can hide in padding that no file is charged for."""
        allowed = self.limits.max_bytes + _FRAMING_BYTES + self.limits.max_files * 2048
        for piece in pieces:
            self.expanded[depth] += len(piece)
            if self.expanded[depth] > allowed:
                raise self.limits.too_large()
            yield piece


def _is_macos_metadata(name: str) -> bool:
    """macOS adds these to every archive by itself, so they are not worth a note."""
    leaf = name.rpartition("/")[2]
    return name.startswith("__MACOSX/") or leaf.startswith("._") or leaf == ".DS_Store"


def _damaged(name: str, kind: str, reason: object) -> InputError:
    return InputError(f"{name} is a {kind} file that cannot be read: {reason}.")


def _gunzip(name: str, stream: _Pieces, block: int) -> Iterator[bytes]:
    class Whole:
        """gzip takes a short read of its two magic bytes for a damaged file."""

        def read(self, size: int, /) -> bytes:
            stream.peek(size)
            return stream.read(size)

    try:
        yield from _pieces(gzip.GzipFile(fileobj=cast(IO[bytes], Whole()), mode="rb"), block)
    except EOFError:
        raise _damaged(name, "gzip", "it is cut short") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise _damaged(name, "gzip", error) from None


def _unzstd(name: str, stream: Readable) -> Iterator[bytes]:
    import zstandard

    # stream_reader takes a cut-off frame for a whole one, and decompressobj has no bound on its
    # output but the size of its input: 4 bytes can make 128 KiB.
    decompressor = zstandard.ZstdDecompressor()
    frame = decompressor.decompressobj()
    try:
        for piece in _pieces(stream, _PIECE):
            for start in range(0, len(piece), 256):
                data = piece[start : start + 256]
                while data:
                    frame = decompressor.decompressobj() if frame.eof else frame
                    yield frame.decompress(data)
                    data = frame.unused_data if frame.eof else b""
    except zstandard.ZstdError as error:
        raise _damaged(name, "zstd", error) from None
    if not frame.eof:
        raise _damaged(name, "zstd", "it is cut short")


def _unzip(name: str, stream: Readable) -> Iterator[tuple[str, Iterator[bytes]]]:
    import stream_unzip

    def guarded(pieces: Iterable[bytes]) -> Iterator[bytes]:
        try:
            yield from pieces
        except (stream_unzip.UnzipError, zlib.error) as error:
            raise refusal(error) from None

    def refusal(error: Exception) -> InputError:
        if isinstance(error, stream_unzip.PasswordError):
            return _damaged(name, "zip", "it has a password")
        if isinstance(error, stream_unzip.TruncatedDataError):
            return _damaged(name, "zip", "it is cut short")
        return _damaged(name, "zip", f"{type(error).__name__}; unpack it and send the files")

    try:
        for member, _, pieces in stream_unzip.stream_unzip(_pieces(stream, _PIECE)):
            yield member.decode(errors="replace").replace("\\", "/"), guarded(pieces)
    except stream_unzip.UnzipError as error:
        raise refusal(error) from None


class _Rationed:
    """Bounds what tarfile reads for one header, which it holds in memory whatever its size."""

    def __init__(self, stream: Readable, refuse: Callable[[], InputError]) -> None:
        self.stream = stream
        self.refuse = refuse
        self.ration = _FRAMING_BYTES

    def read(self, size: int, /) -> bytes:
        piece = self.stream.read(size)
        self.ration -= len(piece)
        if self.ration < 0:
            raise self.refuse()
        return piece


def _untar(name: str, stream: Readable, block: int) -> Iterator[tuple[str, Iterator[bytes]]]:
    import tarfile

    def guarded(member: IO[bytes]) -> Iterator[bytes]:
        try:
            yield from _pieces(member, block)
        except tarfile.TarError as error:
            raise _damaged(name, "tar", error) from None

    rationed = _Rationed(stream, lambda: _damaged(name, "tar", "a header is far too large"))
    try:
        with tarfile.open(fileobj=cast(IO[bytes], rationed), mode="r|", bufsize=_PIECE) as tar:
            for info in tar:
                rationed.ration = info.size + _FRAMING_BYTES
                member = tar.extractfile(info) if info.isfile() else None
                yield (info.name, guarded(member)) if member else (f"{info.name}/", iter(()))
                rationed.ration = _FRAMING_BYTES
    except (tarfile.TarError, RecursionError) as error:
        raise _damaged(name, "tar", error) from None
