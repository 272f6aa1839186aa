"""Both ways of asking the kernel, on real connections."""

import os
import socket
import struct
from contextlib import ExitStack

import pytest

from troubleshoot.access import sockets
from troubleshoot.cli import main

ME = os.geteuid()
# What the server listens on, and what the client connects to.
ADDRESSES = [
    ("127.0.0.1", "127.0.0.1"),
    ("127.0.0.2", "127.0.0.2"),
    ("::1", "::1"),
    ("127.0.0.1", "::ffff:127.0.0.1"),
    ("::ffff:127.0.0.1", "127.0.0.1"),
]


@pytest.fixture(autouse=True)
def fresh_choice():
    sockets._working_lookup.cache_clear()
    yield
    sockets._working_lookup.cache_clear()


@pytest.fixture
def no_sock_diag(monkeypatch):
    monkeypatch.setattr(sockets, "_NETLINK_SOCK_DIAG", 31)  # No kernel has this protocol.


@pytest.fixture
def no_proc(monkeypatch, tmp_path):
    monkeypatch.setattr(sockets, "_PROC", tmp_path)


@pytest.fixture(params=["no_proc", "no_sock_diag"])
def connect(request):
    """`connect()` returns the two ends of a connection, on a system that has one way only."""
    request.getfixturevalue(request.param)

    def new(host):
        return stack.enter_context(
            socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
        )

    def pair(listen="127.0.0.1", to="127.0.0.1", uid=ME, device=b""):
        try:
            listener = new(listen)
            listener.bind((listen, 0))
            os.seteuid(uid)
            client = new(to)
        except OSError as error:
            pytest.skip(f"needs IPv6, or root to act as another account: {error}")
        finally:
            os.seteuid(ME)
        listener.listen()
        if device:
            client.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, device)
        client.connect((to, listener.getsockname()[1]))
        return client, stack.enter_context(listener.accept()[0])

    with ExitStack() as stack:
        yield pair


@pytest.mark.parametrize("uid", [ME, 54321])
@pytest.mark.parametrize(("listen", "to"), ADDRESSES)
def test_the_clients_account_is_found(connect, listen, to, uid):
    assert sockets.owner(connect(listen, to, uid)[1]) == uid


def test_a_client_that_is_bound_to_the_loopback_interface(connect):
    assert sockets.owner(connect(device=b"lo")[1]) == ME


def test_a_half_closed_socket_keeps_its_owner_and_a_closed_one_is_not_roots(connect):
    client, accepted = connect()
    client.shutdown(socket.SHUT_WR)
    assert accepted.recv(1) == b""
    assert sockets.owner(accepted) == ME
    client.close()
    assert sockets.owner(accepted) is None


def test_a_connection_that_was_reset_has_no_owner(connect):
    client, accepted = connect()
    client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    client.close()
    assert sockets.owner(accepted) is None


def test_a_listener_on_the_clients_port_is_not_taken_for_the_client(connect):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        ends = sockets._end(*listener.getsockname()), sockets._end(*connect()[1].getsockname())
        assert sockets._working_lookup()(*ends) is None


@pytest.mark.parametrize(("uid_map", "apart"), [(f"{ME} 1000 1", False), ("0 0 4294967295", True)])
def test_the_uid_that_a_namespace_shows_for_outsiders(no_proc, tmp_path, uid_map, apart):
    for name, text in {"sys/kernel/overflowuid": str(ME), "self/uid_map": uid_map}.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    assert sockets.can_tell_accounts_apart() == apart


def test_with_neither_way_it_does_not_start_without_login(
    no_proc, no_sock_diag, capsys, monkeypatch
):
    monkeypatch.setattr("troubleshoot.server.startup.set_up", lambda data_dir: None)
    assert main(["serve", "--port", "0"]) == 2
    assert "set FIRSTFAULT_URL" in capsys.readouterr().err
