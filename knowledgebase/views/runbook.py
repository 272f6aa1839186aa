"""One runbook, with the snippets for the release that the reader picks."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from knowledgebase.active import library
from knowledgebase.models import Signature
from knowledgebase.snippets import fill_parts, runbook_versions
from knowledgebase.snippets.releases import range_in_words, short
from knowledgebase.vocabulary import version_fact

_BASES = {
    "reported-fixed": "A report that was resolved",
    "documented": "Official documentation",
    "read-from-source": "Upstream source code",
}


@require_safe
def runbook(request: HttpRequest, slug: str) -> HttpResponse:
    known = library()
    renamed = known.get(slug)
    if renamed and renamed.slug != slug:
        return redirect("runbook", renamed.slug)
    row = Signature.objects.select_related("fix").filter(slug=slug).first()
    if not row:
        raise Http404(f"There is no runbook named {slug}.")
    entry = row.entry
    offered = runbook_versions(entry)
    chosen = {
        stack: release
        for stack, releases in offered.items()
        if (release := request.GET.get(stack, "")) in releases
    }
    facts = {version_fact(stack): release for stack, release in chosen.items()}
    context = {
        "section": "runbooks",
        "row": row,
        "entry": entry,
        "parts": fill_parts(entry, facts=facts),
        "selectors": [
            (stack, chosen.get(stack), [(each, short(each)) for each in reversed(releases)])
            for stack, releases in offered.items()
        ],
        "ranges": [range_in_words(stack, text) for stack, text in entry.versions.items()],
        "basis": _BASES[entry.basis],
        "related": known.related(entry),
    }
    return render(request, "runbooks/runbook.html", context)
