"""Without login, a real server answers only the account that started it."""

import os
import pwd
import socket
import subprocess

import pytest

from tests.support.programs import program
from tests.support.samples import UNKNOWN

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another account")
NOBODY = pwd.getpwnam("nobody")


def curl(*arguments, stranger=False, **options):
    """Return the status and the body."""
    if stranger:
        options |= {"user": NOBODY.pw_uid, "group": NOBODY.pw_gid, "extra_groups": []}
    command = [program("curl", "curl"), "-q", "-sg", "--noproxy", "*", "-w", "%{http_code}"]
    done = subprocess.run([*command, *arguments], capture_output=True, text=True, **options)
    return int(done.stdout[-3:]), done.stdout[:-3]


@needs_root
def test_another_account_can_read_and_change_nothing(server):
    analysis = f"/api/v1/analyses/{server.submit(UNKNOWN)}"
    for path in ("/", "/api/v1/analyses", analysis, f"{analysis}/log", "/metrics", "/users"):
        status, body = curl(server.url + path, stranger=True)
        assert status == 403, path
        assert f"uid {NOBODY.pw_uid}" in body
        assert "FIRSTFAULT_URL" in body
    assert curl("-X", "DELETE", server.url + analysis, stranger=True)[0] == 403
    assert curl("-d", "a log", f"{server.url}/api/v1/analyses", stranger=True)[0] == 403
    assert curl(f"{server.url}{analysis}/log") == (200, UNKNOWN)


@needs_root
def test_a_chat_platforms_account_reaches_the_view_that_checks_its_secret(server):
    callback = ("-d", "token=wrong", f"{server.url}/chat/mattermost")
    assert curl(*callback, stranger=True) == curl(*callback)


def test_the_owners_curl_needs_no_token(server):
    address = f"{server.url}/api/v1/analyses?wait=30"
    assert curl("--data-binary", "@-", address, input=UNKNOWN)[0] == 201


def test_a_client_that_closes_its_sending_side_is_answered(server):
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(b"GET /api/v1/analyses HTTP/1.0\r\nHost: localhost\r\n\r\n")
        connection.shutdown(socket.SHUT_WR)
        assert b" 200 " in connection.makefile("rb").readline()


def test_a_web_server_that_hides_its_socket_serves_nobody(client):
    response = client.get("/", SERVER_SOFTWARE="WSGIServer/0.2")
    assert (response.status_code, "cannot be identified" in response.text) == (403, True)


def test_with_login_the_account_does_not_matter(client, sign_in):
    sign_in("viewer")
    assert client.get("/", SERVER_SOFTWARE="WSGIServer/0.2").status_code == 200


def test_no_other_account_can_open_the_data_folder(server):
    assert (server.folder / "data").stat().st_mode & 0o077 == 0
    databases = [*(server.folder / "data").glob("*.sqlite3"), *server.folder.glob("data/*-wal")]
    assert [file.stat().st_mode & 0o077 for file in databases] == [0, 0]
