"""Which of the files on a Slack message can be read as a log."""

from troubleshoot.http.text import scrub
from troubleshoot.messages.slack import Json

_MEDIA = ("image/", "video/", "audio/")
# Slack serves a canvas, a list or a post as its own markup.
_SLACK_DOCUMENT = "application/vnd.slack-"
_GONE = ("tombstone", "hidden_by_limit")


def is_media(file: Json) -> bool:
    """In Slack Connect an event gives only a file's id, and `files.info` has the rest."""
    return str(file.get("mimetype")).startswith(_MEDIA)


def why_not_read(file: Json) -> str:
    """Return a sentence for the person who asked, or "" if the file is worth downloading."""
    name = name_of(file)
    if file.get("mode") in _GONE:
        return f"{name} was not read: it is deleted, or past the workspace's limit."
    if file.get("is_external") or file.get("mode") == "external":
        return f"{name} was not read: it is stored outside Slack. Upload the file itself."
    if is_media(file) or str(file.get("mimetype")).startswith(_SLACK_DOCUMENT):
        return f"{name} was not read: it is not a text file. Paste the log, or upload it."
    return ""


def name_of(file: Json) -> str:
    return scrub(file.get("name") or file.get("title") or "A file", 200)
