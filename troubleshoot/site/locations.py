"""The settings that say where things are: the site, its data, the database and Redis."""

import os
from pathlib import Path
from typing import Any

from environ import Env

from troubleshoot.environment import address, refuse, text
from troubleshoot.site import redis_options, sqlite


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
