"""Bytes in any usual encoding to UTF-8, keeping every newline."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain

from troubleshoot.engine.model.sources import InputError

_SNIFF = 4096
_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_MAGIC = {
    b"\x89PNG": "a PNG image",
    b"\xff\xd8\xff": "a JPEG image",
    b"GIF8": "a GIF image",
    b"%PDF-": "a PDF document",
    b"\x7fELF": "a program or core dump",
    b"\xfd7zXZ": "an xz archive",
    b"BZh91AY": "a bzip2 archive",
    b"7z\xbc\xaf": "a 7z archive",
    b"LPKSHHRH": "a journal file (export it with journalctl)",
}
# A run of NULs counts once: log rotation and power cuts leave long ones in real logs.
_CONTROLS = re.compile(rb"\x00+|[\x01-\x06\x0e-\x1a\x1c-\x1f\x7f]")
_STRAY_BYTES = re.compile("[\udc80-\udcff]")


class BinaryError(InputError):
    """A file that is not text."""


def to_utf8(name: str, pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Check the start of a file at once, and return its text as UTF-8 without NULs."""
    head, hole = b"", 0
    for piece in pieces:
        if not head:
            hole += len(piece) - len(piece := piece.lstrip(b"\0"))
        head += piece
        if len(head) >= _SNIFF:
            break
    if hole and not head:
        raise BinaryError(f"{name} is a binary file, not a text log: it holds only NUL bytes.")
    if hole <= 2:  # Not a hole, but the start of big-endian text.
        head = b"\0" * hole + head
    if encoding := _wide_encoding(head[:_SNIFF]):
        return _transcode(chain([head], pieces), encoding)
    _refuse_binary(name, head[:_SNIFF])
    return _mend(chain([head.removeprefix(codecs.BOM_UTF8)], pieces))


def _wide_encoding(head: bytes) -> str | None:
    for bom, encoding in _BOMS:
        if head.startswith(bom):
            return encoding
    even, odd = head[0::2], head[1::2]
    for zeros, text, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        mostly_ascii = len(zeros) > 3 and zeros.count(0) > len(zeros) * 0.6
        if mostly_ascii and text.count(0) < len(text) * 0.05 and not _is_binary(text):
            return encoding
    return None


def _is_binary(head: bytes) -> bool:
    controls = len(_CONTROLS.findall(head))
    return controls > 2 and controls > len(head.replace(b"\0\0", b"")) * 0.05


def _refuse_binary(name: str, head: bytes) -> None:
    kind = next((kind for magic, kind in _MAGIC.items() if head.startswith(magic)), None)
    if kind or _is_binary(head):
        raise BinaryError(
            f"{name} is a binary file{f', {kind}' if kind else ''}, not a text log. "
            "Send text, plain or in gzip, zstd, zip or tar."
        )


def _transcode(pieces: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    for text in codecs.iterdecode(pieces, encoding, errors="replace"):
        yield text.replace("\0", "").encode()


def _mend(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Pass UTF-8 through, and read each byte that is not UTF-8 as Latin-1."""
    rest = b""
    for piece in pieces:
        data = rest + piece.replace(b"\0", b"")
        rest = b""
        if not data.isascii():
            try:
                used = codecs.utf_8_decode(data, "strict", False)[1]
                data, rest = data[:used], data[used:]
            except UnicodeDecodeError:
                text, used = codecs.utf_8_decode(data, "surrogateescape", False)
                data, rest = _STRAY_BYTES.sub(_latin1, text).encode(), data[used:]
        yield data
    yield rest.decode("latin-1").encode()


def _latin1(stray: re.Match[str]) -> str:
    return chr(ord(stray[0]) - 0xDC00)
