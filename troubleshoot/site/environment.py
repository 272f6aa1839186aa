"""Readers for settings. Each refuses a bad value by name, and accepts `NAME_FILE` for `NAME`."""

import os
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import SplitResult, urlsplit

from django.core.exceptions import ImproperlyConfigured
from environ import Env

from troubleshoot.site import redis_options, sqlite


def refuse(name: str, reason: str) -> NoReturn:
    raise ImproperlyConfigured(f"{name} {reason}")


def text(name: str, default: str = "") -> str:
    """Read a setting. An empty one counts as unset, as Compose and Helm leave them."""
    value = os.environ.get(name, "").strip()
    path = os.environ.get(f"{name}_FILE", "").strip()
    if not path:
        return value or default
    if value:
        refuse(name, f"and {name}_FILE are both set: keep one")
    try:
        return Path(path).read_text(encoding="utf-8").strip() or default
    except (OSError, UnicodeDecodeError) as error:
        refuse(f"{name}_FILE", f"cannot be read: {error}")


def words(name: str) -> list[str]:
    """Read a comma-separated list."""
    return [word.strip() for word in text(name).split(",") if word.strip()]


def integer(name: str, default: int, low: int = 0, high: int = 2**40) -> int:
    value = text(name, str(default))
    if not (value.isascii() and value.isdigit() and low <= int(value) <= high):
        refuse(name, f"must be a whole number from {low} to {high}, not {value!r}")
    return int(value)


def seconds(name: str, default: float) -> float:
    value = text(name, str(default))
    try:
        number = float(value)
    except ValueError:
        number = 0
    if not 0.05 <= number <= 86_400:
        refuse(name, f"must be a number of seconds from 0.05 to 86400, not {value!r}")
    return number


def choice(name: str, default: str, allowed: tuple[str, ...]) -> str:
    value = text(name, default).lower()
    if value not in allowed:
        refuse(name, f"must be one of {', '.join(allowed)}, not {value!r}")
    return value


def address(name: str, schemes: tuple[str, ...] = ("https", "http")) -> SplitResult | None:
    """Read a URL. The refusal does not quote it, since it may hold a password."""
    value = text(name)
    if not value:
        return None
    try:
        parts = urlsplit(value)
        sound = parts.scheme in schemes and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or any(character.isspace() for character in value):
        refuse(name, f"must be an address such as {schemes[0]}://host:port")
    return parts


def origin(name: str) -> str:
    """Read a site's address, spelt as a browser spells it in the Origin header."""
    parts = address(name)
    if parts is None:
        return ""
    if parts.path.strip("/") or parts.query or parts.fragment or "@" in parts.netloc:
        refuse(name, "must hold only a scheme, a host and a port: Firstfault serves from /")
    usual_port = ":443" if parts.scheme == "https" else ":80"
    try:
        host = parts.netloc.lower().removesuffix(usual_port).encode("idna").decode()
    except UnicodeError:
        refuse(name, "does not hold a valid host name")
    return f"{parts.scheme}://{host}"


def redis_url(name: str) -> str:
    parts = address(name, ("redis", "rediss"))
    if parts is None:
        return ""
    if parts.fragment or "@" in parts.query:
        refuse(name, "has a ?, # or @ out of place: percent-encode those in a password")
    if not (parts.path.strip("/") or "0").isdigit():
        refuse(name, "must end in a database number, as in redis://host:6379/0")
    try:
        redis_options.read(parts.geturl())
    except ValueError as error:
        refuse(name, str(error))
    return parts.geturl()


def data_dir(name: str) -> Path:
    home = os.environ.get("XDG_DATA_HOME") or "~/.local/share"
    return Path(text(name, f"{home}/firstfault")).expanduser().absolute()


def database(name: str, default_file: Path, connections: int) -> dict[str, Any]:
    value = text(name)
    if not value:
        return sqlite.database(default_file)
    if not value.startswith(("postgres://", "postgresql://", "sqlite:///")):
        refuse(name, "must start with postgresql:// or sqlite:///")
    try:
        config: dict[str, Any] = Env.db_url_config(value)
    except ValueError:
        refuse(name, "must be an address such as postgresql://user:password@host:5432/name")
    if config.get("NAME") in (None, "", ":memory:"):
        refuse(name, "must end in the name of a database")
    if value.startswith("sqlite"):
        return sqlite.database(Path(config["NAME"]).absolute())
    pool = {"min_size": 1, "max_size": connections, "timeout": 5, "reconnect_timeout": 5}
    options = {"connect_timeout": 5, **config.get("OPTIONS", {}), "pool": pool}
    return {**config, "OPTIONS": options, "CONN_MAX_AGE": 0, "CONN_HEALTH_CHECKS": True}
