"""Calls to Slack: posting, reading a thread, and downloading files."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from http.client import HTTPException

import requests
from django.conf import settings
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError
from urllib3.exceptions import HTTPError

from troubleshoot.chat.outbound import (
    TIMEOUT_SECONDS,
    PlatformError,
    RefusedError,
    UnavailableError,
    call,
    failure,
)
from troubleshoot.chat.platforms import Address, Post
from troubleshoot.chat.slack.content import post_of
from troubleshoot.chat.slack.files import name_of, why_not_read
from troubleshoot.engine import Source
from troubleshoot.messages.parts import Message
from troubleshoot.messages.slack import Json, to_slack

_PASSING = (
    "ratelimited",
    "internal_error",
    "fatal_error",
    "service_unavailable",
    "request_timeout",
)
_THREAD_PAGES = 5
# What `files.info` answers for a file that is shared only where the bot is not a member.
_OUT_OF_SIGHT = ("file_not_found", "not_visible", "access_denied")
_INVITE = (
    "Firstfault cannot see a file on that message. Invite it to the channel where the file was"
    " posted, with /invite @Firstfault, and try again. From a direct message, upload the file to"
    " such a channel or to the dashboard."
)


def web_client(token: str | None = None) -> WebClient:
    """Retries are left to the reply's own backoff, and failures are logged by whoever calls."""
    return WebClient(
        token,
        base_url=settings.SLACK.api_url,
        timeout=TIMEOUT_SECONDS,
        retry_handlers=[],
        logger=logging.Logger("slack_sdk", logging.CRITICAL),
    )


def private(body: Json) -> Json:
    """Never `in_channel`, which would also show the command as it was typed, secrets and all."""
    return body | {"response_type": "ephemeral", "replace_original": False}


def post(address: Address, message: Message, site: str) -> None:
    """Should Slack refuse the blocks, the title and the link are still worth having."""
    body = to_slack(message)
    try:
        _send(address, body)
    except RefusedError as error:
        if not (message.link and str(error).endswith(("invalid_blocks", "answered 400"))):
            raise
        bare = {"text": f"{body['text']} {message.link.url}", "blocks": []}
        _send(address, body | bare)


def _send(address: Address, body: Json) -> None:
    """Reply in the thread. Where the bot cannot, reply to the person alone."""
    response_url = address.get("response_url", "")
    if "channel" in address:
        place = {"channel": address["channel"], "thread_ts": address["thread"]}
        try:
            _api("chat_postMessage", **place, **body)
            return
        except RefusedError:
            if not response_url:
                raise
    call("POST", response_url, settings.SLACK.hosts, json=private(body)).close()


def earlier_posts(address: Address) -> list[Post]:
    """Oldest first, without the bot's own."""
    messages: list[Json] = []
    cursor = None
    for _ in range(_THREAD_PAGES):
        thread = {"channel": address["channel"], "ts": address["thread"]}
        page = _api("conversations_replies", **thread, limit=200, cursor=cursor)
        messages += page["messages"]
        if not (cursor := page.get("response_metadata", {}).get("next_cursor")):
            break
    else:
        raise RefusedError("the thread is too long to read")
    return [
        post_of(message, address["bot"])
        for message in messages
        if float(message["ts"]) < float(address["asked_at"])
        and message.get("app_id") != address["app"]
        and message.get("user") != address["bot"]
    ]


@dataclass
class _Download:
    response: requests.Response

    def read(self, size: int, /) -> bytes:
        try:
            return bytes(self.response.raw.read(size, decode_content=True))
        except (HTTPError, OSError):
            raise UnavailableError("the download was cut off") from None


def open_files(ids: Sequence[str], note: Callable[[str], None]) -> Iterator[Source]:
    for file_id in ids:
        file: Json = {}
        try:
            file = _api("files_info", file=file_id)["file"]
            if reason := why_not_read(file):
                note(reason)
                continue
            response = _download(file)
        except RefusedError as error:
            unseen = str(error).endswith(_OUT_OF_SIGHT)
            note(_INVITE if unseen else f"{name_of(file)} could not be fetched: {error}.")
            continue
        with response:
            yield Source(file.get("name") or file_id, _Download(response))


def _download(file: Json) -> requests.Response:
    if "url_private" not in file:
        raise RefusedError("Slack gives no address for the file")
    response = call("GET", file["url_private"], settings.SLACK.hosts, settings.SLACK.bot_token)
    # Without access Slack answers 200 with its sign-in page, which is no one's log.
    is_page = response.headers.get("Content-Type", "").startswith("text/html")
    if is_page and file.get("mimetype") != "text/html":
        response.close()
        raise RefusedError("Slack sent a page in its place; the app needs files:read")
    return response


def _api(method: str, **arguments: object) -> Json:
    if not settings.SLACK.bot_token:
        raise RefusedError("FIRSTFAULT_SLACK_BOT_TOKEN is not set")
    try:
        answer: Json = getattr(web_client(settings.SLACK.bot_token), method)(**arguments).data
    except (SlackApiError, OSError, HTTPException) as error:
        raise explained(error) from None
    return answer


def explained(error: Exception) -> PlatformError:
    """The SDK's own messages quote the whole response."""
    if not isinstance(error, SlackApiError):
        return UnavailableError(f"Slack cannot be reached ({type(error).__name__})")
    response = error.response
    if response.status_code != 200:
        return failure("Slack", response.status_code, response.headers)
    code = str(response.get("error"))
    if not re.fullmatch("[a-z_]{1,60}", code):
        return UnavailableError("Slack's answer cannot be read")
    return (UnavailableError if code in _PASSING else RefusedError)(f"Slack answered {code}")
