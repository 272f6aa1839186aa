"""What reaches an SQLite file, and what leaves it. The other tests' database is in memory."""

import io
import random
import re
import sqlite3
import subprocess
from contextlib import closing
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db import connection, connections
from django.utils import timezone

from tests.support.disks import noise
from tests.support.samples import UNKNOWN
from troubleshoot.access.callers import LOCAL
from troubleshoot.chat.models import Reply
from troubleshoot.engine import Source
from troubleshoot.incidents import analyses, broker, runner
from troubleshoot.models import Analysis, Chunk, Feedback, StoredFile
from troubleshoot.server import backups, sweep
from troubleshoot.server.heartbeat import Heartbeat, _attempt
from troubleshoot.site import sqlite

FULL, NORMAL = 2, 1


@pytest.fixture(scope="module", autouse=True)
def file(tmp_path_factory, django_db_blocker):
    path, usual = tmp_path_factory.mktemp("disk") / "firstfault.sqlite3", connections["default"]
    path.touch()
    with pytest.MonkeyPatch.context() as patch, django_db_blocker.unblock():
        patch.setattr(broker, "send", lambda *message: True)
        patch.setitem(connections.settings, "default", usual.settings_dict | sqlite.database(path))
        connections["default"] = connections.create_connection("default")
        try:
            call_command("migrate", verbosity=0)
            yield path
        finally:
            connection.close()
            connections["default"] = usual


def on_disk(file):
    """Read by another process, as closing the files here would drop SQLite's locks."""
    return subprocess.check_output(["cat", *file.parent.iterdir()])


def submit(log, name="a.log"):
    return analyses.submit([Source(name, io.BytesIO(log))], LOCAL)


def incident(word):
    """Return one that has the word in each place for text, and samples of its compressed log."""
    analysis = submit(noise(0.05) + f"\nRuntimeError: the {word} is sealed\n".encode(), word)
    runner.run(analysis.pk)
    analysis = analyses.find(analysis.pk)
    analyses.record_feedback(analysis, True, word, f"Opened the {word}")
    Reply.objects.create(key=analysis.pk.hex, analysis_id=analysis.pk, text=word, notice=word)
    data = bytes(Chunk.objects.get(file__analysis=analysis).data)
    return analysis, [data[at : at + 24] for at in range(100, len(data) - 24, 1000)]


def syncing_of_writes(action):
    """Return the `synchronous` settings under which the action wrote."""
    seen = set()

    def note(execute, statement, *rest):
        if statement.startswith(("INSERT", "UPDATE")):
            seen.add(connection.connection.execute("PRAGMA synchronous").fetchone()[0])
        return execute(statement, *rest)

    with connection.execute_wrapper(note):
        action()
    return seen


def test_what_a_user_sends_is_synced_at_its_commit_and_upkeep_is_not():
    analysis = submit(UNKNOWN.encode())
    assert syncing_of_writes(lambda: runner.run(analysis.pk)) == {NORMAL}
    assert syncing_of_writes(lambda: _attempt(Heartbeat("one", "small").beat)) == {NORMAL}
    analysis = analyses.find(analysis.pk)
    for action in (
        lambda: submit(UNKNOWN.encode()),
        lambda: analyses.record_feedback(analysis, True, "ada", "A note"),
        lambda: analyses.add_files(analysis, [Source("b.log", io.BytesIO(b"more\n"))]),
    ):
        assert syncing_of_writes(action) == {FULL}


def test_a_deleted_incident_is_overwritten_before_the_answer(file):
    analysis, samples = incident("zebra")
    assert b"zebra" in on_disk(file)
    assert sum(sample in on_disk(file) for sample in samples[:5]) >= 4
    analyses.delete(analysis)
    left = on_disk(file)
    assert not [sample for sample in (b"zebra", *samples) if sample in left]


def test_an_expired_log_is_overwritten_and_its_space_is_given_back(file):
    analysis, samples = incident("walrus")
    analyses.add_files(analysis, [Source("large.log", io.BytesIO(noise(3)))])
    runner.run(analysis.pk)
    size, long_ago = file.stat().st_size, timezone.now() - timedelta(days=31)
    Analysis.objects.filter(pk=analysis.pk).update(created=long_ago)
    analysis.files.update(stored=long_ago)
    sweep.tidy()
    left = on_disk(file)
    assert not [sample for sample in samples if sample in left]
    assert file.stat().st_size < size - 2**20


def test_a_removed_note_is_overwritten(file, client):
    analysis, _ = incident("otter")
    path = f"/api/v1/analyses/{analysis.pk}/feedback/{analysis.feedback.get().pk}"
    assert b"Opened the otter" in on_disk(file)
    assert client.delete(path).status_code == 204
    assert b"Opened the otter" not in on_disk(file)


def test_what_a_backup_is_reading_is_overwritten_once_it_ends(file):
    analysis, _ = incident("heron")
    with closing(sqlite3.connect(file, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM troubleshoot_chunk").fetchall()
        analyses.delete(analysis)
        assert b"heron" in on_disk(file)
    sweep.tidy()
    assert b"heron" not in on_disk(file)


def test_copies_that_sqlite_left_while_moving_rows_are_overwritten(file):
    chance, (analysis, _) = random.Random(1), incident("badger")
    notes = Feedback.objects.bulk_create(
        Feedback(analysis=analysis, worked=True, note=f"<{number}>" * chance.randrange(1, 90))
        for number in range(3000)
    )
    chance.shuffle(notes)
    for start in range(0, 2400, 20):
        Feedback.objects.filter(pk__in=[note.pk for note in notes[start : start + 20]]).delete()
    analyses.delete(incident("stoat")[0])
    kept = {note.note for note in notes[2400:]}

    def leftovers():
        found = set(re.findall(rb"<\d+>(?=<)", on_disk(file)))
        return found - {text.encode()[: text.index(">") + 1] for text in kept}

    assert leftovers()
    sweep.tidy()
    assert not leftovers()
    assert connection.cursor().execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert kept <= set(Feedback.objects.values_list("note", flat=True))


def test_a_backup_leaves_out_a_file_that_is_half_uploaded_or_half_deleted():
    before = backups.write(io.BytesIO())
    half = StoredFile.objects.create(name="half.log")
    Chunk.objects.create(file=half, number=0, first_line=1, last_line=1, data=b"half")
    assert backups.write(io.BytesIO()) == before
