"""Refused uploads and stalled clients, directly and behind the nginx block of the manual."""

import http.client
import json
import re
import resource
import socket
from contextlib import ExitStack, closing, suppress
from itertools import repeat
from pathlib import Path

import pytest

from tests.support.programs import eventually, nginx
from tests.support.server import Server
from troubleshoot.server import clients

MANUAL = Path(__file__).parents[3] / "docs/services.md"
THREADS = 4
PIECE = b"all is well\n" * 10_000
UPLOAD = "/api/v1/analyses"


@pytest.fixture(scope="module")
def site(tmp_path_factory, postgres):
    settings = {
        "DATABASE_URL": postgres.new_database(),
        "FIRSTFAULT_DATABASE_CONNECTIONS": 2,
        "FIRSTFAULT_WEB_PROCESSES": 1,
        "FIRSTFAULT_WEB_THREADS": THREADS,
        "FIRSTFAULT_MAX_LOG_BYTES": 30 << 20,
    }
    block = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(), re.S)[1]
    with (
        Server(tmp_path_factory.mktemp("slow"), command="web", login=True, **settings) as site,
        nginx(block.replace("http://127.0.0.1:8000", site.url)) as site.proxy_port,
    ):
        make = (
            "from troubleshoot.access.tokens import create\n"
            "for scopes in ('read', 'read,analyse', 'analyse'):\n"
            "    print(create(scopes, scopes.split(','), 1, None)[1])"
        )
        made = site.run("manage", "shell", "--no-imports", "-c", make).stdout.split()
        site.tokens = dict(zip(("reader", "good", "spent", "bad"), [*made, "wrong"], strict=True))
        yield site


@pytest.fixture(params=["direct", "nginx"])
def port(request, site):
    return site.port if request.param == "direct" else site.proxy_port


def ask(port, path, token="", body=None, **headers):
    """Send the whole request before reading, as most clients do. Return the status and body."""
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=20)) as client:
        headers["Authorization"] = f"Bearer {token}"
        client.request("POST" if body else "GET", path, body, headers)
        response = client.getresponse()
        return response.status, response.read()


def start_of(path, token="", kind="text/plain", length=1_000_000, more=""):
    return (
        f"POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
        f"Content-Type: {kind}\r\nContent-Length: {length}\r\n{more}\r\n"
    )


@pytest.fixture
def stall():
    """`stall(port, text)` sends the text and keeps the connection open until the test ends."""
    with ExitStack() as stack:

        def connect(port, text):
            client = stack.enter_context(socket.create_connection(("127.0.0.1", port), 20))
            client.sendall(text.encode())
            return client

        yield connect


def answer_to(client):
    with http.client.HTTPResponse(client) as response:
        response.begin()
        return response.status, json.loads(response.read())


def assert_serves(site, port):
    assert json.loads(ask(port, "/healthz")[1])["database"] == "ok"
    assert ask(port, "/login")[0] == 200
    assert ask(port, UPLOAD, site.tokens["good"], PIECE)[0] == 202


@pytest.mark.parametrize(
    ("token", "pieces", "status"),
    [("bad", 200, 401), ("reader", 200, 403), ("good", 300, 413), ("spent", 200, 429)],
)
def test_a_large_upload_gets_its_refusal_every_time(site, port, token, pieces, status):
    if status == 429:
        site.sql("DELETE FROM troubleshoot_counter")
        ask(port, UPLOAD, site.tokens[token])
        site.sql("UPDATE troubleshoot_counter SET hits = 1000000, ends = ends + 1000")
    length = {"Content-Length": pieces * len(PIECE)}
    for headers in [length] * 8 + ([] if status == 413 else [{}] * 2):  # Without it, in chunks.
        got, body = ask(port, UPLOAD, site.tokens[token], repeat(PIECE, pieces), **headers)
        assert (got, body[:1]) == (status, b"{")


CSRF = f"Cookie: firstfault_csrf={'a' * 32}\r\n"
STALLS = {
    "silent": "",
    "in the headers": "POST /api/v1/analyses HTTP/1.1\r\nHost: local",
    "refused": start_of(UPLOAD, "wrong") + "some",
    "answered": "GET /login HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n",
    "signing in": start_of("/login", kind="application/x-www-form-urlencoded", more=CSRF) + "a=",
    "in a log": start_of(UPLOAD, "TOKEN") + "some",
    "in JSON": start_of("/api/v1/checks", "TOKEN", "application/json") + "[",
}


@pytest.mark.parametrize("kind", STALLS)
def test_stalled_clients_do_not_starve_the_rest(site, port, stall, kind):
    for _ in range(140):
        stall(port, STALLS[kind].replace("TOKEN", site.tokens["good"]))
    assert_serves(site, port)
    assert 'File "' not in site.output  # No traceback.


def test_more_stalled_clients_than_gunicorn_takes_connections(site, stall):
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if most < 2000:
        pytest.skip("needs 2,000 open files")
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    for _ in range(1500):
        stall(site.port, STALLS["in the headers"])
    assert_serves(site, site.port)


def test_stalled_downloads_do_not_starve_the_rest(site, stall):
    token = site.tokens["good"]
    log = f"{UPLOAD}/{json.loads(ask(site.port, UPLOAD, token, PIECE * 100)[1])['id']}/log"
    request = f"GET {log} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n\r\n"
    readers = [stall(site.port, request) for _ in range(THREADS + 1)]
    assert_serves(site, site.port)
    with http.client.HTTPResponse(readers[0]) as response:
        response.begin()
        assert response.read() == PIECE * 100


def test_paused_uploads_can_go_on(site, port, stall):
    text = start_of(UPLOAD, site.tokens["good"], length=10) + "some "
    paused = [stall(port, text) for _ in range(2 * THREADS)]
    assert_serves(site, port)
    for client in paused:
        client.sendall(b"more\n")
    assert {answer_to(client)[0] for client in paused} == {202}


def test_a_silent_client_is_given_up(monkeypatch):
    monkeypatch.setattr(clients, "_DRAIN_SILENCE_SECONDS", 0.01)
    ours, theirs = socket.socketpair()
    with theirs, clients.ClientSocket(fileno=ours.detach()) as client, clients._turns:
        client.settimeout(0.01)
        with pytest.raises(ConnectionResetError):
            client.recv(1)
        with pytest.raises(ConnectionResetError):
            client.sendall(PIECE * 100)
        client.drain()
        assert client.recv(1) == b""  # So gunicorn closes it without waiting.


def test_the_longest_silent_upload_makes_room_and_is_told(site, port, stall):
    text = start_of(UPLOAD, site.tokens["good"]) + "some"
    oldest = stall(port, text)

    def answered():
        stall(port, text)
        with suppress(BlockingIOError):
            return oldest.recv(1, socket.MSG_PEEK)

    oldest.setblocking(False)
    eventually(answered, "the oldest to be answered", seconds=20)
    oldest.settimeout(20)
    status, problem = answer_to(oldest)
    assert (status, "Send it again" in problem["detail"]) == (400, True)


@pytest.mark.parametrize(
    ("path", "kind", "part"),
    [
        ("/login", "application/x-www-form-urlencoded", f"csrfmiddlewaretoken={'a' * 32}&a=b"),
        ("/login", "multipart/form-data; boundary=a", "--a"),
        ("/api/v1/checks", "application/json", '{"text": "ls"}'),
    ],
    ids=["form", "multipart", "json"],
)
def test_a_body_that_is_cut_off_is_not_taken_for_whole(site, stall, path, kind, part):
    client = stall(site.port, start_of(path, site.tokens["good"], kind, more=CSRF) + part)
    client.shutdown(socket.SHUT_WR)
    status, problem = answer_to(client)
    assert (status, "cut off" in problem["detail"]) == (400, True)


def test_a_stranger_can_send_only_a_small_body(site, port):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    for body in (PIECE * 10, repeat(PIECE, 10)):
        status, problem = ask(port, "/login", body=body, **form)
        assert (status, b"1 MiB" in problem) == (413, True)
