"""Readers for settings. Each refuses a bad value by name, and accepts `NAME_FILE` for `NAME`."""

import os
from pathlib import Path
from typing import NoReturn
from urllib.parse import SplitResult, urlsplit

WEB = ("https", "http")


class SettingError(ValueError):
    """A bad setting. The message starts with its name."""


def refuse(name: str, reason: str) -> NoReturn:
    raise SettingError(f"{name} {reason}")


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


def integer(name: str, default: int, low: int = 0, high: int = 2**53) -> int:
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


def switch(name: str) -> bool:
    return choice(name, "false", ("true", "false")) == "true"


def parse_address(value: str, schemes: tuple[str, ...] = WEB) -> SplitResult | None:
    """Split a URL, or return None unless it has one of these schemes, a host and a sound port."""
    try:
        parts = urlsplit(value)
        sound = parts.scheme in schemes and parts.hostname and parts.port != 0
    except ValueError:
        return None
    return parts if sound and value.split() == [value] else None


def address(name: str, schemes: tuple[str, ...] = WEB) -> SplitResult | None:
    """Read a URL. The refusal does not quote it, since it may hold a password."""
    value = text(name)
    if not value:
        return None
    return parse_address(value, schemes) or refuse(
        name, f"must be an address such as {schemes[0]}://host:port"
    )
