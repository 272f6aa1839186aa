"""The options in REDIS_URL, under redis-py's names. kombu would take them for its own arguments."""

import os
import ssl
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qsl, urlsplit

_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def _seconds(value: str) -> float:
    if not 0 < float(value) <= 86_400:
        raise ValueError
    return float(value)


def _readable(path: str) -> str:
    if not os.access(path, os.R_OK):
        raise ValueError
    return path


def _verify_mode(value: str) -> ssl.VerifyMode:
    return ssl.VerifyMode["CERT_" + value.upper().removeprefix("CERT_")]


Kind = tuple[Callable[[str], Any], str]
_SECONDS: Kind = (_seconds, "a number of seconds above 0")
_FLAG: Kind = (lambda value: _FLAGS[value.lower()], "true or false")
_PATH: Kind = (_readable, "a path that can be read")
_TEXT: Kind = (str, "text")

_OPTIONS: dict[str, Kind] = {
    "socket_timeout": _SECONDS,
    "socket_connect_timeout": _SECONDS,
    "socket_keepalive": _FLAG,
    "retry_on_timeout": _FLAG,
    "health_check_interval": (int, "a whole number of seconds"),
    "client_name": _TEXT,
    "ssl_cert_reqs": (_verify_mode, "required, optional or none"),
    "ssl_check_hostname": _FLAG,
    "ssl_ca_certs": _PATH,
    "ssl_ca_path": _PATH,
    "ssl_ca_data": _TEXT,
    "ssl_certfile": _PATH,
    "ssl_keyfile": _PATH,
    "ssl_password": _TEXT,
    "ssl_ciphers": _TEXT,
}


def read(url: str) -> dict[str, Any]:
    """Raises ValueError, which names the option and never quotes its value."""
    parts = urlsplit(url)
    options = {}
    for name, value in parse_qsl(parts.query, keep_blank_values=True):
        if name not in _OPTIONS:
            raise ValueError(f"has the unknown option {name!r}. It takes {', '.join(_OPTIONS)}")
        if name.startswith("ssl_") and parts.scheme != "rediss":
            raise ValueError(f"has the option {name}, so it must start with rediss://")
        convert, expected = _OPTIONS[name]
        try:
            options[name] = convert(value)
        except (KeyError, ValueError):
            raise ValueError(f"has the option {name}, which must be {expected}") from None
    if "ssl_keyfile" in options and "ssl_certfile" not in options:
        raise ValueError("has the option ssl_keyfile, which needs ssl_certfile")
    return options
