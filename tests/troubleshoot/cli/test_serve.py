import gzip
import os
import re
import resource
import signal
import sys
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from pathlib import Path

import pytest

from tests.support.programs import eventually, free_port
from tests.support.samples import CAUSE_LINE, ENTRY, SLUG, UNKNOWN
from tests.support.server import Server


def test_a_piped_log_is_diagnosed_in_one_call(server):
    pipe = (line.encode() for line in UNKNOWN.splitlines(keepends=True))
    response = server.post("/api/v1/analyses?wait=30", data=pipe)
    assert response.request.headers["Transfer-Encoding"] == "chunked"
    assert response.status_code == 201
    assert response.json()["diagnosis"]["findings"][0]["evidence"]["line"] == CAUSE_LINE
    assert server.get("/healthz").json()["status"] == "ok"
    assert server.get("/api/v1/runbooks").json()["count"] > 10


def test_ctrl_c_stops_everything_and_an_edit_needs_no_restart(tmp_path):
    with Server(tmp_path, "--data-dir", "elsewhere") as site:
        assert site.diagnose(UNKNOWN)["diagnosis"]["verdict"] == "unknown_cause"
        site.post("/api/v1/entries", json={"slug": SLUG, "text": ENTRY})
        assert site.diagnose(UNKNOWN)["diagnosis"]["verdict"] == "known_cause"
        os.killpg(site.process.pid, signal.SIGINT)
        assert site.process.wait(60) == 0
        eventually(lambda: not site.pids(), "the children to end")
    assert site.output == f"Firstfault is at {site.url}\n"
    assert (tmp_path / "elsewhere/firstfault.sqlite3").stat().st_mode & 0o077 == 0


def test_a_database_that_was_copied_in_becomes_private(tmp_path):
    site = Server(tmp_path)
    database = tmp_path / "data/firstfault.sqlite3"
    database.parent.mkdir()
    database.touch()
    database.chmod(0o644)
    site.run("manage", "check")
    assert database.stat().st_mode & 0o077 == 0


def test_killing_the_supervisor_leaves_no_orphan(tmp_path):
    with Server(tmp_path) as site:
        assert len(site.pids()) > 3
        site.process.kill()
        eventually(lambda: not site.pids(), "the children to end")


@pytest.mark.parametrize(
    ("arguments", "settings", "words"),
    [
        (["--host", "0.0.0.0"], {}, "Set FIRSTFAULT_URL"),
        ([], {"FIRSTFAULT_MAX_FILES": "lots"}, "FIRSTFAULT_MAX_FILES"),
        (["--data-dir", __file__], {}, "FIRSTFAULT_DATA_DIR"),
        ([], {"DATABASE_URL": "postgresql://127.0.0.1:{closed}/none"}, "DATABASE_URL"),
        ([], {"DATABASE_URL": "sqlite:///no/such/folder/db"}, "DATABASE_URL"),
    ],
    ids=["open to all", "bad setting", "bad folder", "no database", "bad file"],
)
def test_it_refuses_to_start_and_says_why(tmp_path, arguments, settings, words):
    site = Server(tmp_path, **{k: v.format(closed=free_port()) for k, v in settings.items()})
    done = site.run(*site.arguments, *arguments, check=False, timeout=120)
    assert (done.returncode, words in done.stderr) == (2, True), done.stderr
    assert "Traceback" not in done.stderr


def test_a_port_in_use(server):
    done = server.run(*server.arguments, check=False, timeout=120)
    assert (done.returncode, "--port" in done.stderr) == (2, True)


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    """One small web process, and no worker."""
    settings = {"FIRSTFAULT_WEB_PROCESSES": 1, "FIRSTFAULT_WEB_THREADS": 4}
    folder = tmp_path_factory.mktemp("web")
    with Server(folder, command="web", FIRSTFAULT_MAX_LOG_BYTES=200 << 20, **settings) as site:
        yield site


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"Content-Encoding": "gzip"},
        {"Content-Encoding": "gzip", "Content-Type": "application/json"},
    ],
    ids=["file", "encoding", "json"],
)
def test_a_bomb_is_refused_under_a_memory_cap(web, headers):
    web.submit(UNKNOWN)
    for pid in web.pids("gunicorn_web"):
        held = int(re.search(r"VmData:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) << 10
        resource.prlimit(pid, resource.RLIMIT_DATA, (held + (120 << 20), resource.RLIM_INFINITY))
    four_gibibytes = gzip.compress(b"all is well\n" * ((16 << 20) // 12)) * 256
    response = web.post("/api/v1/analyses", data=four_gibibytes, headers=headers)
    assert response.status_code == 413, response.text
    assert web.sql("SELECT count(*) FROM troubleshoot_storedfile WHERE size > 1000") == [(0,)]


def test_waiting_requests_leave_a_thread_for_the_rest(web):
    path = f"/api/v1/analyses/{web.submit(UNKNOWN)}"
    with ThreadPoolExecutor(8) as pool:
        waiting = {pool.submit(web.get, f"{path}?wait=30") for _ in range(8)}
        while len(waiting) > 3:
            waiting = wait(waiting, return_when=FIRST_COMPLETED).not_done
        assert web.get("/").ok
        assert [request.done() for request in waiting] == [False] * 3
        web.request("DELETE", path)
