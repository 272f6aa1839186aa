"""Which account holds the other end of a loopback connection, according to Linux.

sock_diag(7) looks one socket up. Where a sandbox lacks it, /proc/net/tcp lists them all.
"""

import os
import socket
import struct
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path
from typing import NamedTuple


class End(NamedTuple):
    """One end of a connection. An IPv4 address inside an IPv6 one is held as IPv4."""

    host: IPv4Address | IPv6Address
    port: int


class Holder(NamedTuple):
    uid: int
    inode: int


Lookup = Callable[[End, End], Holder | None]

# The names and layouts of linux/netlink.h, sock_diag.h and inet_diag.h.
_NETLINK_SOCK_DIAG = 4
_SOCK_DIAG_BY_FAMILY = 20
_NLM_F_REQUEST = 1
_HEADER = struct.Struct("=IHH8x")  # length, type, flags
_ENDS = struct.Struct("!HH16s16s")  # the socket's port, its peer's port, and their addresses
_REQUEST = struct.Struct("=BB2xI36sIQ")  # family, protocol, states, ends, interface, cookie
_REPLY = struct.Struct("=4x2x2s56xII")  # the peer's port, uid, inode
_ALL_STATES = 2**32 - 1
_NO_COOKIE = 2**64 - 1
# With this interface, a socket that is bound to it is found too, as from `curl --interface lo`.
_LOOPBACK_INTERFACE = 1

_PROC = Path("/proc")


def owner(connection: socket.socket) -> int | None:
    """Return the uid of the client of an accepted connection, or None if it cannot be known."""
    lookup = _working_lookup()
    return _owner(connection, lookup) if lookup else None


def can_tell_accounts_apart() -> bool:
    return _working_lookup() is not None


def _owner(connection: socket.socket, lookup: Lookup) -> int | None:
    try:
        holder = lookup(_end(*connection.getpeername()[:2]), _end(*connection.getsockname()[:2]))
        # This fails after a reset, when a new connection may have taken the same ports.
        connection.getpeername()
    except OSError:
        return None
    # A socket that its process has closed has no inode, and is listed as root's.
    return holder.uid if holder and holder.inode else None


def _end(host: str, port: int) -> End:
    address = ip_address(host)
    return End(getattr(address, "ipv4_mapped", None) or address, port)


@cache
def _working_lookup() -> Lookup | None:
    """Try each way on a connection of our own. sock_diag's errors do not say that it is absent."""
    if sys.platform != "linux" or _shares_uid_with_strangers():
        return None
    with (
        suppress(OSError),
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(listener.getsockname()) as client,
    ):
        ends = _end(*client.getsockname()), _end(*client.getpeername())
        for lookup in (_ask_sock_diag, _search_proc):
            with suppress(OSError):
                holder = lookup(*ends)
                if holder and holder.inode and holder.uid == os.geteuid():
                    return lookup
    return None


def _shares_uid_with_strangers() -> bool:
    """In a user namespace, every account from outside is shown with one uid, usually nobody's."""
    with suppress(OSError):
        if os.geteuid() == int((_PROC / "sys/kernel/overflowuid").read_text()):
            return (_PROC / "self/uid_map").read_text().split() != ["0", "0", str(2**32 - 1)]
    return False


def _ask_sock_diag(client: End, server: End) -> Holder | None:
    family = socket.AF_INET if client.host.version == 4 else socket.AF_INET6
    ends = _ENDS.pack(client.port, server.port, client.host.packed, server.host.packed)
    request = _REQUEST.pack(
        family, socket.IPPROTO_TCP, _ALL_STATES, ends, _LOOPBACK_INTERFACE, _NO_COOKIE
    )
    header = _HEADER.pack(_HEADER.size + len(request), _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel:
        kernel.send(header + request)
        reply = kernel.recv(8192, socket.MSG_DONTWAIT)  # The kernel answers during the send.
    if _HEADER.unpack_from(reply)[1] != _SOCK_DIAG_BY_FAMILY:
        return None
    peer_port, uid, inode = _REPLY.unpack_from(reply, _HEADER.size)
    # If the connection is gone, the kernel answers with any socket that listens on that port.
    return Holder(uid, inode) if int.from_bytes(peer_port) == server.port else None


def _search_proc(client: End, server: End) -> Holder | None:
    # An IPv6 socket can connect to an IPv4 address, and is then in the second table.
    for table, size in (("tcp", 4), ("tcp6", 16)):
        if len(client.host.packed) > size:
            continue
        ends = f" {_as_listed(client, size)} {_as_listed(server, size)} "
        with (_PROC / "net" / table).open() as rows:
            #  3: 0100007F:D2F0 0100007F:1F40 01 00000000:00000000 00:00000000 00000000 1000 0 4711
            for columns in (row.split() for row in rows if ends in row):
                return Holder(uid=int(columns[7]), inode=int(columns[9]))
    return None


def _as_listed(end: End, size: int) -> str:
    packed = end.host.packed
    if len(packed) < size:
        packed = IPv6Address(f"::ffff:{end.host}").packed
    words = "".join(f"{word:08X}" for [word] in struct.iter_unpack("=I", packed))
    return f"{words}:{end.port:04X}"
