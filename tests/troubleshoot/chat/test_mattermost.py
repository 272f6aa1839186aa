from urllib.parse import urlencode

import pytest

from tests.support.chat import FORM, MATTERMOST_TOKEN
from tests.support.programs import free_port
from tests.support.samples import SLUG, UNKNOWN
from troubleshoot.chat.models import Reply
from troubleshoot.models import Analysis, Feedback


@pytest.fixture
def command(bots, client, platform):
    def send(text, **changes):
        form = platform.command(text) | {"token": MATTERMOST_TOKEN} | changes
        return client.post("/chat/mattermost", urlencode(form), FORM)

    return send


@pytest.mark.parametrize("token", ["", "wrong", "é", MATTERMOST_TOKEN + "x"])
def test_a_wrong_token_is_refused_before_any_work(command, token, django_assert_num_queries):
    with django_assert_num_queries(0):
        assert command(UNKNOWN, token=token).status_code == 403


def test_help_is_inline(command):
    response = command("help")
    assert response["Content-Type"] == "application/json"
    assert response.json()["response_type"] == "ephemeral"
    assert "`/firstfault search WORDS`" in response.json()["text"]
    assert not Reply.objects.exists()


def test_a_log_gets_one_reply(command, platform, work):
    for _ in range(2):
        acknowledgement = command(f"```\n{UNKNOWN}```", trigger_id="t1").json()
    work()
    link = f"[Open the full result](http://testserver/analyses/{Analysis.objects.get().pk})"
    [reply] = platform.posted
    assert acknowledgement["text"].endswith(link)
    assert (reply["response_type"], reply["skip_slack_parsing"]) == ("ephemeral", True)
    assert reply["text"].split("\n\n") == [
        "**Cause found: The quota ledger is sealed**",
        "The nightly job sealed a shard of the ledger.",
        "```text\nRuntimeError: quota ledger shard 7 is sealed\n```\n"
        "*pasted.log, line 6 · high confidence*",
        "Remove the seal.",
        "```bash\nrm /srv/ledger/7/sealed\n```\n*Fix · risk: restart · syntax only*",
        link,
    ]


def test_search(command, platform, work):
    command("search sealed ledger")
    work()
    assert f"(http://testserver/runbooks/{SLUG})" in platform.posted[0]["text"]


def test_buttons_record_feedback_and_cannot_be_made_up(command, client, platform, work):
    def press(context):
        body = {"user_name": "oncall", "context": context}
        return client.post("/chat/mattermost", body, "application/json")

    command(UNKNOWN)
    work()
    worked, failed = (
        each["integration"] for each in platform.posted[0]["attachments"][0]["actions"]
    )
    assert worked["url"] == "http://testserver/chat/mattermost"
    altered = {"vote": "x" + worked["context"]["vote"]}
    assert [press(each).status_code for each in (altered, {}, None, {"vote": 1})] == [403] * 4
    assert not Feedback.objects.exists()
    assert press(failed["context"]).json()["ephemeral_text"] == "Recorded: did not work. Thank you."
    assert list(Feedback.objects.values_list("author", "signature", "worked")) == [
        ("oncall on Mattermost", SLUG, False)
    ]


def test_a_foreign_reply_address_is_refused(command, foreign, work):
    answer = command(UNKNOWN, response_url=f"{foreign.url}/hook").json()
    work()
    assert "MATTERMOST" in answer["text"]
    assert (foreign.requests, Analysis.objects.count()) == ([], 0)


def test_a_reply_over_http_goes_past_the_proxy(command, platform, work, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    command(f"```\n{UNKNOWN}```")
    work()
    assert len(platform.posted) == 1
