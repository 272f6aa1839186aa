import gzip
import io
import random
import tarfile
import zipfile

import pytest
import zstandard

from tests.support.engine import TOKEN, run
from troubleshoot.engine import InputError, LimitError, Limits, Source, read_logs

LOG = b"ValueError: gate 3 is shut\n"
NOISE = random.Random(1).randbytes(5000)


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def tarred(data, **headers):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.PAX_FORMAT) as archive:
        info = tarfile.TarInfo("a.log")
        info.size, info.pax_headers = len(data), headers
        archive.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


def nested(data, depth):
    return nested(gzip.compress(data), depth - 1) if depth else data


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "empty"),
        (b" \r\n\t\n", "empty"),
        (b"\xef\xbb\xbf", "empty"),
        (zipped({}), "empty"),
        (NOISE, "binary"),
        (b"\0" * 100, "binary"),
        (b"\x89PNG\r\n\x1a\n", "PNG"),
        (gzip.compress(NOISE), "binary"),
        (gzip.compress(LOG * 99)[:-12], "gzip.*cut short"),
        (zstandard.compress(LOG * 99)[:-3], "zstd.*cut short"),
        (b"\x28\xb5\x2f\xfd" + NOISE, "zstd"),
        (zipped({"a.log": LOG + NOISE.hex().encode()})[:900], "zip.*cut short"),
        (tarred(LOG * 99)[:1000], "tar"),
        (tarred(LOG, comment="x" * 3_000_000), "header is far too large"),
        (nested(LOG, 6), "packed more than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_with_its_reason(data, reason):
    with pytest.raises(InputError, match=reason):
        run(data)


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zstandard.compress, tarred])
def test_the_size_limit_counts_what_is_unpacked(pack):
    assert run(pack(LOG * 100), limits=Limits(max_bytes=len(LOG) * 100)).input.bytes == 2700
    with pytest.raises(LimitError, match=r"2,699 bytes.*FIRSTFAULT_MAX_LOG_BYTES"):
        run(pack(LOG * 100), limits=Limits(max_bytes=2699))


def test_a_bomb_in_a_skipped_member_is_refused():
    with pytest.raises(LimitError):
        run(zipped({"__MACOSX/._a": bytes(9_000_000), "a.log": LOG}), limits=Limits(max_bytes=99))


def test_the_file_limit_counts_the_members_of_archives():
    archive = zipped({f"{number}.log": LOG for number in range(3)})
    assert run(archive, limits=Limits(max_files=3)).findings[0].count == 3
    with pytest.raises(LimitError, match="FIRSTFAULT_MAX_FILES"):
        run(archive, LOG, limits=Limits(max_files=3))


def test_a_bad_limit_is_named(monkeypatch):
    monkeypatch.setenv("FIRSTFAULT_MAX_FILES", "many")
    with pytest.raises(InputError, match="FIRSTFAULT_MAX_FILES"):
        Limits.from_environment()


def test_a_binary_member_is_left_out_with_a_note():
    diagnosis = run(zipped({"logs/": b"", "core": NOISE, "empty.log": b"", "a.log": LOG}))
    assert diagnosis.findings[0].evidence.file == "a.log"
    assert diagnosis.notes == ["core is a binary file and was not read."]


def test_hidden_members_are_not_read():
    hidden = [".env", "./app/.bash_history", "app/.git/config", "a/__MACOSX/x", "._a.log"]
    hidden += [f".git/objects/{number}" for number in range(300)]
    archive = zipped(dict.fromkeys(hidden, b"private\n") | {"../a.log": LOG, "./b.log": LOG})
    diagnosis = run(archive, limits=Limits(max_files=2))
    assert [file.name for file in diagnosis.input.files] == ["../a.log", "b.log"]


def test_an_archives_own_folder_is_no_file():
    diagnosis = run(zipped({"./": b"", "./a.log": LOG}))
    assert [file.name for file in diagnosis.input.files] == ["a.log"]


def test_an_archive_of_hidden_files_says_so():
    with pytest.raises(InputError, match=r"not read: home/\.cache/\. .* by itself"):
        run(zipped({"home/.cache/a.log": LOG}))


def test_names_are_unique_printable_and_redacted():
    names = ["a.log", "a.log", "", "x\n\x1b\udc80", f"{TOKEN}.log"]
    files = read_logs([Source(name, io.BytesIO(LOG)) for name in names], Limits(), ["a-2.log"])
    assert [file.name for file in files] == ["a.log", "a-3.log", "log", "x___", "[REDACTED].log"]


def test_a_stream_that_gives_one_byte_at_a_time():
    class Trickle(io.BytesIO):
        def read(self, size):
            return super().read(1)

    data = gzip.compress("é ".encode("utf-16") + LOG.decode().encode("utf-16-le"))
    files = read_logs([Source("a", Trickle(data))], Limits())
    assert [b"".join(file.chunks) for file in files] == ["é ".encode() + LOG]
