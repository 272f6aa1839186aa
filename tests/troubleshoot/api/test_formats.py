import pytest

from tests.support.chat import breaks_limits, words
from tests.support.samples import SLUG
from troubleshoot.incidents import attempts
from troubleshoot.models import Analysis


@pytest.fixture(params=["markdown", "slack"])
def format(request):
    return request.param


@pytest.fixture
def text_of(format):
    def text(response, status):
        assert response.status_code == status, response.content
        if format == "markdown":
            assert response["Content-Type"] == "text/markdown; charset=utf-8"
            return response.content.decode()
        assert not breaks_limits(response.json())
        return words(response.json())

    return text


def test_an_analysis_as_a_message(taught, inline_worker, post, client, format, text_of):
    response = post(path=f"?format={format}")
    text = text_of(response, 201)
    assert "rm /srv/ledger/7/sealed" in text
    assert text_of(client.get(f"{response['Location']}?format={format}"), 200) == text
    assert text_of(client.post(f"{response['Location']}/rerun?format={format}"), 200) == text


def test_a_pending_or_failed_analysis_is_a_message_too(post, client, format, text_of):
    response = post(path=f"?format={format}")
    analysis = Analysis.objects.get()
    assert analysis.get_absolute_url() in text_of(response, 202)
    attempts.claim(analysis.pk).fail("Out of time.")
    assert "Out of time." in text_of(client.get(f"{response['Location']}?format={format}"), 200)


def test_runbooks_as_messages(taught, client, format, text_of):
    found = text_of(client.get(f"/api/v1/runbooks?q=ledger&format={format}"), 200)
    assert f"http://testserver/runbooks/{SLUG}" in found
    runbook = text_of(client.get(f"/api/v1/runbooks/{SLUG}?format={format}"), 200)
    assert "rm /srv/ledger/{{ shard }}/sealed" in runbook
    assert "fill in: shard" in runbook


def test_an_unknown_format_is_refused_and_nothing_is_stored(post, refused):
    refused(post(path="?format=teams"), 422, "format")
    assert not Analysis.objects.exists()
