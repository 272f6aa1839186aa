"""What the buttons and forms of the result page do."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from troubleshoot.access import requires, streams_body
from troubleshoot.access.callers import caller_of
from troubleshoot.engine import InputError
from troubleshoot.http.refusals import refusal
from troubleshoot.http.uploads import Upload
from troubleshoot.incidents import analyses, notes
from troubleshoot.models import Analysis, Feedback
from troubleshoot.views.home import WAIT_SECONDS, go_to
from troubleshoot.views.parameters import number


@requires("analyse")
@streams_body
@require_POST
def add_files(request: HttpRequest, pk: UUID) -> HttpResponse:
    analysis = get_object_or_404(Analysis, pk=pk)
    analyses.add_files(analysis, Upload(request))
    return _show_new_result(request, analysis)


@requires("analyse")
@require_POST
def add_fact(request: HttpRequest, pk: UUID) -> HttpResponse:
    analysis = get_object_or_404(Analysis, pk=pk)
    analyses.add_facts(analysis, {request.POST.get("name", ""): request.POST.get("value", "")})
    return _show_new_result(request, analysis)


@requires("analyse")
@require_POST
def run_again(request: HttpRequest, pk: UUID) -> HttpResponse:
    analysis = get_object_or_404(Analysis, pk=pk)
    analyses.run_again(analysis)
    messages.success(request, "Run again with today’s entries.")
    return _show_new_result(request, analysis)


@requires("analyse")
@require_POST
def give_feedback(request: HttpRequest, pk: UUID) -> HttpResponse:
    analysis = get_object_or_404(Analysis, pk=pk)
    outcome = request.POST.get("outcome")
    if outcome not in ("worked", "failed"):
        raise InputError("Choose either “Worked” or “Did not work”.")
    caller, note = caller_of(request), request.POST.get("note", "")
    analyses.record_feedback(
        analysis, outcome == "worked", caller.name, note, author_key=notes.author_key(caller)
    )
    return redirect(f"{analysis.get_absolute_url()}#feedback")


@requires("analyse")
@require_POST
def remove_note(request: HttpRequest) -> HttpResponse:
    feedback = get_object_or_404(Feedback, pk=number(request.POST, "remove", 0))
    if not notes.may_remove(caller_of(request), feedback):
        return refusal(request, 403, "Only an editor, or whoever wrote it, can remove a note.")
    notes.remove(feedback)
    messages.success(request, "The note is removed.")
    page = request.POST.get("next", "")
    is_ours = url_has_allowed_host_and_scheme(page, allowed_hosts=None)
    return HttpResponseRedirect(page if is_ours else "/")


@requires("analyse")
@require_POST
def delete(request: HttpRequest, pk: UUID) -> HttpResponse:
    analysis = get_object_or_404(Analysis, pk=pk)
    if not analyses.may_delete(caller_of(request), analysis):
        return refusal(request, 403, "Only an editor, or whoever sent it, can delete an incident.")
    analyses.delete(analysis)
    messages.success(request, "The incident is deleted, with its logs and notes.")
    return redirect("overview")


def _show_new_result(request: HttpRequest, analysis: Analysis) -> HttpResponse:
    analysis.refresh_from_db()
    return go_to(request, analyses.wait_for(analysis, WAIT_SECONDS).get_absolute_url())
