"""Outages, retries, and addresses that lead elsewhere."""

import time
from datetime import timedelta
from email.utils import formatdate

import pytest
from django.utils import timezone

from tests.support.chat import words
from tests.support.samples import UNKNOWN
from troubleshoot.chat import replies
from troubleshoot.chat.models import Reply
from troubleshoot.environment import SettingError
from troubleshoot.incidents import analyses, attempts, broker
from troubleshoot.models import Analysis, Worker
from troubleshoot.site.chat_settings import Hosts

ROUTES = pytest.mark.parametrize(
    ("kind", "path"), [("command", "/hook"), ("mention", "/api/chat.postMessage")]
)


def seconds_to_wait():
    return (Reply.objects.get().due - timezone.now()).total_seconds()


@pytest.fixture
def frozen(monkeypatch, bots):
    """So that a slow machine sees the same waits as a fast one."""
    now = timezone.now() + timedelta(hours=1)
    monkeypatch.setattr(timezone, "now", lambda: now)


@ROUTES
def test_an_outage_is_waited_out(frozen, slack, platform, work, kind, path):
    platform.script[path] = [
        None,
        (503, {}, b"<html>down</html>"),
        (429, {"Retry-After": "90"}, {"ok": False, "error": "ratelimited"}),
        (429, {"Retry-After": "never"}, b""),
        (503, {"Retry-After": formatdate(time.time() + 10_000, usegmt=True)}, b""),
    ]
    slack(getattr(platform, kind)(UNKNOWN))
    waits = []
    for _ in range(5):
        work(later=True)
        work()
        waits.append(seconds_to_wait())
    assert (waits, len(platform.requests), platform.posted) == ([2, 4, 90, 16, 3600], 5, [])
    work(later=True)
    work(later=True)
    assert len(platform.posted) == 1


@ROUTES
@pytest.mark.parametrize(("status", "tries"), [(500, replies.MAX_ATTEMPTS), (404, 1)])
def test_it_gives_up_and_says_so(slack, platform, work, caplog, kind, path, status, tries):
    platform.script[path] = [(status, {}, b"no")] * 20
    slack(getattr(platform, kind)(UNKNOWN))
    for _ in range(replies.MAX_ATTEMPTS + 2):
        work(later=True)
    assert (len(platform.requests), Reply.objects.get().due) == (tries, None)
    assert "cannot be posted on slack" in caplog.text
    assert path not in caplog.text
    assert Analysis.objects.get().status == "done"


@ROUTES
def test_blocks_that_are_refused_leave_the_title_and_the_link(ask, platform, kind, path):
    status = 400 if kind == "command" else 200
    platform.script[path] = [(status, {}, {"ok": False, "error": "invalid_blocks"})]
    reply = ask(getattr(platform, kind)(UNKNOWN))
    link = f"http://testserver/analyses/{Analysis.objects.get().pk}"
    assert reply["text"] == f"Cause found: The quota ledger is sealed {link}"


def test_a_download_that_is_cut_off_is_fetched_again(slack, platform, work):
    platform.script["/files/server.log"] = [(200, {"Content-Length": "999"}, UNKNOWN[:99].encode())]
    slack(platform.mention("", files=[platform.upload(UNKNOWN)]))
    work()
    assert not Analysis.objects.exists()
    work(later=True)
    assert platform.posted[0]["text"].startswith("Cause found")


def test_the_person_is_told_when_a_file_never_comes(slack, platform, work):
    platform.script["/files/server.log"] = [(502, {}, b"")] * 20
    slack(platform.mention("", files=[platform.upload(UNKNOWN)]))
    for _ in range(replies.MAX_FETCHES):
        work(later=True)
    assert "could not be fetched" in platform.posted[0]["text"]


def test_a_failed_or_deleted_analysis_is_reported(slack, platform, work):
    slack(platform.command(UNKNOWN))
    attempts.claim(Analysis.objects.get().pk).fail("It ran out of time.")
    work()
    slack(platform.command(UNKNOWN))
    analyses.delete(Analysis.objects.get(status="queued"))
    work()
    failed, deleted = (message["text"] for message in platform.posted)
    assert "It ran out of time." in failed
    assert "was deleted" in deleted


def test_the_sweep_offers_what_is_due_and_ready(slack, platform, monkeypatch):
    offered = []
    monkeypatch.setattr(broker, "send", lambda job, *route: offered.append(job) or True)
    monkeypatch.setattr(broker, "depth", lambda queue: len(offered))
    for text in (UNKNOWN, "search held", "search lost"):
        slack(platform.command(text))
    Reply.objects.filter(text="search held").update(due=timezone.now() + timedelta(hours=1))
    replies.sweep()
    replies.sweep()
    assert offered == [Reply.objects.get(text="search lost").pk]


def test_a_worker_that_lost_its_lease_posts_nothing(slack, platform, work, monkeypatch):
    def overtaken(reply, alive):
        monkeypatch.setattr(replies, "answer", answer)
        work(later=True)
        return answer(reply, alive)

    answer = replies.answer
    slack(platform.command("search ledger"))
    monkeypatch.setattr(replies, "answer", overtaken)
    work()
    assert len(platform.posted) == 1


def test_health_needs_a_chat_worker(frozen, client):
    states = []
    for queue in ("small", "large", "chat"):
        Worker.objects.create(name="w", queue=queue, seen=timezone.now())
        states.append(client.get("/healthz").json()["worker"])
    assert states == ["down", "down", "ok"]


def test_old_rows_are_removed(slack, platform):
    for text in ("search old", "search new"):
        slack(platform.command(text))
    Reply.objects.filter(text="search old").update(created=timezone.now() - timedelta(days=3))
    replies.tidy()
    assert Reply.objects.get().text == "search new"


def test_a_foreign_reply_address_gets_nothing(slack, platform, foreign, configure, work):
    configure(FIRSTFAULT_SLACK_BOT_TOKEN="")
    elsewhere = {"response_url": f"{foreign.url}/hook"}
    assert "FIRSTFAULT_SLACK_HOSTS" in words(slack(platform.command(UNKNOWN) | elsewhere).json())
    slack(platform.shortcut(text=UNKNOWN) | elsewhere)
    platform.script["/hook"] = [(307, {"Location": f"{foreign.url}/hook"}, b"")]
    slack(platform.command(UNKNOWN))
    work()
    assert (platform.requests, foreign.requests) == (["/hook"], [])
    assert list(Reply.objects.values_list("due", flat=True)) == [None, None]


def test_a_foreign_file_is_not_fetched(ask, platform, foreign):
    file, elsewhere = platform.upload(UNKNOWN), foreign.upload(UNKNOWN)["url_private"]
    platform.script["/files/server.log"] = [(302, {"Location": elsewhere}, b"")]
    refusal = "server.log could not be fetched: its address leads to another site."
    assert ask(platform.mention("", files=[file]))["text"] == refusal
    file["url_private"] = elsewhere
    assert ask(platform.mention("", files=[file]))["text"] == refusal
    assert foreign.requests == []


def test_a_redirect_within_the_hosts_is_followed_but_not_for_ever(ask, platform):
    file = platform.upload(b"")
    platform.upload(UNKNOWN, "moved.log")
    platform.script["/files/server.log"] = [(302, {"Location": "moved.log"}, b"")]
    assert ask(platform.mention("", files=[file]))["text"].startswith("Cause found")
    platform.script["/files/server.log"] = [(302, {"Location": "server.log"}, b"")] * 9
    assert "redirects too many times" in ask(platform.mention("", files=[file]))["text"]


def test_an_address_must_match_in_scheme_host_and_port():
    hosts = Hosts.read("FIRSTFAULT_UNSET", ["chat.example"])
    assert "https://CHAT.example:443/hooks/1?a=b" in hosts
    others = [
        "http://chat.example/",
        "https://chat.example:8443/",
        "https://chat.example.other.example/",
        "https://chat.example@other.example/",
        "https://chat.example\\@other.example/",
        "https://other.example/https://chat.example",
        "https://[chat.example/",
        "//chat.example/",
        "",
    ]
    assert [url for url in others if url in hosts] == []


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("FIRSTFAULT_SLACK_BOT_TOKEN", "xapp-swapped"),
        ("FIRSTFAULT_SLACK_APP_TOKEN", "xoxb-swapped"),
        ("FIRSTFAULT_SLACK_SIGNING_SECRET", ""),
        ("FIRSTFAULT_SLACK_HOSTS", "*.example"),
        ("FIRSTFAULT_SLACK_API_URL", "nowhere"),
        ("FIRSTFAULT_MATTERMOST_URL", ""),
        ("FIRSTFAULT_MATTERMOST_TOKEN", ""),
    ],
)
def test_a_bad_setting_is_named(configure, name, value):
    with pytest.raises(SettingError, match=name) as refusal:
        configure(**{name: value})
    assert "swapped" not in str(refusal.value)
