import json
import uuid

import pytest

from tests.support.samples import HEALTHY, SLUG, UNKNOWN
from troubleshoot.models import Analysis, Chunk, Feedback, Result, StoredFile

pytestmark = pytest.mark.usefixtures("inline_worker")
JSON = "application/json"


@pytest.mark.parametrize("name", [uuid.uuid4(), "nonsense"], ids=["absent", "malformed"])
def test_an_unknown_id(client, refused, name):
    refused(client.get(f"/api/v1/analyses/{name}"), 404, "no analysis")


def test_an_unknown_route_method_or_file(client, post, refused):
    refused(client.get("/api/v1/nothing"), 404, "openapi.json")
    response = client.put("/api/v1/analyses")
    refused(response, 405, "method")
    assert set(response["Allow"].split(", ")) == {"GET", "POST"}
    refused(client.get(f"{post()['Location']}/log?file=other"), 404, "pasted.log")


def test_the_list_is_filtered_and_paged(client, post, django_assert_num_queries):
    ids = [post(log).json()["id"] for log in (UNKNOWN, HEALTHY, UNKNOWN, UNKNOWN)]
    with django_assert_num_queries(2):
        first = client.get("/api/v1/analyses?verdict=unknown_cause&limit=2").json()
    second = client.get(first["next"]).json()
    assert [item["id"] for item in first["items"] + second["items"]] == [ids[3], ids[2], ids[0]]
    assert (first["count"], second["next"]) == (3, None)


def test_running_again_uses_todays_entries(post, request):
    first = post().json()
    request.getfixturevalue("taught")
    again = post("", path=f"/{first['id']}/rerun?wait=5")
    assert first["diagnosis"]["verdict"] == "unknown_cause"
    assert again.status_code == 200
    assert again.json()["diagnosis"]["findings"][0]["signature"] == SLUG


def test_adding_a_file_gives_a_new_diagnosis(post):
    first = post(HEALTHY).json()
    again = post(UNKNOWN, path=f"/{first['id']}/files?wait=5").json()
    assert (first["diagnosis"]["verdict"], again["id"]) == ("no_failure", first["id"])
    assert again["diagnosis"]["findings"][0]["evidence"]["file"] == "pasted-2.log"


def test_the_limits_hold_for_the_whole_incident(post, refused, monkeypatch):
    monkeypatch.setenv("FIRSTFAULT_MAX_LOG_BYTES", str(len(UNKNOWN) + 10))
    refused(post(path=f"/{post().json()['id']}/files"), 413, "FIRSTFAULT_MAX_LOG_BYTES")
    assert StoredFile.objects.count() == 1
    assert Analysis.objects.get().status == "done"


def test_a_fact_is_added_and_taken_back(post, refused):
    path = f"/{post().json()['id']}/facts?wait=5"

    def gpus(value):
        facts = post(json.dumps({"facts": {"gpu": value}}), JSON, path).json()["diagnosis"]["facts"]
        return [fact["value"] for fact in facts if fact["name"] == "gpu"]

    assert gpus("Tesla T4") == ["Tesla T4"]
    assert gpus("") == []
    refused(post('{"facts": {"No Name": "x"}}', JSON, path), 400, "lower-case")
    refused(post('{"fact": {}}', JSON, path), 422, "facts: Field required")
    refused(post("{", JSON, path), 400, "not valid JSON")
    refused(post('{"a', JSON, path), 400, "string starting at line 1")


def test_a_version_fact_must_be_a_version(post, refused):
    path = f"/{post().json()['id']}/facts?wait=5"
    refused(post('{"facts": {"vllm_version": "banana"}}', JSON, path), 400, "not 'banana'")
    facts = {"vllm_version": "v0.8.5.post1+cu128", "driver_version": "535.104.05", "x_version": ""}
    assert post(json.dumps({"facts": facts}), JSON, path).status_code == 200


def test_feedback_is_counted_on_the_runbook_and_outlives_its_analysis(client, post, taught):
    location = post()["Location"]
    client.post(f"{location}/feedback", {"worked": True, "note": "Unsealed it"}, JSON)
    assert client.get(f"{location}/feedback").json()["items"][0]["note"] == "Unsealed it"
    assert client.delete(location).status_code == 204
    assert client.get(location).status_code == 404
    assert not any(model.objects.exists() for model in (Analysis, Result, StoredFile, Chunk))
    runbook = client.get(f"/api/v1/runbooks/{SLUG}").json()
    assert (runbook["worked"], runbook["did_not_work"]) == (1, 0)


def test_feedback_on_a_runbook_that_was_not_offered(client, post, refused):
    body = {"worked": False, "signature": "another"}
    refused(client.post(f"{post()['Location']}/feedback", body, JSON), 400, "not among")
    assert not Feedback.objects.exists()


def test_a_viewer_deletes_only_their_own(client, post, sign_in, refused):
    sign_in("editor")
    theirs = post()["Location"]
    sign_in("viewer")
    refused(client.delete(theirs), 403, "another person's")
    assert client.delete(post()["Location"]).status_code == 204
    sign_in("admin")
    assert client.delete(theirs).status_code == 204


def test_a_supplied_fact_whose_name_tells_a_secret_is_masked(post):
    created = post().json()["id"]
    facts = {"api_key": "hunter2", "db_password": "two words", "max_tokens": "4096"}
    assert post(json.dumps({"facts": facts}), JSON, f"/{created}/facts").status_code == 200
    kept = {"api_key": "[REDACTED]", "db_password": "[REDACTED]", "max_tokens": "4096"}
    assert Analysis.objects.get().facts == kept
