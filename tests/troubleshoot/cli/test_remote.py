import gzip
import io
import json
import shutil
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support.chat import Platform
from tests.support.samples import ENTRY, HEALTHY, SECRET, SLUG, UNKNOWN
from tests.support.server import Server
from troubleshoot.cli import main

ANALYSES = "/api/v1/analyses"


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    folder = tmp_path_factory.mktemp("team")
    limits = {"FIRSTFAULT_MAX_LOG_BYTES": 4 << 20, "FIRSTFAULT_WEB_PROCESSES": 1}
    with Server(folder, login=True, **limits) as site:
        site.kb = folder / "kb"
        site.kb.mkdir()
        (site.kb / f"{SLUG}.md").write_text(ENTRY)
        site.run("kb", "import", site.kb)
        site.token = site.run("token", "create", "cli").stdout.strip()
        yield site


@pytest.fixture
def cli(team, monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FIRSTFAULT_TOKEN", team.token)
    (tmp_path / "logs").mkdir()
    (tmp_path / 'logs/é "a";\\b.log').write_text(f"{UNKNOWN}HF_TOKEN={SECRET}\n")
    (tmp_path / "logs/ok.log").write_text(HEALTHY * 30_000)

    def run(*arguments):
        return main(["diagnose", *map(str, arguments)]), *capsys.readouterr()

    return run


class _Recording(BaseHTTPRequestHandler):
    def do_POST(self):
        body = b""
        while self.command == "POST" and (size := int(self.rfile.readline(), 16)):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.read(2 * (self.command == "POST"))
        self.server.heard += f"{self.requestline}\n{self.headers}".encode() + gzip.decompress(body)
        self.send_error(400)

    do_CONNECT = do_POST

    def log_message(self, *arguments):
        pass


@pytest.fixture
def recorder():
    """Stands for a server or a proxy. It refuses each request, and keeps it in `heard`."""
    with HTTPServer(("127.0.0.1", 0), _Recording) as server:
        server.heard, server.url = b"", f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def proxy(recorder, monkeypatch):
    """The environment names a proxy, and only loopback names can be looked up."""

    def look_up(host, *arguments):
        if host not in ("127.0.0.1", "localhost", "this-machine.test"):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return real("127.0.0.1", *arguments)

    real = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    for name in ("http_proxy", "https_proxy", "all_proxy"):
        monkeypatch.setenv(name, recorder.url)
    return recorder


def test_the_output_is_the_offline_one_with_a_link(cli, team):
    status, offline, _ = cli("--kb", team.kb, "logs")
    remote = cli("--server", f"{team.url}/", "logs")
    report, _, link = remote[1].partition("\nFull result: ")
    assert (remote[0], report) == (status, offline)
    assert "The quota ledger is sealed" in report
    assert link.startswith(f"{team.url}/analyses/")


def test_each_file_gets_a_json_line_in_order(cli, team, tmp_path):
    (tmp_path / "empty.log").touch()
    names = ["logs/ok.log", "missing.log", "empty.log", "logs"]
    runs = [
        cli(*how, "--json", "--each", *names) for how in (["--kb", team.kb], ["--server", team.url])
    ]
    offline, remote = ([json.loads(line) for line in out.splitlines()] for _, out, _ in runs)
    assert [bool(line.pop("url", "")) for line in remote] == [True, False, False, True]
    for line in (*offline, *remote):
        line.pop("kb_revision", None)
    assert remote == offline
    assert [status for status, _, _ in runs] == [2, 2]


def test_an_untidy_folder_is_diagnosed_as_it_is_offline(cli, team, tmp_path):
    logs = tmp_path / "logs"
    (logs / "ok.log").unlink()
    (logs / ".env").write_text("PLAIN=1\n")
    (logs / "core").write_bytes(b"\x7fELF\x02\x01")
    (logs / "wide.log").write_text(f"token={SECRET}\r\n\r\n{UNKNOWN}", "utf-16")
    (logs / f"{SECRET}.log.gz").write_bytes(gzip.compress(UNKNOWN.encode()))
    (logs / "empty.log").touch()
    shutil.make_archive("bundle", "gztar", ".", "logs")
    offline, remote = (
        json.loads(cli(*how, "--json", "logs", "bundle.tar.gz")[1])
        for how in (["--kb", team.kb], ["--server", team.url])
    )
    assert remote | {"url": "", "kb_revision": ""} == offline | {"url": "", "kb_revision": ""}
    assert (len(remote["notes"]), remote["input"]["redactions"]) == (3, 4)


def test_only_redacted_logs_leave_the_machine(cli, recorder, tmp_path):
    (tmp_path / "logs/.bash_history").write_text("ssh payroll-host\n")
    (tmp_path / f"logs/{SECRET}.log").write_text(f"HF_TOKEN={SECRET}\n", "utf-16")
    shutil.make_archive("bundle", "zip", "logs")
    cli("--server", recorder.url, "logs", "bundle.zip")
    assert recorder.heard.count(b"HF_TOKEN=[REDACTED]") == 4
    private = (SECRET, "payroll-host", ".bash_history")
    assert [each for each in private if each.encode() in recorder.heard] == []


def test_the_servers_limits_count_and_not_this_machines(cli, team, monkeypatch):
    monkeypatch.setenv("FIRSTFAULT_MAX_LOG_BYTES", "10")
    assert cli("--server", team.url, "logs")[0] == 1


@pytest.mark.parametrize("scheme", ["http", "https"])
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "this-machine.test"])
def test_a_loopback_address_is_reached_without_the_proxy(cli, proxy, monkeypatch, scheme, host):
    monkeypatch.delenv("FIRSTFAULT_TOKEN")
    with Platform() as server:
        server.script[ANALYSES] = [None]
        cli("--server", server.url.replace("http://127.0.0.1", f"{scheme}://{host}"), "logs")
    assert (proxy.heard, server.requests) == (b"", [ANALYSES] * (scheme == "http"))


def test_a_proxy_never_sees_the_token(cli, team, proxy, monkeypatch):
    status, _, error = cli("--server", "http://firstfault.test", "logs")
    assert (status, proxy.heard, "proxy is not used" in error) == (2, b"", True)
    cli("--server", "https://firstfault.test", "logs")
    assert proxy.heard.startswith(b"CONNECT firstfault.test:443")
    monkeypatch.delenv("FIRSTFAULT_TOKEN")
    cli("--server", "http://firstfault.test", "logs")
    assert b"POST http://firstfault.test/" in proxy.heard
    assert team.token.encode() not in proxy.heard


def test_a_healthy_log_on_stdin(cli, team, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(HEALTHY.encode())))
    status, out, _ = cli("--server", team.url, "--json", "-")
    assert (status, json.loads(out)["input"]["files"][0]["name"]) == (0, "stdin")


def test_an_unreadable_file_leaves_no_half_incident(cli, team):
    count = "SELECT count(*) FROM troubleshoot_analysis"
    before = team.sql(count)
    status, _, error = cli("--server", team.url, "logs", "missing.log")
    assert (status, team.sql(count)) == (2, before)
    assert "Cannot read missing.log" in error


def test_refusals_name_their_cause(cli, team, monkeypatch, tmp_path):
    def refusal(url=team.url, name="large.log"):
        status, out, error = cli("--server", url, name)
        assert (status, out) == (2, "")
        return error

    (tmp_path / "large.log").write_text("".join(f"{n**3:x}\n" for n in range(1_500_000)))
    assert "FIRSTFAULT_MAX_LOG_BYTES" in refusal()
    assert "--server takes an address" in refusal("firstfault")
    assert "--server takes an address" in refusal("")
    monkeypatch.setenv("FIRSTFAULT_TOKEN", "wrong")
    assert "check FIRSTFAULT_TOKEN" in refusal()
    monkeypatch.delenv("FIRSTFAULT_TOKEN")
    assert "set FIRSTFAULT_TOKEN" in refusal()


def test_a_slow_analysis_is_polled_through_an_outage(cli, team, monkeypatch):
    done = {"id": "1", "url": "link", "status": "done"}
    done["diagnosis"] = json.loads(cli("--json", "logs")[1])
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    with Platform() as server:
        server.script[ANALYSES] = [(202, {}, done | {"status": "queued"})]
        server.script[f"{ANALYSES}/1"] = [(429, {"Retry-After": "7"}, b""), None, (200, {}, done)]
        status, out, error = cli("--server", server.url, "--json", "logs")
    assert (status, json.loads(out)["url"], waits) == (1, "link", [0.5, 7, 5])
    assert "will be at link" in error


def test_odd_answers_are_explained_and_redirects_not_followed(cli):
    with Platform() as server, Platform() as elsewhere:
        failed = {"id": "1", "url": "link", "status": "failed", "error": "Out of\x1b time."}
        for answer, words in [
            ((307, {"Location": elsewhere.url}, b""), f"redirects to {elsewhere.url}"),
            ((200, {}, b"<html>"), "not as Firstfault does"),
            ((201, {}, failed), r"Out of\x1b time."),
            (None, "Cannot reach"),
        ]:
            server.script[ANALYSES] = [answer]
            status, _, error = cli("--server", server.url, "logs/ok.log")
            assert (status, words in error) == (2, True), error
        assert elsewhere.requests == []


def test_an_offline_run_does_not_import_the_client():
    program = "import sys, troubleshoot.cli.diagnose; sys.exit('requests' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
