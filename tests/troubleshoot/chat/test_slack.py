import gzip
import json
import re
from pathlib import Path

import pytest
import yaml
from django.db import OperationalError

from tests.support.chat import code_blocks, escaped, stored_logs, words
from tests.support.samples import HEALTHY, SECRET, SLUG, UNKNOWN
from troubleshoot.chat.models import Reply
from troubleshoot.chat.slack.listeners import SHORTCUT
from troubleshoot.chat.slack.markup import plain_text
from troubleshoot.incidents import analyses
from troubleshoot.models import Analysis, Feedback

CAUSE = "RuntimeError: quota ledger shard 7 is sealed"
FIX = "rm /srv/ledger/7/sealed"


def test_a_platform_that_is_not_set_up_answers_404(client, db):
    assert [client.post(f"/chat/{name}").status_code for name in ("slack", "mattermost")] == [
        404
    ] * 2


@pytest.mark.parametrize(
    "flaw",
    [
        {"secret": "another"},
        {"age": 310},
        {"age": -310},
        {"headers": {"X-Slack-Signature": ""}},
        {"headers": {"X-Slack-Signature": "v0=é"}},
        {"headers": {"X-Slack-Request-Timestamp": "soon"}},
        {"headers": {"X-Slack-Request-Timestamp": "9" * 400}},
    ],
)
def test_a_bad_signature_is_refused_before_any_work(
    slack, platform, flaw, django_assert_num_queries
):
    with django_assert_num_queries(0):
        assert slack(platform.command(UNKNOWN), **flaw).status_code == 401
    assert platform.requests == []


def test_an_unsigned_body_is_not_parsed(bots, client):
    for body in (b"{", b"\xff", b"ssl_check=1"):
        assert client.generic("POST", "/chat/slack", body).status_code == 401


def test_the_address_is_verified_and_other_events_are_acknowledged(slack, platform):
    assert slack({"type": "url_verification", "challenge": "c1"}).json() == {"challenge": "c1"}
    assert slack(platform.mention(UNKNOWN, type="message")).status_code == 200
    assert not Reply.objects.exists()


@pytest.mark.parametrize("text", ["", "help", " Help ", "search"])
def test_help_is_inline(slack, platform, text):
    answer = slack(platform.command(text) | {"command": "/ff"}).json()
    assert answer["response_type"] == "ephemeral"
    assert "/ff search WORDS" in words(answer)
    assert (platform.requests, Reply.objects.count()) == ([], 0)


def test_a_command_needs_only_the_signing_secret(slack, configure, platform, work):
    configure(FIRSTFAULT_SLACK_BOT_TOKEN="")
    acknowledgement = slack(platform.command(UNKNOWN)).json()
    analysis = Analysis.objects.get()
    link = f"http://testserver/analyses/{analysis.pk}"
    assert (analysis.status, analysis.author, platform.requests) == (
        "queued",
        "oncall on Slack",
        [],
    )
    assert link in words(acknowledgement)
    work()
    [reply] = platform.posted
    assert platform.requests == ["/hook"]
    assert acknowledgement["response_type"] == reply["response_type"] == "ephemeral"
    assert reply["text"] == "Cause found: The quota ledger is sealed"
    assert code_blocks(reply) == [CAUSE, FIX]
    assert "Fix · risk: restart · syntax only" in words(reply)
    assert link in words(reply)


@pytest.mark.parametrize("text", ["search ledger sealed", "quota ledger"])
def test_words_are_a_search(ask, platform, text):
    assert f"http://testserver/runbooks/{SLUG}" in words(ask(platform.command(text)))
    assert not Analysis.objects.exists()


def test_a_search_that_finds_nothing_says_what_to_do(ask, platform):
    assert "send the log" in words(ask(platform.command("search zzyzx")))


@pytest.mark.parametrize(
    "text", [CAUSE, "quota ledger shard 7 is sealed", f"```text\n{CAUSE}\n```"]
)
def test_one_line_can_be_a_log(ask, platform, text):
    assert ask(platform.command(text))["text"].endswith("The quota ledger is sealed")
    assert "`" not in stored_logs()["pasted.log"]


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        ("in &lt;module&gt; a &amp;&amp; b &amp;lt;", "in <module> a && b &lt;"),
        ("in <module> <class:Foo> <Response [404]>", "in <module> <class:Foo> <Response [404]>"),
        ("<http://config.py|config.py>:12", "config.py:12"),
        ("<https://h.example/?a=1&amp;b=2>", "https://h.example/?a=1&b=2"),
        ("<https://h.example/long|h.example/l…>", "https://h.example/long"),
        ("<mailto:a@h.example|a@h.example> <tel:4294967296|4294967296>", "a@h.example 4294967296"),
        ("<@U1|ann> <@U2> <#C1|ops> <!here> <!subteam^S1|@sre>", "@ann @U2 #ops @here @sre"),
        ("&lt;@U1&gt;\xa0x", "<@U1> x"),
    ],
)
def test_slacks_markup_is_undone(sent, typed):
    assert plain_text(sent) == typed


@pytest.mark.parametrize("lead", ["", "search ", UNKNOWN.replace("quota", "audit")])
def test_no_secret_is_stored_or_reposted(slack, platform, work, caplog, lead):
    line = f"ValueError: {SECRET} at postgres://me:<mailto:hunter22@db.example|hunter22@db.example>"
    slack(platform.command(lead + line))
    seen = [list(Reply.objects.values())]
    work()
    seen += [platform.posted, caplog.text, list(Analysis.objects.values())]
    seen += [stored_logs()] if Analysis.objects.exists() else []
    assert len(platform.posted) == 1
    assert not re.search(f"{SECRET}|hunter22", str(seen))
    assert list(Reply.objects.values_list("address", "text")) == [({}, "")]


def test_a_mention_is_answered_in_its_thread(ask, platform):
    log = UNKNOWN.replace("in reserve", "in <module>")
    reply = ask(platform.mention(f"```{escaped(log.strip())}```"))
    assert (reply["channel"], reply["thread_ts"], code_blocks(reply)) == ("C1", "5.0", [CAUSE, FIX])
    assert stored_logs() == {"pasted.log": log}


def test_a_retried_event_has_one_reply(slack, platform, work):
    event = platform.mention(UNKNOWN)
    for number in range(4):
        assert slack(event, {"X-Slack-Retry-Num": str(number)}).status_code == 200
        if number:
            work(later=True)
    assert (len(platform.posted), Analysis.objects.count()) == (1, 1)


def test_bots_are_ignored(slack, platform):
    assert slack(platform.mention(UNKNOWN, bot_id="B9")).status_code == 200
    assert not Reply.objects.exists()


def test_what_could_not_be_stored_is_not_acknowledged(slack, platform, work, monkeypatch):
    def fail(*arguments):
        raise OperationalError("down")

    event = platform.mention(UNKNOWN)
    with monkeypatch.context() as patch:
        patch.setattr(analyses, "submit", fail)
        assert slack(event).status_code == 500
        assert "Send that again" in words(slack(platform.command(UNKNOWN)).json())
    slack(event)
    work()
    assert [code_blocks(reply)[0] for reply in platform.posted] == [CAUSE]


def test_attached_files_are_one_incident(ask, platform):
    files = [
        platform.upload(HEALTHY, "router.log"),
        platform.upload(b"\x89PNG", "screen.png", "image/png"),
        platform.upload(gzip.compress(f"{UNKNOWN}HF_TOKEN={SECRET}\n".encode()), "rank0.log.gz"),
    ]
    reply = ask(platform.mention("why did this fail?", files=files))
    assert "rank0.log.gz, line 6" in words(reply)
    assert list(stored_logs()) == ["router.log", "rank0.log.gz"]
    assert SECRET not in str(stored_logs())


def test_a_paste_beside_a_file_is_read_too(ask, platform):
    reply = ask(platform.mention(UNKNOWN, files=[platform.upload(HEALTHY)]))
    assert (code_blocks(reply)[0], list(stored_logs())) == (CAUSE, ["server.log", "pasted.log"])


@pytest.mark.parametrize("question", ["", "why did this fail?", "look at this: thanks\nall"])
@pytest.mark.parametrize("kind", ["file", "code", "bare", "alert"])
def test_a_mention_without_a_log_reads_the_thread(ask, platform, question, kind):
    log = {
        "file": {"files": [platform.upload(UNKNOWN)]},
        "code": {"text": f"```{UNKNOWN}```"},
        "bare": {"text": UNKNOWN},
        "alert": {"bot_id": "B9", "text": "Pod down", "attachments": [{"text": UNKNOWN}]},
    }
    platform.thread = [
        {"ts": "1.0", "user": "U2", "text": "ValueError: an older fault"},
        {"ts": "1.5", "user": "U2", "text": "trying again"},
        {"ts": "2.0", "user": "U2", **log[kind]},
        {"ts": "3.0", "user": "UBOT", "app_id": "A1", "text": "```an earlier reply```"},
        {"ts": "4.0", "user": "U3", "text": "it failed for me too"},
        {"ts": "6.0", "user": "U3", "text": "```posted after the question```"},
    ]
    reply = ask(platform.mention(question, thread_ts="1.0"))
    assert (reply["thread_ts"], code_blocks(reply)) == ("1.0", [CAUSE, FIX])


def test_a_new_paste_outranks_the_thread(ask, platform):
    platform.thread = [{"ts": "1.0", "user": "U2", "text": f"```{UNKNOWN}```"}]
    reply = ask(platform.mention(f"```{HEALTHY}```", thread_ts="1.0"))
    assert reply["text"] == "No failure in this log"


def test_a_bare_mention_gets_help(ask, platform):
    assert ask(platform.mention(""))["text"] == "How to ask Firstfault"


def test_the_shortcut_answers_in_the_thread(ask, platform):
    reply = ask(platform.shortcut(files=[platform.upload(UNKNOWN)], thread_ts="2.0"))
    assert (reply["thread_ts"], code_blocks(reply)) == ("2.0", [CAUSE, FIX])


def test_the_shortcut_answers_privately_where_the_bot_is_no_member(ask, platform):
    platform.is_member = False
    reply = ask(platform.shortcut(text=UNKNOWN))
    assert (reply["response_type"], code_blocks(reply)) == ("ephemeral", [CAUSE, FIX])


def test_bad_input_is_named(ask, platform, configure):
    def on(*files):
        return words(ask(platform.shortcut(files=files)))

    assert "no log file" in on(platform.upload(b"", "screen.png", "image/png"))
    assert "/invite" in on({"id": "F404"})
    assert "empty" in on(platform.upload(b"", "empty.log"))
    assert "empty" in words(ask(platform.command("``````")))
    platform.script["/files/server.log"] = [(200, {"Content-Type": "text/html"}, b"Sign in")]
    assert "files:read" in on(platform.upload(UNKNOWN))
    configure(FIRSTFAULT_MAX_LOG_BYTES="100")
    assert "FIRSTFAULT_MAX_LOG_BYTES" in on(platform.upload(UNKNOWN))
    assert "FIRSTFAULT_MAX_LOG_BYTES" in words(ask(platform.command(UNKNOWN)))
    configure(FIRSTFAULT_SLACK_BOT_TOKEN="")
    assert "FIRSTFAULT_SLACK_BOT_TOKEN" in on(platform.upload(UNKNOWN))
    assert not Analysis.objects.exists()


def test_a_huge_error_still_fits(ask, platform):
    log = "Traceback (most recent call last):\nValueError: <!channel> ``` " + "a&b 😀 " * 9000
    reply = ask(platform.mention("", files=[platform.upload(log)]))
    assert code_blocks(reply)[0].endswith("…")
    assert not re.search("<!channel>|```", json.dumps(reply))


def test_buttons_record_one_vote_for_each_person(ask, platform):
    reply = ask(platform.command(UNKNOWN))
    ask(platform.press(reply, "Worked"))
    ask(platform.press(reply, "Worked", user="second"))
    thanks = ask(platform.press(reply, "Did not work"))
    assert (thanks["text"], thanks["replace_original"]) == (
        "Recorded: did not work. Thank you.",
        False,
    )
    assert set(Feedback.objects.values_list("author", "signature", "worked")) == {
        ("oncall on Slack", SLUG, False),
        ("second on Slack", SLUG, True),
    }
    analyses.delete(Analysis.objects.get())
    assert "has been deleted" in ask(platform.press(reply, "Worked"))["text"]


def test_the_manifest_names_what_the_app_serves(slack, platform):
    manifest = yaml.safe_load(
        (Path(__file__).parents[3] / "deploy/slack-manifest.yaml").read_text()
    )
    [command], [shortcut] = (manifest["features"][key] for key in ("slash_commands", "shortcuts"))
    events, clicks = (manifest["settings"][key] for key in ("event_subscriptions", "interactivity"))
    urls = {command["url"], events["request_url"], clicks["request_url"]}
    assert urls == {"https://firstfault.example.com/chat/slack"}
    assert (shortcut["callback_id"], events["bot_events"]) == (SHORTCUT, ["app_mention"])
    assert slack(platform.command("") | {"command": command["command"]}).status_code == 200
