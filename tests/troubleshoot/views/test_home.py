import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support.entries import KNOWN_LOG
from troubleshoot.incidents.store import read_chunks
from troubleshoot.models import Analysis


def stored():
    return {file.name: b"".join(read_chunks(file)) for file in Analysis.objects.get().files.all()}


@pytest.mark.parametrize("log", [KNOWN_LOG, KNOWN_LOG * 2000])
def test_a_paste_is_stored_whole_and_leads_to_its_result(client, log):
    response = client.post("/analyses", {"log": log})
    assert response.url == Analysis.objects.get(signature="spool-full").get_absolute_url()
    assert stored() == {"pasted.log": log.encode()}


def test_words_with_a_file_are_part_of_the_incident(client):
    client.post("/analyses", {"log": "it broke", "file": SimpleUploadedFile("a.log", b"x\n")})
    assert stored() == {"pasted.log": b"it broke", "a.log": b"x\n"}


def test_plain_words_lead_to_search_and_store_nothing(client):
    response = client.post("/analyses", {"log": " llama never stops\r\n"})
    assert response.url == "/runbooks?q=llama+never+stops"
    assert not Analysis.objects.exists()


def test_a_token_among_the_words_stays_out_of_the_address(client):
    token = "hf_" + "aB3dE5gH7j" * 3 + "kLmN"
    assert token not in client.post("/analyses", {"log": f"why is {token} refused"}).url


@pytest.mark.parametrize(
    ("path", "log"), [("/analyses", "widget spool /a is full"), ("/analyses?as_log", "it broke")]
)
def test_words_are_a_log_when_an_entry_or_the_reader_says_so(client, path, log):
    assert client.post(path, {"log": log}).url.startswith("/analyses/")


@pytest.mark.parametrize(
    ("content", "reason"), [(None, "empty"), (b"\x7fELF" + bytes(range(256)) * 20, "binary")]
)
def test_bad_input_is_refused_with_the_reason(client, content, reason):
    files = {"file": SimpleUploadedFile("a.so", content)} if content else {}
    response = client.post(
        "/analyses", {"log": " ", **files}, headers={"Accept": "application/json"}
    )
    assert response.status_code == 400
    assert reason in response.json()["detail"]
    assert not Analysis.objects.exists()


def test_only_listed_samples_can_be_tried(client):
    assert client.post("/samples/absent").status_code == 404
