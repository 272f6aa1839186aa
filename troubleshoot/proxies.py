"""When a request must not use the proxy that the environment names."""

import ipaddress
import socket
from urllib.parse import urlsplit

from requests.utils import get_environ_proxies, select_proxy

# As the `proxies` of a request, this overrides the environment.
NO_PROXIES = {"http": "", "https": ""}


def must_avoid_proxy(url: str, has_secret: bool) -> bool:
    """A proxy can read a secret sent over http, and its loopback address is not this machine's."""
    if not select_proxy(url, get_environ_proxies(url)):
        return False
    parts = urlsplit(url)
    return (has_secret and parts.scheme == "http") or _is_loopback(parts.hostname or "")


def _is_loopback(host: str) -> bool:
    if host.rstrip(".").rpartition(".")[2] == "localhost":
        return True
    try:
        found = socket.getaddrinfo(host, None)
    except (OSError, UnicodeError):  # Often only the proxy can look a name up.
        return False
    addresses = (ipaddress.ip_address(str(each[4][0]).removeprefix("::ffff:")) for each in found)
    return any(address.is_loopback or address.is_unspecified for address in addresses)
