"""The job's state changes, one at a time. test_no_lost_work.py has them in real processes."""

import io
import logging
from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from tests.support.disks import noise
from tests.support.samples import HEALTHY, UNKNOWN
from troubleshoot.access.callers import LOCAL
from troubleshoot.engine import InputError, Source
from troubleshoot.incidents import analyses, attempts, broker, removal, runner
from troubleshoot.models import Analysis, Chunk, Feedback, Result, StoredFile, Worker
from troubleshoot.server import sweep
from troubleshoot.server.heartbeat import Heartbeat
from troubleshoot.site.logs import DiscreetFormatter

pytestmark = pytest.mark.django_db


def submit(text=UNKNOWN):
    return analyses.submit([Source("a.log", io.BytesIO(text.encode()))], LOCAL)


def ago(**span):
    return timezone.now() - timedelta(**span)


def backdate(days, *incidents):
    span, ids = timedelta(days=days), [each.pk for each in incidents]
    Analysis.objects.filter(pk__in=ids).update(created=F("created") - span)
    StoredFile.objects.filter(analysis__in=ids).update(stored=F("stored") - span)


@pytest.fixture
def sent(monkeypatch):
    ids = []
    monkeypatch.setattr(broker, "send", lambda analysis_id, queue: ids.append(analysis_id))
    return ids


def test_the_message_is_sent_only_after_the_commit(sent, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        analysis = submit()
        assert sent == []
    assert sent == [analysis.pk]


def test_only_one_worker_gets_a_job():
    analysis = submit()
    assert attempts.claim(analysis.pk)
    assert attempts.claim(analysis.pk) is None


@pytest.mark.parametrize("overtake", [analyses.run_again, analyses.delete])
def test_an_overtaken_attempt_changes_nothing(analysed, overtake):
    diagnosis = analysed(HEALTHY).diagnosis
    analysis = submit()
    attempt = attempts.claim(analysis.pk)
    overtake(analysis)
    attempts.claim(analysis.pk)
    attempt.finish(diagnosis, {})
    attempt.fail("Too late")
    assert not attempt.renew()
    assert not Result.objects.filter(analysis=analysis.pk).exists()
    assert not Analysis.objects.filter(status="failed").exists()


def test_a_live_lease_is_left_alone_and_a_lapsed_one_is_requeued(sent):
    alive, lapsed = submit(), submit()
    attempts.claim(alive.pk)
    attempts.claim(lapsed.pk)
    Analysis.objects.filter(pk=lapsed.pk).update(lease_ends=ago(seconds=1))
    sweep.sweep()
    assert sent == [lapsed.pk]
    assert analyses.find(alive.pk).status == "running"


@pytest.mark.parametrize(("depth", "resent"), [(0, 30), (25, 10), (None, 0)])
def test_a_backlog_is_not_multiplied(sent, monkeypatch, depth, resent):
    rows = Analysis.objects.bulk_create(
        Analysis(queued=ago(minutes=60 - number), sent=ago(minutes=5)) for number in range(30)
    )
    monkeypatch.setattr(broker, "depth", lambda queue: depth)
    sweep.sweep()
    assert sent == [row.pk for row in rows[:resent]]


def test_progress_is_reported_while_the_log_is_read(monkeypatch):
    analysis = submit(HEALTHY * 50_000)
    seen = []
    monkeypatch.setattr(runner, "_PROGRESS_SECONDS", -1)
    monkeypatch.setattr(attempts.Attempt, "report", lambda self, percent: not seen.append(percent))
    runner.run(analysis.pk)
    assert 0 < seen[0] < seen[-1] == 99
    assert analyses.find(analysis.pk).progress == 100


def test_a_fault_fails_the_job_and_keeps_the_log_out_of_our_logs(analysed, monkeypatch, caplog):
    def broken(files, *rest, **options):
        try:
            int(next(iter(files[0].chunks)))
        except ValueError as error:
            raise KeyError(str(error)) from error

    monkeypatch.setattr(runner, "analyse", broken)
    analysis = analysed("private words\n")
    for record in caplog.records:
        assert "private words" not in DiscreetFormatter().format(record)
    assert "in broken" in DiscreetFormatter().format(caplog.records[0])
    assert caplog.records[0].levelno == logging.ERROR
    assert (analysis.status, "KeyError" in analysis.error) == ("failed", True)


def test_old_logs_expire_while_diagnoses_feedback_and_counts_stay(client, analysed):
    old, fresh, waiting = analysed(UNKNOWN), analysed(UNKNOWN), submit()
    analyses.record_feedback(old, True, "someone")
    backdate(31, old, waiting)
    backdate(29, fresh)
    sweep.tidy()
    assert set(Chunk.objects.values_list("file__analysis", flat=True)) == {fresh.pk, waiting.pk}
    assert Feedback.objects.get().analysis == old
    path = f"/api/v1/analyses/{old.pk}"
    assert client.get(path).json()["diagnosis"]["verdict"] == "unknown_cause"
    assert client.get(f"{path}/log").status_code == client.post(f"{path}/rerun").status_code == 410
    assert client.get(old.get_absolute_url()).status_code == 200


def test_a_file_added_to_an_old_incident_is_kept_for_the_full_period(analysed, inline_worker):
    incident = analysed(HEALTHY)
    backdate(29, incident)
    analyses.add_files(incident, [Source("later.log", io.BytesIO(UNKNOWN.encode()))])
    backdate(29, incident)
    sweep.tidy()
    assert (analyses.find(incident.pk).expired, incident.files.count()) == (False, 2)
    backdate(2, incident)
    sweep.tidy()
    assert (analyses.find(incident.pk).expired, Chunk.objects.count()) == (True, 0)


def test_retention_can_be_switched_off(analysed, settings):
    settings.RETENTION_DAYS = 0
    backdate(4000, analysed(UNKNOWN))
    sweep.tidy()
    assert Chunk.objects.exists()


def test_pieces_of_an_abandoned_upload_are_removed():
    StoredFile.objects.create(name="abandoned", stored=ago(minutes=1))
    StoredFile.objects.create(name="still arriving")
    sweep.tidy()
    assert StoredFile.objects.get().name == "still arriving"


@pytest.mark.parametrize("mebibytes_after", [0, 3])
def test_an_upload_whose_pieces_were_swept_is_refused_whole(monkeypatch, mebibytes_after):
    def stalling():
        yield Source("a.log", io.BytesIO(noise(3)))
        StoredFile.objects.update(stored=ago(minutes=1))
        with monkeypatch.context() as cut_short:
            cut_short.setattr(removal, "purge", lambda ids: Chunk.objects.first().delete())
            sweep.tidy()
        yield Source("b.log", io.BytesIO(b"more\n" + noise(mebibytes_after)))

    with pytest.raises(InputError, match="Send it again"):
        analyses.submit(stalling(), LOCAL)
    assert not any(model.objects.exists() for model in (Analysis, StoredFile, Chunk))


def test_the_sweep_finishes_a_deletion_that_was_cut_short(analysed, monkeypatch):
    with monkeypatch.context() as cut_short:
        cut_short.setattr(removal, "purge", lambda ids: None)
        analyses.delete(analysed(UNKNOWN))
    assert Chunk.objects.exists()
    sweep.tidy()
    assert not StoredFile.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_a_full_sqlite_refuses_the_upload_and_keeps_answering(client):
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL's turn is in test_no_lost_work.py")
    log = "\n".join(str(number**9) for number in range(50_000))
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA max_page_count = 1")
        try:
            response = client.post("/api/v1/analyses", log, "text/plain")
        finally:
            connection.connection.execute("PRAGMA max_page_count = 1073741823")
    assert response.status_code == 507
    assert "disk is full" in response.json()["detail"]


def test_health_needs_a_live_worker_on_each_queue(client):
    def health():
        response = client.get("/healthz")
        return response.status_code, response.json()["worker"]

    Heartbeat("one", "small").beat()
    assert health() == (503, "down")
    Heartbeat("two", "large").beat()
    assert health() == (200, "ok")
    Worker.objects.filter(name="one").update(seen=ago(minutes=1))
    assert health() == (503, "down")


def test_metrics_count_verdicts_latency_and_depth(client, analysed):
    analyses.delete(analysed(UNKNOWN))
    analysed(UNKNOWN)
    slow = submit(HEALTHY)
    Analysis.objects.filter(pk=slow.pk).update(queued=ago(seconds=400))
    runner.run(slow.pk)
    submit()
    samples = {
        (sample.name.removeprefix("firstfault_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(client.get("/metrics").text)
        for sample in family.samples
    }
    assert samples["analyses_total", "unknown_cause"] == 2
    assert samples["analyses_total", "no_failure"] == 1
    assert (samples["queue_depth", "small"], samples["queue_depth", "large"]) == (1, 0)
    assert samples["analysis_latency_seconds_bucket", "300.0"] == 2
    assert samples["analysis_latency_seconds_bucket", "+Inf"] == 3
    assert samples[("analysis_latency_seconds_sum",)] > 400
