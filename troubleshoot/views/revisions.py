"""An entry's history, and the changes that need no editor."""

from itertools import zip_longest

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from knowledgebase.editing import ConflictError, roll_back, save_entry, set_enabled
from knowledgebase.loader import EntryError, parse_entry
from knowledgebase.models import Origin, Revision, Signature
from knowledgebase.rendering.diffs import compare
from troubleshoot.access.callers import caller_of
from troubleshoot.engine import InputError
from troubleshoot.views.parameters import number

PAGE_SIZE = 20


@require_safe
def revisions(request: HttpRequest, slug: str) -> HttpResponse:
    row = get_object_or_404(Signature, slug=slug)
    page = Paginator(row.revisions.all(), PAGE_SIZE).get_page(request.GET.get("page"))
    # One more than the page holds, for the diff of its oldest revision.
    shown = list(row.revisions.all()[max(page.start_index() - 1, 0) : page.end_index() + 1])
    context = {
        "section": "runbooks",
        "row": row,
        "page": page,
        "history": [
            (revision, compare(previous.text if previous else "", revision.text))
            for revision, previous in zip_longest(shown[:PAGE_SIZE], shown[1:])
        ],
        "upgrade": row.original_changed
        and compare(row.overridden_text or row.text, row.shipped_text),
    }
    return render(request, "teach/revisions.html", context)


@require_POST
def change(request: HttpRequest, slug: str) -> HttpResponse:
    row = get_object_or_404(Signature, slug=slug)
    try:
        revision = _apply(request, row)
    except ConflictError as error:
        messages.error(request, f"{error} Nothing was changed: look at it again first.")
    except EntryError as error:
        messages.error(request, f"Nothing was changed. {error}")
    except Revision.DoesNotExist:
        raise Http404 from None
    else:
        messages.success(request, f"{revision.note}.")
    return redirect("revisions", slug)


def _apply(request: HttpRequest, row: Signature) -> Revision:
    author, base = caller_of(request).name, number(request.POST, "base_revision", -1)
    action = request.POST.get("action")
    if earlier := number(request.POST, "roll_back", 0):
        return roll_back(row.slug, earlier, author=author, base_revision=base)
    if action in ("on", "off"):
        return set_enabled(row.slug, action == "on", author=author, base_revision=base)
    if row.origin != Origin.OVERRIDE or action not in ("restore", "keep"):
        raise InputError("That is not something that can be done to this entry.")
    text, note = (
        (row.shipped_text, "Went back to the bundled entry")
        if action == "restore"
        else (row.text, "Kept the override after an upgrade")
    )
    entry = parse_entry(row.slug, text)
    return save_entry(entry, text=text, author=author, base_revision=base, note=note)
