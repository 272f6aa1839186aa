"""An accepted log is always diagnosed, or marked failed with the reason. All processes are real."""

import os
import random
import resource
import signal
import socket
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from tests.support import faults
from tests.support.programs import Postgres, Redis, eventually
from tests.support.samples import SECRET, UNKNOWN
from tests.support.server import Server

HELD = f"FAULT:hold\n{UNKNOWN}"
LONG = random.Random(1).randbytes(4 << 20).hex("\n", 40).encode()
SETTINGS = {
    "PYTHONPATH": next(iter(faults.__path__)),
    "FIRSTFAULT_SWEEP_SECONDS": 0.2,
    "FIRSTFAULT_LEASE_SECONDS": 3,
    "FIRSTFAULT_LARGE_LOG_BYTES": 10_000,
    "FIRSTFAULT_WEB_PROCESSES": 1,
}


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("embedded"), **SETTINGS) as site:
        yield site


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with ExitStack() as stack:
        postgres, redis = stack.enter_context(Postgres()), stack.enter_context(Redis())
        urls = {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.new_database()}
        site = stack.enter_context(Server(tmp_path_factory.mktemp("shared"), **SETTINGS, **urls))
        site.postgres, site.redis = postgres, redis
        yield site


@pytest.fixture(params=["embedded", "shared"])
def site(request):
    return request.getfixturevalue(request.param)


def column(site, analysis_id, name):
    where = f"id = '{analysis_id.replace('-', '')}'"
    return site.sql(f"SELECT {name} FROM troubleshoot_analysis WHERE {where}")[0][0]


def total(site, table, what="count(*)"):
    return site.sql(f"SELECT {what} FROM troubleshoot_{table}")[0][0] or 0


def assert_diagnosed(site, *ids):
    for analysis_id in ids:
        document = site.outcome(analysis_id)
        assert document["status"] == "done", document["error"]
        assert "is sealed" in document["diagnosis"]["findings"][0]["evidence"]["message"]


@contextmanager
def mid_job(site, log=HELD):
    """Keep a worker in the middle of a job until the block ends."""
    (site.folder / "gate").touch()
    try:
        analysis_id = site.submit(log)
        eventually(lambda: column(site, analysis_id, "status") == "running", "the job to start")
        yield analysis_id
    finally:
        (site.folder / "gate").unlink()


@contextmanager
def stopped(program):
    program.stop()
    try:
        yield
    finally:
        program.start()


def test_the_worker_is_killed_mid_job(site):
    with mid_job(site) as held:
        [worker] = site.pids("celery_worker small")
        os.kill(worker, signal.SIGKILL)
    assert_diagnosed(site, held)
    assert column(site, held, "attempts") == 2


def test_everything_is_killed(site):
    with mid_job(site) as held:
        queued = [site.submit(UNKNOWN) for _ in range(5)]
        site.kill()
    site.start()
    assert_diagnosed(site, held, *queued)


def test_the_web_server_is_killed(embedded):
    for pid in embedded.pids("gunicorn_web"):
        os.kill(pid, signal.SIGKILL)
    assert_diagnosed(embedded, embedded.submit(UNKNOWN))


def test_a_job_that_keeps_crashing_its_worker_fails_and_the_rest_go_on(site):
    poison, innocent = site.submit("FAULT:crash\n"), site.submit(UNKNOWN)
    document = site.outcome(poison)
    assert document["status"] == "failed"
    assert "each of 3 attempts" in document["error"]
    assert_diagnosed(site, innocent)


def test_a_task_delivered_twice_runs_once(site):
    with mid_job(site) as held:
        finished = total(site, "tally", "sum(jobs)")
        resend = f"from troubleshoot.incidents.broker import send; assert send({held!r}, 'small')"
        site.run("manage", "shell", "--no-imports", "-c", f"{resend}; {resend}")
    assert_diagnosed(site, held, site.submit(UNKNOWN))
    assert column(site, held, "attempts") == 1
    assert total(site, "tally", "sum(jobs)") == finished + 2


def test_a_paste_passes_a_large_log_whose_lease_is_kept(site):
    with mid_job(site, "waiting\n" * 2000 + HELD) as large:
        first_lease = column(site, large, "lease_ends")
        assert_diagnosed(site, site.submit(UNKNOWN))
        eventually(lambda: column(site, large, "lease_ends") > first_lease, "a renewal")
        assert column(site, large, "status") == "running"
    assert_diagnosed(site, large)


@contextmanager
def mid_upload(site, chunked=False):
    """Yield a client that has sent half of its log, some of which is in the database."""
    before = total(site, "chunk")
    framing = f"Content-Length: {2 * len(LONG)}\r\n\r\n"
    if chunked:
        framing = f"Transfer-Encoding: chunked\r\n\r\n{len(LONG):x}\r\n"
    with socket.create_connection(("127.0.0.1", site.port), timeout=60) as client:
        client.sendall(f"POST /api/v1/analyses HTTP/1.1\r\nHost: localhost\r\n{framing}".encode())
        client.sendall(LONG + b"\r\n")
        eventually(lambda: total(site, "chunk") > before, "part of it to be stored")
        yield client


@pytest.mark.parametrize("chunked", [False, True], ids=["sized", "chunked"])
def test_an_upload_cut_off_half_way_leaves_nothing(site, chunked):
    before = total(site, "analysis"), total(site, "chunk")
    with mid_upload(site, chunked) as client:
        client.shutdown(socket.SHUT_WR)
        reply = client.makefile("rb").read()
    assert reply.startswith(b"HTTP/1.1 400")
    assert b"cut off" in reply
    assert (total(site, "analysis"), total(site, "chunk")) == before


def test_a_stalled_upload_keeps_its_pieces_until_sigterm_removes_them(site):
    before = total(site, "storedfile"), total(site, "chunk")
    try:
        with mid_upload(site):
            first = total(site, "storedfile", "max(stored)")
            eventually(lambda: total(site, "storedfile", "max(stored)") > first, "a renewal", 20)
            site.process.terminate()
            eventually(lambda: total(site, "storedfile") == before[0], "the pieces to go", 20)
        assert site.process.wait() == 0
        assert (total(site, "storedfile"), total(site, "chunk")) == before
    finally:
        site.kill()
        site.start()


@contextmanager
def full_disk(site):
    """No file of the embedded site can be written. PostgreSQL reports what it would when full."""
    if site.env.get("DATABASE_URL"):
        site.sql(
            "CREATE FUNCTION no_space() RETURNS trigger LANGUAGE plpgsql"
            " AS 'BEGIN RAISE disk_full; END'"
        )
        for table in ("chunk", "result"):
            site.sql(
                f"CREATE TRIGGER no_space BEFORE INSERT ON troubleshoot_{table}"
                " EXECUTE FUNCTION no_space()"
            )
        yield
        site.sql("DROP FUNCTION no_space CASCADE")
        return
    if sys.platform != "linux":
        pytest.skip("needs prlimit")
    for pid in site.pids("troubleshoot.server"):
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    yield
    for pid in site.pids("troubleshoot.server"):
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)


def test_a_full_disk_refuses_new_logs_and_loses_no_old_one(site):
    with ExitStack() as disk:
        with mid_job(site) as held:
            before = total(site, "analysis")
            disk.enter_context(full_disk(site))
        response = site.post("/api/v1/analyses", data=UNKNOWN)
        lease = column(site, held, "lease_ends")
        assert site.get(f"/api/v1/analyses/{held}?wait=1").json()["status"] != "done"
    assert (response.status_code, lease is None) == (507, False)
    assert "disk is full" in response.json()["detail"]
    assert total(site, "analysis") == before
    assert_diagnosed(site, held, site.submit(UNKNOWN))


def test_redis_is_down_at_submission_and_comes_back_empty(shared):
    with stopped(shared.redis):
        accepted = shared.submit(UNKNOWN)
        health = shared.get("/healthz")
    assert (health.status_code, health.json()["broker"]) == (503, "down")
    assert_diagnosed(shared, accepted)
    eventually(lambda: shared.get("/healthz").ok, "health to return")


def test_redis_is_flushed(shared):
    with mid_job(shared) as held:
        queued = [shared.submit(f"HF_TOKEN={SECRET}\n{UNKNOWN}") for _ in range(5)]
        messages = shared.redis.client.lrange("firstfault:small", 0, -1)
        shared.redis.client.flushall()
    assert len(messages) >= 4
    assert not any(SECRET.encode() in message or b"sealed" in message for message in messages)
    assert_diagnosed(shared, held, *queued)


def test_postgresql_is_restarted(shared):
    with ExitStack() as outage:
        with mid_job(shared) as held:
            queued = shared.submit(UNKNOWN)
            outage.enter_context(stopped(shared.postgres))
        response = shared.post("/api/v1/analyses", data=UNKNOWN)
        health = shared.get("/healthz")
    assert (response.status_code, response.headers["Retry-After"]) == (503, "5")
    assert (health.status_code, health.json()["database"]) == (503, "down")
    eventually(lambda: shared.get("/healthz").ok, "health to return")
    assert_diagnosed(shared, held, queued)


def test_web_and_worker_apart_share_only_the_database_and_the_broker(tmp_path, postgres, redis):
    urls = {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.new_database()}
    with Server(tmp_path / "web", command="web", **SETTINGS, **urls) as web:
        accepted = web.submit(UNKNOWN)
        assert web.get("/healthz").json()["worker"] == "down"
        assert "no worker" in web.get(f"/analyses/{accepted}").text.lower()
        limit = {"FIRSTFAULT_JOB_SECONDS": 4}
        with Server(tmp_path / "worker", command="worker", **SETTINGS, **urls, **limit) as worker:
            assert_diagnosed(web, accepted)
            (worker.folder / "gate").touch()
            assert "FIRSTFAULT_JOB_SECONDS" in web.diagnose(HELD)["error"]
    assert not list(tmp_path.glob("*/data"))


def test_no_secret_or_log_text_reaches_the_disk_or_our_own_log(embedded):
    padding = "waiting\n" * 400_000  # Past the size at which Django would spool it to a file.
    upload = {"file": ("a.log", f"{padding}HF_TOKEN={SECRET}\n{UNKNOWN}")}
    assert_diagnosed(embedded, embedded.post("/api/v1/analyses", files=upload).json()["id"])
    for path in filter(Path.is_file, embedded.folder.rglob("*")):
        assert SECRET.encode() not in path.read_bytes(), path
    assert "sealed" not in embedded.output
