"""From files as they arrive to redacted UTF-8 logs, in constant memory."""

from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from troubleshoot.engine.intake.archives import unpack
from troubleshoot.engine.intake.decoding import BinaryError, to_utf8
from troubleshoot.engine.model.sources import InputError, Limits, LogFile, Source
from troubleshoot.engine.redaction.redact import Redactor, redact_text

BLOCK = 1 << 20
# Stands for a binary member of an archive, so that it is seen to be left out.
SKIPPED = b"[binary file: not read]\n"
_NAME_LENGTH = 200


def read_logs(
    sources: Iterable[Source], limits: Limits, taken: Iterable[str] = (), block: int = BLOCK
) -> Iterator[LogFile]:
    """Yield each log in the sources. Use up one before asking for the next.

    `taken` holds the names of files that the incident already has.
    """
    intake = _Intake(limits, set(taken), block)
    for source in sources:
        for plain, member in unpack(source, limits, block):
            log = intake.open(plain, member)
            yield log
            for _ in log.chunks:
                pass
    if not intake.has_text:
        raise InputError("The log is empty. Paste its text or send a file that has some.")


class _Intake:
    def __init__(self, limits: Limits, names: set[str], block: int) -> None:
        self.limits = limits
        self.names = names
        self.block = block
        self.size = 0
        self.has_text = False

    def open(self, source: Source, member: bool) -> LogFile:
        if len(self.names) >= self.limits.max_files:
            raise self.limits.too_many()
        log = LogFile(self._unique(source.name), ())
        pieces = self._counted(source, log)
        try:
            log.chunks = self._redacted(to_utf8(log.name, pieces), log)
        except BinaryError:
            if not member:
                raise
            for _ in pieces:
                pass
            log.chunks = iter([SKIPPED])
        return log

    def _counted(self, source: Source, log: LogFile) -> Iterator[bytes]:
        while piece := source.stream.read(self.block):
            log.size += len(piece)
            self.size += len(piece)
            if self.size > self.limits.max_bytes:
                raise self.limits.too_large()
            yield piece

    def _redacted(self, pieces: Iterator[bytes], log: LogFile) -> Iterator[bytes]:
        redactor = Redactor(self.block)
        for chunk in redactor.chunks(pieces):
            self.has_text = self.has_text or not chunk.isspace()
            log.redactions = redactor.count
            yield chunk

    def _unique(self, given: str) -> str:
        printable = "".join(char if char.isprintable() else "_" for char in given)
        name = wanted = redact_text(printable).strip()[-_NAME_LENGTH:] or "log"
        suffix, number = PurePosixPath(wanted).suffix, 1
        while name in self.names:
            number += 1
            name = f"{wanted.removesuffix(suffix)}-{number}{suffix}"
        self.names.add(name)
        return name
