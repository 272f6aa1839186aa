"""The places where a Slack message keeps a log, and the files that cannot be read."""

import pytest

from tests.support.chat import (
    code_blocks,
    escaped,
    forwarded,
    rich_text,
    section,
    stored_logs,
    words,
)
from tests.support.samples import SECRET, UNKNOWN
from troubleshoot.chat.models import Reply
from troubleshoot.models import Analysis

CAUSE = UNKNOWN.splitlines()[-1]
LOG = UNKNOWN.replace("in reserve", "in <module> && __init__").strip()
CODE = rich_text(LOG, kind="preformatted")
PNG = b"\x89PNG\r\n"


def fields(*texts):
    return {"type": "section", "fields": [{"type": "mrkdwn", "text": text} for text in texts]}


def attached(**attachment):
    return {"attachments": [{"fallback": "Pod down", **attachment}]}


def table(*cells):
    return {"type": "table", "rows": [[{"type": "raw_text", "text": each} for each in cells]]}


ALERTS = {
    "rich text": {"text": "Pod down", "blocks": [rich_text("Pod down"), CODE]},
    "rich text and its copy": {"text": f"```{escaped(LOG)}```", "blocks": [CODE]},
    "quote": {"blocks": [rich_text(LOG, kind="quote")]},
    "list": {"blocks": [rich_text(*rich_text(LOG)["elements"], kind="list")]},
    "context": {"blocks": [{"type": "context", "elements": [section(LOG)["text"]]}]},
    "section fields": {"blocks": [fields("*Pod*\nllm-0", f"*Log*\n{escaped(LOG)}")]},
    "text under a header": {
        "text": escaped(LOG),
        "blocks": [{"type": "header", "text": {"type": "plain_text", "text": "Pod down"}}],
    },
    "split over sections": {"blocks": [section(f"```{line}```") for line in LOG.split("\n")]},
    "attachment blocks": attached(blocks=[section(f"```{LOG}```")]),
    "attachment text beside blocks": attached(text=escaped(LOG), blocks=[section("Pod down")]),
    "attachment fields": attached(fields=[{"title": "Log", "value": escaped(LOG)}]),
    "attachment fallback": attached(fallback=escaped(LOG)),
    "forwarded": {"attachments": [forwarded(f"```{LOG}```", blocks=[CODE])]},
    "forwarded alert": {"attachments": [forwarded("Pod down", **attached(blocks=[CODE]))]},
    "linked message": {"attachments": [forwarded(LOG) | {"is_share": False}]},
}


def under(platform, *messages, **own):
    """A mention in a thread that holds these messages."""
    platform.thread = [
        {"ts": f"1.{number}", "bot_id": "B9", "text": "", **message}
        for number, message in enumerate(messages)
    ]
    blocks = [rich_text({"type": "user", "user_id": "UBOT"}, " why?")]
    return platform.mention("why?", thread_ts="1.0", blocks=blocks, **own)


@pytest.mark.parametrize("form", ALERTS)
def test_a_mention_under_an_alert_reads_its_log_once(ask, platform, form):
    assert code_blocks(ask(under(platform, ALERTS[form])))[0] == CAUSE
    assert stored_logs()["pasted.log"].count(LOG) == 1


def test_the_shortcut_reads_blocks_but_no_buttons_or_previews(ask, platform):
    button = {"type": "button", "text": {"type": "plain_text", "text": "Acknowledge"}}
    blocks = [CODE, {"type": "divider"}, {"type": "actions", "elements": [button]}]
    preview = {"from_url": "https://forum.test/1", "text": "ValueError: someone else's"}
    ask(platform.shortcut(text="", blocks=blocks, attachments=[preview]))
    assert stored_logs() == {"pasted.log": f"{LOG}\n"}


def test_rich_text_comes_back_as_it_was_typed(ask, platform):
    pieces = [
        {"type": "user", "user_id": "UBOT"},
        f" {LOG}\nat 12",
        {"type": "emoji", "name": "100"},
        "5 in ",
        {"type": "link", "url": "http://config.py", "text": "config.py"},
        " ",
        {"type": "link", "url": "https://h.test/?a=1&b=2"},
        " &amp; ",
        {"type": "broadcast", "range": "here"},
        {"type": "date", "timestamp": 1, "format": "{ago}"},
    ]
    ask(platform.mention("", blocks=[rich_text(*pieces)]))
    typed = "at 12:100:5 in config.py https://h.test/?a=1&b=2 &amp; @here"
    assert stored_logs() == {"pasted.log": f"{LOG}\n{typed}\n"}


MAIL = {"type": "link", "url": "mailto:hunter22@db.test", "text": "hunter22@db.test"}
SECRETS = {
    "cut by a link": {"blocks": [rich_text("postgres://me:", MAIL)]},
    "cut by a style": {"blocks": [rich_text(SECRET[:9], SECRET[9:])]},
    "cut by a block": {
        "blocks": [section(f"```{part}```") for part in (f"{CAUSE} {SECRET[:25]}", SECRET[25:])]
    },
    "section field": {"blocks": [fields("*Password:*\nhunter22")]},
    "label": {"blocks": [section("*Pod:* llm-0\n*API_KEY*: `hunter22`")]},
    "table": {"blocks": [table("DB_PASSWORD", "hunter22")]},
    "attachment field": attached(fields=[{"title": "HF_TOKEN", "value": "```hunter22```"}]),
    "forwarded": {"attachments": [forwarded(blocks=[rich_text("HF_TOKEN=hunter22")])]},
}


@pytest.mark.parametrize("form", SECRETS)
def test_text_from_blocks_is_redacted(slack, platform, work, form):
    slack(platform.shortcut(files=[platform.upload(UNKNOWN)], **SECRETS[form]))
    waiting = Reply.objects.get().text
    work()
    assert "[REDACTED]" in waiting
    seen = str([waiting, stored_logs(), platform.posted])
    assert [each for each in ("hunter22", SECRET[25:]) if each in seen] == []


def test_a_forwarded_file_is_read(ask, platform):
    file = platform.upload(UNKNOWN)
    reply = ask(platform.mention("why?", files=[file], attachments=[forwarded(files=[file])]))
    assert (code_blocks(reply)[0], list(stored_logs())) == (CAUSE, ["server.log"])
    assert code_blocks(ask(under(platform, {"attachments": [forwarded(files=[file])]})))[0] == CAUSE


@pytest.fixture(
    params=["picture", "external", "binary", "canvas", "deleted", "refused", "elsewhere"]
)
def unreadable(request, platform, foreign):
    """A file in Slack Connect that holds no log for the bot. Its name is `extra`."""
    platform.is_shared = True
    file = platform.upload(PNG, "extra")
    match request.param:
        case "picture":
            file["mimetype"] = "image/png"
        case "external":
            file = platform.link(f"{foreign.url}/d/1", "extra")
        case "canvas":
            file["mimetype"] = "application/vnd.slack-docs"
        case "deleted":
            file["mode"] = "tombstone"
        case "refused":
            platform.script["/files/extra"] = [(403, {}, b"")] * 2
        case "elsewhere":
            file["url_private"] = f"{foreign.url}/d/1"
    yield file
    assert foreign.requests == []
    assert "FIRSTFAULT_SLACK_HOSTS" not in str(platform.posted)


@pytest.mark.parametrize("log", ["file", "paste", "thread"])
def test_an_unreadable_file_does_not_block_the_rest(ask, platform, unreadable, log):
    mentions = {
        "file": platform.mention("why?", files=[unreadable, platform.upload(UNKNOWN)]),
        "paste": platform.mention(UNKNOWN, files=[unreadable]),
        "thread": under(platform, {"text": UNKNOWN}, {"files": [unreadable]}, files=[unreadable]),
    }
    reply = ask(mentions[log])
    assert code_blocks(reply)[0] == CAUSE
    assert words(reply).count("extra ") == 1
    assert Reply.objects.get().notes == []


def test_an_unreadable_file_alone_is_explained(ask, platform, unreadable):
    assert "extra " in ask(platform.mention("look: why?", files=[unreadable]))["text"]
    assert not Analysis.objects.exists()


def test_an_external_file_is_named_without_asking_slack(ask, platform, foreign):
    reply = ask(platform.shortcut(files=[platform.link(foreign.url, f"{SECRET}.log")]))
    assert reply["text"].startswith("[REDACTED].log was not read: it is stored outside Slack.")
    assert platform.requests == ["/api/chat.postMessage"]


@pytest.mark.parametrize("text", ["", UNKNOWN])
def test_the_shortcut_says_to_invite_the_bot(ask, platform, text):
    platform.is_member = False
    reply = ask(platform.shortcut(text=text, files=[platform.upload(UNKNOWN)]))
    assert (reply["response_type"], "/invite @Firstfault" in words(reply)) == ("ephemeral", True)
    assert code_blocks(reply)[:1] == [CAUSE] * bool(text)
