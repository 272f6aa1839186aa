from urllib.parse import parse_qs, urlsplit

import pytest
from pytest_django.asserts import assertContains, assertNotContains

from tests.support.entries import HEALTHY_LOG, KNOWN_LOG, UNKNOWN_LOG
from troubleshoot.messages.steps import first_step
from troubleshoot.models import Analysis, Feedback, Worker
from troubleshoot.views.bug_report import upstream_search


def page(client, analysis):
    return client.get(analysis.get_absolute_url())


def test_a_known_cause_shows_verdict_then_evidence_then_command_then_fallout(client, analysed):
    text = page(client, analysed(KNOWN_LOG)).text
    order = [
        "<h1>The widget spool is full",
        "server.log:3",
        "Copy</button>",
        "supervisor gave up</b>",
    ]
    positions = [text.index(each) for each in order]
    assert positions == sorted(positions)
    assert "INFO opening the spool" in text


@pytest.mark.parametrize(("confidence", "section"), [("high", "Fix"), ("medium", "Check")])
def test_a_doubtful_cause_is_checked_before_it_is_fixed(client, analysed, confidence, section):
    context = page(client, analysed(KNOWN_LOG)).context
    finding = context["best"].model_copy(update={"confidence": confidence})
    lead_in, command = first_step(finding, context["parts"])
    assert (command.section, lead_in) in (("Fix", "Make room."), ("Check", "Look at the disk."))
    assert command.section == section


def test_a_fix_that_lacks_a_derived_value_comes_after_the_check(client, analysed):
    context = page(client, analysed(KNOWN_LOG)).context
    *before, fix = context["parts"]
    parts = [*before, fix.model_copy(update={"unfilled": ["world_size"]})]
    assert first_step(context["best"], parts)[1].section == "Check"


def test_an_unknown_error_offers_a_search_and_a_draft(client, analysed):
    analysis = analysed(UNKNOWN_LOG)
    response = page(client, analysis)
    assertContains(response, "flux ledger 7")
    assertContains(response, "https://github.com/search?")
    assertContains(response, f"/teach/new?from={analysis.pk}")


def test_the_upstream_link_holds_no_path_host_or_number():
    link = upstream_search("OSError: cannot reach db.corp.example:5432 for /srv/secret 42", "vllm")
    assert parse_qs(urlsplit(link).query)["q"] == [
        "OSError cannot reach for repo:vllm-project/vllm"
    ]


def test_a_healthy_log_points_to_symptom_search(client, analysed):
    assertContains(page(client, analysed(HEALTHY_LOG)), "Still in trouble?")


def test_adding_the_missing_log_gives_a_new_diagnosis(client, analysed):
    analysis = analysed("ERROR the widget supervisor gave up\n")
    assertContains(page(client, analysis), "cat worker.log")
    response = client.post(f"/analyses/{analysis.pk}/files", {"log": KNOWN_LOG}, follow=True)
    assertContains(response, "<h1>The widget spool is full")


def test_a_supplied_fact_fills_the_command(client, analysed):
    url = f"/analyses/{analysed(KNOWN_LOG).pk}/facts"
    response = client.post(url, {"name": "other_dir", "value": "/a b"}, follow=True)
    assert response.context["parts"][-1].text == "du -sh /var/spool/a '/a b'"


def test_feedback_reaches_the_next_incident_and_the_runbook(client, analysed):
    first = analysed(KNOWN_LOG)
    client.post(f"/analyses/{first.pk}/feedback", {"outcome": "worked", "note": "emptied it"})
    later = page(client, analysed(KNOWN_LOG.replace("12", "99")))
    assertContains(later, first.get_absolute_url())
    assertContains(later, "emptied it")
    runbook = client.get("/runbooks/spool-full")
    for words in ("emptied it", "Matched 2 times", "Worked 1 · Did not work 0"):
        assertContains(runbook, words)


def test_a_deleted_incident_s_note_is_on_no_page(client, analysed):
    first, later = analysed(KNOWN_LOG), analysed(KNOWN_LOG)
    client.post(f"/analyses/{first.pk}/feedback", {"outcome": "worked", "note": "emptied it"})
    client.post(f"/analyses/{first.pk}/delete")
    runbook = client.get("/runbooks/spool-full")
    assertNotContains(page(client, later), "emptied it")
    assertNotContains(runbook, "emptied it")
    assertContains(runbook, "Worked 1 · Did not work 0")


@pytest.mark.parametrize(
    ("role", "allowed"), [("author", True), ("viewer", False), ("editor", True)]
)
def test_who_removes_a_note(client, analysed, sign_in, django_user_model, role, allowed):
    first, later = analysed(KNOWN_LOG), analysed(KNOWN_LOG)
    action = f"/analyses/{first.pk}/feedback"
    client.force_login(django_user_model.objects.create(username="author"))
    client.post(action, {"outcome": "worked", "note": "emptied it"})
    if role != "author":
        sign_in(role)
    note = Feedback.objects.get().pk
    for path in (first.get_absolute_url(), later.get_absolute_url(), "/runbooks/spool-full"):
        text = client.get(path).text
        assert "emptied it" in text
        assert (f'<button name="remove" value="{note}">' in text) == allowed, path
    response = client.post("/notes/remove", {"remove": note, "next": "/runbooks/spool-full"})
    expected = (302, "/runbooks/spool-full") if allowed else (403, None)
    assert (response.status_code, response.get("Location")) == expected
    assert Feedback.objects.exists() != allowed


def test_a_note_can_be_removed_where_there_is_no_cause(client, analysed):
    healthy = analysed("INFO:     Application startup complete.\n")
    action = f"/analyses/{healthy.pk}/feedback"
    client.post(action, {"outcome": "worked", "note": "all quiet"})
    assertContains(page(client, healthy), "all quiet")
    form = {"remove": Feedback.objects.get().pk, "next": "//elsewhere.example/"}
    assert client.post("/notes/remove", form).url == "/"
    assert client.post("/notes/remove", form).status_code == 404


def test_a_note_that_outlived_its_incident_in_an_earlier_release_can_be_removed(client, analysed):
    analysed(KNOWN_LOG)
    note = Feedback.objects.create(signature="spool-full", worked=True, note="emptied it")
    assertContains(client.get("/runbooks/spool-full"), f'name="remove" value="{note.pk}"')
    client.post("/notes/remove", {"remove": note.pk})
    assert not Feedback.objects.exists()


def test_feedback_needs_an_outcome(client, analysed):
    assert client.post(f"/analyses/{analysed(KNOWN_LOG).pk}/feedback").status_code == 400
    assert not Feedback.objects.exists()


def test_the_bug_report_is_redacted_and_fenced(client, analysed):
    token = "hf_" + "aB3dE5gH7j" * 3 + "kLmN"
    report = page(client, analysed(f"HF_TOKEN={token}\n```\n{KNOWN_LOG}")).context["report"]
    assert token not in report
    assert "````text\nHF_TOKEN=" in report
    assert "the widget supervisor gave up" in report


def test_log_text_file_names_and_notes_stay_text(client, analysed):
    attack = "<img/src=x/onerror=alert(1)>"
    known = analysed(KNOWN_LOG.replace("/var/spool/a", attack), name=f'">{attack}')
    unknown = analysed(UNKNOWN_LOG.replace("ledger", attack), name=attack)
    client.post(f"/analyses/{known.pk}/feedback", {"outcome": "failed", "note": attack})
    paths = ["/", "/incidents", "/teach", "/runbooks/spool-full", f"/teach/new?from={unknown.pk}"]
    for analysis in (known, unknown):
        paths += [f"/analyses/{analysis.pk}{rest}" for rest in ("", "/log", "/log/search?q=img")]
    for path in paths:
        response = client.get(path)
        assertContains(response, "onerror")
        assertNotContains(response, "<img/")


def test_deleting_removes_the_incident(client, analysed):
    analysis = analysed(KNOWN_LOG)
    assert client.post(f"/analyses/{analysis.pk}/delete").url == "/incidents"
    assertContains(page(client, analysis), "may have been deleted", status_code=404)


def test_a_viewer_cannot_delete_another_s_incident(client, analysed, sign_in):
    analysis = analysed(KNOWN_LOG)
    sign_in("viewer")
    assert client.post(f"/analyses/{analysis.pk}/delete").status_code == 403
    assertNotContains(page(client, analysis), "/delete")


def test_progress_shows_the_share_read_then_reloads_the_page(client):
    analysis = Analysis.objects.create(status="running", progress=40)
    url = f"/analyses/{analysis.pk}/progress"
    assertContains(client.get(url), 'value="40"')
    Analysis.objects.update(status="failed", error="The disk caught fire.")
    assert client.get(url)["HX-Refresh"] == "true"
    assertContains(page(client, analysis), "The disk caught fire.")


def test_a_queue_without_a_worker_says_so(client):
    analysis = Analysis.objects.create()
    assertContains(page(client, analysis), "No worker is answering")
    Worker.objects.create(name="w", queue=analysis.queue, seen=analysis.created)
    assertNotContains(page(client, analysis), "No worker is answering")


def test_the_diagnosis_outlives_its_logs(client, analysed):
    analysis = analysed(KNOWN_LOG)
    analysis.files.all().delete()
    Analysis.objects.update(expired=True)
    assertContains(page(client, analysis), "widget spool /var/spool/a is full")
    assert client.get(f"/analyses/{analysis.pk}/log").status_code == 410
