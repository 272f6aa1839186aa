import pytest
from django.utils import timezone

from knowledgebase.editing import save_entry
from knowledgebase.loader import parse_entry
from tests.support.chat import Platform, signed
from tests.support.samples import ENTRY, SLUG
from troubleshoot.chat import replies
from troubleshoot.chat.models import Reply
from troubleshoot.incidents import runner
from troubleshoot.models import Analysis
from troubleshoot.site import chat_settings


@pytest.fixture
def platform():
    with Platform() as running:
        yield running


@pytest.fixture
def foreign():
    """A second platform, which no setting names."""
    with Platform() as running:
        yield running


@pytest.fixture
def configure(settings, monkeypatch, platform):
    def read(**changes):
        for name, value in (platform.settings | changes).items():
            monkeypatch.setenv(name, value)
        settings.SLACK, settings.MATTERMOST = (
            chat_settings.Slack.read(),
            chat_settings.Mattermost.read(),
        )

    return read


@pytest.fixture
def bots(configure, login_on):
    configure()
    save_entry(parse_entry(SLUG, ENTRY), text=ENTRY, author="test", base_revision=0)


@pytest.fixture
def slack(bots, client):
    def send(payload, headers=None, **signing):
        body, signature = signed(payload, **signing)
        kind = signature.pop("Content-Type")
        return client.generic(
            "POST", "/chat/slack", body, kind, headers=signature | (headers or {})
        )

    return send


@pytest.fixture
def work(db):
    """Do in this process what the workers would. With `later`, every backoff has passed."""

    def run(later=False):
        if later:
            Reply.objects.exclude(due=None).update(due=timezone.now())
        for _ in range(2):
            for analysis in Analysis.objects.filter(status="queued"):
                runner.run(analysis.pk)
            for reply in Reply.objects.all():
                replies.advance(reply.pk)

    return run


@pytest.fixture
def ask(slack, work, platform):
    """Send a payload, do the work, and return the one message that it leads to."""

    def send(payload):
        platform.posted.clear()
        assert slack(payload).status_code == 200
        work()
        [message] = platform.posted
        return message

    return send
