"""A finding's trace, from the command line, the API and the result page."""

import io
import json
import zipfile

import pytest
from pytest_django.asserts import assertContains, assertNotContains

from tests.support.chat import Platform
from troubleshoot.cli import main
from troubleshoot.models import Analysis

LOG = """\
INFO:     Application startup complete.
ValueError: the image is 0 pixels wide
INFO:     127.0.0.1:1 - "POST /v1/completions HTTP/1.1" 200 OK
OSError: gate 3 is shut
"""
# The rule and the line of each step, for each finding.
TRACES = [[("error", 4), ("after-survived-error", 2)], [("outlived", 3)]]


@pytest.fixture
def diagnose(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.log").write_text(LOG)

    def run(*options):
        assert main(["diagnose", *options, "a.log"]) == 1
        return capsys.readouterr().out

    return run


def pop_traces(diagnosis):
    traces = [finding.pop("trace") for finding in diagnosis["findings"]]
    assert all(step["why"] for trace in traces for step in trace)
    return [[(step["rule"], step["line"]) for step in trace] for trace in traces]


def test_explain_adds_the_traces_and_nothing_else(diagnose):
    explained = json.loads(diagnose("--json", "--explain"))
    assert pop_traces(explained) == TRACES
    assert explained == json.loads(diagnose("--json"))


def test_the_report_has_each_step_only_on_request(diagnose):
    step = "outlived (line 3): The server outlived it: it was working at line 3."
    assert step in " ".join(diagnose("--explain").split())
    assert "outlived (line" not in diagnose()


def test_a_server_explains_too(diagnose, server):
    assert pop_traces(json.loads(diagnose("--json", "--explain", "--server", server.url))) == TRACES
    assert "trace" not in json.loads(diagnose("--json", "--server", server.url))["findings"][0]


def test_a_server_that_cannot_explain_is_named(diagnose):
    answer = {"id": "1", "status": "done", "url": "u", "diagnosis": json.loads(diagnose("--json"))}
    with Platform() as earlier:
        earlier.script["/api/v1/analyses"] = [(201, {}, answer)]
        assert "needs a newer server" in diagnose("--explain", "--server", earlier.url)


def test_the_api_sends_traces_only_on_request(client, analysed):
    path = f"/api/v1/analyses/{analysed(LOG).pk}"
    explained = client.get(f"{path}?explain=true").json()["diagnosis"]
    assert pop_traces(explained) == TRACES
    assert explained == client.get(path).json()["diagnosis"]


def test_the_page_links_each_step_to_its_line_while_the_log_is_kept(client, analysed):
    analysis = analysed(LOG)
    page = client.get(analysis.get_absolute_url())
    assertContains(page, "Why this line?")
    assertContains(page, "<code>after-survived-error</code>")
    assertContains(page, 'line=2">server.log:2</a>')
    Analysis.objects.update(expired=True)
    page = client.get(analysis.get_absolute_url())
    assertContains(page, "<span>server.log:2</span>")
    assertNotContains(page, "server.log:2</a>")


def test_a_files_name_in_a_reason_stays_text(client, inline_worker):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("a.log", LOG.splitlines()[-1])
        archive.writestr("<b>{line}.log", "OSError: the lock is held")
    answer = client.post("/api/v1/analyses", packed.getvalue(), content_type="application/zip")
    page = client.get(answer.json()["url"])
    assertContains(page, "&lt;b&gt;{line}.log, by the clocks")
    assertNotContains(page, "<b>{line}")
