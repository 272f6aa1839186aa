"""The platforms' settings. docs/chat.md describes them."""

from dataclasses import dataclass, field
from typing import Self

from urllib3.exceptions import LocationParseError
from urllib3.util import parse_url

from troubleshoot import environment as env

_SLACK_HOSTS = ["https://hooks.slack.com", "https://files.slack.com"]
_PORTS = {"https": 443, "http": 80}


def origin_of(url: str) -> str:
    """Return `scheme://host:port` as the library that connects reads it, or "" if it is odd."""
    try:
        parts = parse_url(url)
    except LocationParseError:
        return ""
    if parts.scheme not in _PORTS or not parts.host or parts.auth is not None or "\\" in url:
        return ""
    return f"{parts.scheme}://{parts.host}:{parts.port or _PORTS[parts.scheme]}"


@dataclass(frozen=True)
class Hosts:
    """Where a platform's callback and download addresses may lead, and the setting that says so."""

    setting: str
    origins: tuple[str, ...]

    @classmethod
    def read(cls, setting: str, default: list[str]) -> Self:
        given = env.words(setting) or default
        origins = [origin_of(each if "://" in each else f"https://{each}") for each in given]
        if not all(origins) or any("*" in each for each in origins):
            env.refuse(setting, "must hold addresses such as https://host or http://host:port")
        return cls(setting, tuple(origins))

    def __contains__(self, url: str) -> bool:
        return origin_of(url) in self.origins


@dataclass(frozen=True)
class Slack:
    api_url: str
    hosts: Hosts
    signing_secret: str = field(repr=False)
    bot_token: str = field(repr=False)
    app_token: str = field(repr=False)

    @classmethod
    def read(cls) -> Self:
        api = env.address("FIRSTFAULT_SLACK_API_URL")
        slack = cls(
            api_url=f"{api.geturl().rstrip('/')}/" if api else "https://slack.com/api/",
            hosts=Hosts.read("FIRSTFAULT_SLACK_HOSTS", _SLACK_HOSTS),
            signing_secret=env.text("FIRSTFAULT_SLACK_SIGNING_SECRET"),
            bot_token=_token("FIRSTFAULT_SLACK_BOT_TOKEN", "xoxb-"),
            app_token=_token("FIRSTFAULT_SLACK_APP_TOKEN", "xapp-"),
        )
        if slack.bot_token and not slack.enabled:
            env.refuse(
                "FIRSTFAULT_SLACK_BOT_TOKEN",
                "needs FIRSTFAULT_SLACK_SIGNING_SECRET or FIRSTFAULT_SLACK_APP_TOKEN beside it",
            )
        return slack

    @property
    def enabled(self) -> bool:
        return bool(self.signing_secret or self.app_token)


@dataclass(frozen=True)
class Mattermost:
    hosts: Hosts
    tokens: tuple[str, ...] = field(repr=False)

    @classmethod
    def read(cls) -> Self:
        hosts = Hosts.read("FIRSTFAULT_MATTERMOST_URL", [])
        tokens = tuple(env.words("FIRSTFAULT_MATTERMOST_TOKEN"))
        if bool(tokens) != bool(hosts.origins):
            env.refuse(hosts.setting, "and FIRSTFAULT_MATTERMOST_TOKEN must be set together")
        return cls(hosts, tokens)

    @property
    def enabled(self) -> bool:
        return bool(self.tokens)


def _token(setting: str, prefix: str) -> str:
    token = env.text(setting)
    if token and not (token.startswith(prefix) and token.isascii() and token.split() == [token]):
        env.refuse(setting, f"must be one token that starts with {prefix}")
    return token
