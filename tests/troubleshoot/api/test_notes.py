import pytest

from tests.support.samples import SLUG
from troubleshoot.access import tokens
from troubleshoot.chat.models import Reply
from troubleshoot.engine import InputError
from troubleshoot.incidents import analyses
from troubleshoot.models import Feedback

pytestmark = pytest.mark.usefixtures("inline_worker")


@pytest.fixture
def note(client):
    """Add a note to an analysis, and return its address."""

    def add(location):
        body = {"worked": True, "note": "Unsealed it"}
        created = client.post(f"{location}/feedback", body, "application/json").json()
        return f"{location}/feedback/{created.get('id')}"

    return add


def test_deleting_an_incident_leaves_only_the_bare_vote(client, post, note, taught):
    deleted, other = post().json(), post()["Location"]
    Reply.objects.create(analysis_id=deleted["id"], text="the log", files=["F1"], notice="a line")
    note(f"/api/v1/analyses/{deleted['id']}")
    note(other)
    client.delete(f"/api/v1/analyses/{deleted['id']}")
    left = Feedback.objects.filter(analysis=None)
    assert list(left.values_list("signature", "note", "author", "fingerprint")) == [
        (SLUG, "", "", "")
    ]
    assert list(Reply.objects.values_list("text", "files", "notice")) == [("", [], "")]
    assert client.get(f"{other}/feedback").json()["items"][0]["note"] == "Unsealed it"


def test_a_vote_that_no_runbook_counts_goes_with_its_incident(client, post, note):
    location = post()["Location"]
    note(location)
    client.delete(location)
    assert not Feedback.objects.exists()


def test_a_note_that_loses_a_race_with_the_deletion_is_refused(post):
    analysis = analyses.find(post().json()["id"])
    assert analysis.diagnosis
    analyses.delete(analysis)
    with pytest.raises(InputError, match="has been deleted"):
        analyses.record_feedback(analysis, True, "ada", "Too late")


def test_removing_a_note_takes_its_vote_back(client, post, note, taught, refused):
    location, other = post()["Location"], post()["Location"]
    first, second = note(location), note(location)
    refused(client.delete(first.replace(location, other)), 404, "no such feedback")
    assert client.delete(first).status_code == 204
    refused(client.delete(first), 404, "no such feedback")
    refused(client.delete(f"{location}/feedback/{10**30}"), 404, "no such feedback")
    [kept] = client.get(f"{location}/feedback").json()["items"]
    assert second == f"{location}/feedback/{kept['id']}"
    assert client.get(f"/api/v1/runbooks/{SLUG}").json()["worked"] == 1


def test_a_note_is_removed_by_its_author_or_an_editor(client, post, note, sign_in, refused):
    def bearer(name, scopes, user=None):
        return {"Authorization": f"Bearer {tokens.create(name, scopes, 1, user)[1]}"}

    viewer = sign_in("viewer")
    location = post()["Location"]
    first, second = note(location), note(location)
    bot = bearer("viewer", ["analyse"])  # A token may have a user's name.
    refused(client.delete(first, headers=bot), 403, "another person's")
    assert client.delete(first, headers=bearer("laptop", ["analyse"], viewer)).status_code == 204
    voted = client.post(f"{location}/feedback", {"worked": False}, "application/json", headers=bot)
    of_bot = f"{location}/feedback/{voted.json()['id']}"
    refused(client.delete(of_bot), 403, "another person's")
    assert client.delete(of_bot, headers=bot).status_code == 204
    sign_in("editor")
    assert client.delete(second).status_code == 204
    assert not Feedback.objects.exists()
