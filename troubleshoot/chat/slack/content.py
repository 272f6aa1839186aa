"""What a Slack message holds: the text of its blocks and attachments, and its files.

Each part is first written as the markup of a message's `text`, which markup.py then undoes.
"""

import re
from collections.abc import Iterable, Iterator
from html import escape

from troubleshoot.chat.platforms import Post
from troubleshoot.chat.slack.files import is_media, why_not_read
from troubleshoot.chat.slack.markup import plain_text
from troubleshoot.messages.slack import Json

# With one of these, a message's `text` is a copy of it or a mere title for notifications.
_BODIES = ("section", "rich_text", "markdown")
# Where a block keeps text, in reading order. Buttons and menus are under other keys.
_PARTS = ("title", "subtitle", "text", "body", "fields", "elements", "details", "output", "tasks")
_CONTROLS = ("actions", "context_actions", "input")
_INLINE = {
    "user": "<@{user_id}>",
    "channel": "<#{channel_id}>",
    "usergroup": "<!subteam^{usergroup_id}>",
    "broadcast": "<!{range}>",
    "emoji": ":{name}:",
    "color": "{value}",
    "date": "{fallback}",
}
# `*Pod:* llm-0`, or `*Pod*` with `llm-0` as the only line below it.
_LABELLED = re.compile(r"^\*([^*\n]{1,80}?)(?::\* +|\*: +|:?\*:? *\n(?=.*\Z))(.+)", re.MULTILINE)


def post_of(message: Json, bot_user: str = "") -> Post:
    """Read a message, without its mentions of the bot. Pictures are left out."""
    parts = list(_with_attachments(message))
    text = _lines(map(_own_text, parts))
    mention = rf"<@{re.escape(bot_user)}(?:\|[^<>]*)?>[:,]? ?" if bot_user else r"\A<@\w+>[:,]? ?"
    # An app has to cut a long log into several blocks, perhaps in the middle of a secret.
    text = re.sub(r"\n?```\n```\n?", "\n", re.sub(mention, "", text))
    files = {file["id"]: file for part in parts for file in part.get("files") or ()}
    reasons = {key: why_not_read(file) for key, file in files.items() if not is_media(file)}
    readable = [key for key, reason in reasons.items() if not reason]
    return Post(plain_text(text).strip(), readable, list(filter(None, reasons.values())))


def _with_attachments(message: Json) -> Iterator[Json]:
    """Yield a message, its attachments and the messages that it forwards, but no link's preview."""
    yield message
    for attachment in message.get("attachments") or ():
        if attachment.get("is_share") or attachment.get("is_msg_unfurl"):
            yield from _with_attachments(_forwarded(attachment))
        elif "from_url" not in attachment:
            # Unlike a message's, an attachment's `text` is no copy of its blocks.
            blocks = attachment.get("blocks")
            yield attachment | ({"blocks": (), "fallback": ""} if blocks else {})
            yield {"blocks": blocks}


def _forwarded(attachment: Json) -> Json:
    """The attachment has the original's text and files, and `message_blocks` has its blocks."""
    original = attachment | {"fallback": ""}
    for copy in attachment.get("message_blocks") or ():
        original |= {key: value for key, value in (copy.get("message") or {}).items() if value}
    return original


def _own_text(part: Json) -> str:
    """A message and an attachment name their fields alike."""
    blocks = part.get("blocks") or ()
    has_body = any(block.get("type") in _BODIES and _text_of(block) for block in blocks)
    fields = part.get("fields") or ()
    texts = [
        part.get("pretext"),
        part.get("title"),
        "" if has_body else part.get("text"),
        *map(_text_of, blocks),
        *(_named(field.get("title") or "", field.get("value") or "") for field in fields),
    ]
    return _lines(texts) or part.get("fallback") or ""


def _text_of(node: Json | list[Json] | str | None) -> str:
    """Return the text of a block or of any part of one."""
    if not isinstance(node, dict):
        return _lines(map(_text_of, node)) if isinstance(node, list) else node or ""
    match node.get("type"):
        case "rich_text_section" | "rich_text_quote":
            return _run_of(node).removesuffix("\n")
        case "rich_text_preformatted":
            return f"```\n{_run_of(node)}\n```"
        case "mrkdwn":
            return _LABELLED.sub(lambda found: _named(found[1], found[2]), node.get("text", ""))
        case "table":
            rows = ([_text_of(cell) for cell in row] for row in node.get("rows") or ())
            return _lines(_named(*row) if len(row) == 2 else " | ".join(row) for row in rows)
        case kind if kind in _CONTROLS:
            return ""
    return _lines(_text_of(node.get(key)) for key in _PARTS)


def _run_of(section: Json) -> str:
    """Nothing goes between the pieces: Slack cuts a secret where it sees a link or an emoji."""
    return "".join(map(_inline, section.get("elements") or ()))


def _inline(element: Json) -> str:
    values = {name: escape(str(value or ""), quote=False) for name, value in element.items()}
    if element.get("type") == "link":
        return f"<{values.get('url', '')}|{values.get('text', '')}>"
    try:
        return _INLINE.get(element.get("type", ""), "{text}").format_map(values)
    except KeyError:  # A date with no fallback, or a kind that is newer than this code.
        return ""


def _named(name: str, value: str) -> str:
    """Keep a short value on the line of its name, by which redaction knows a secret."""
    name, bare = name.strip("*: "), value.strip("`\n ")
    return f"{name}: {bare}" if name and bare and "\n" not in bare else _lines((name, value))


def _lines(texts: Iterable[str | None]) -> str:
    return "\n".join(filter(None, texts))
