"""The history of incidents, under the charts of what failed."""

from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from knowledgebase.vocabulary import FAMILY_NAMES, STACK_NAMES
from troubleshoot.incidents import analyses
from troubleshoot.models import Analysis
from troubleshoot.views.charts import charts
from troubleshoot.views.parameters import number
from troubleshoot.views.wording import VERDICTS

PERIODS = (7, 30, 90)
PAGE_SIZE = 25
SEARCHED = 10_000
_FILTERS = ("verdict", "stack", "model", "signature", "fingerprint")
_MENUS = {
    "verdict": ("Verdict", {name: look.label for name, look in VERDICTS.items()}),
    "stack": ("Backend", STACK_NAMES),
    "model": ("Model", FAMILY_NAMES),
}


class History(NamedTuple):
    """`older` is the incident that the next page comes after."""

    rows: list[Analysis]
    older: UUID | None = None
    searched_to: datetime | None = None


@require_safe
def overview(request: HttpRequest) -> HttpResponse:
    filters = {name: value for name in _FILTERS if (value := request.GET.get(name))}
    words = request.GET.get("q", "").strip()[:200]
    history = _history(filters, words, request.GET.get("before", ""))
    context: dict[str, object] = {
        "section": "incidents",
        "filters": filters,
        "words": words,
        **history._asdict(),
        "choices": [
            (name, label, options, filters.get(name)) for name, (label, options) in _MENUS.items()
        ],
    }
    # The charts show every incident, so they would mislead above a narrowed list.
    if history.rows and not (filters or words or "before" in request.GET):
        period = number(request.GET, "days", 30)
        context |= {"periods": PERIODS, **charts(period if period in PERIODS else 30)}
    return render(request, "incidents/overview.html", context)


def _history(filters: dict[str, str], words: str, before: str) -> History:
    rows = Analysis.objects.filter(**filters)
    if last := analyses.find(before):
        rows = rows.filter(created__lt=last.created)
    edge = None
    if words:
        # No index helps with a substring, so one request looks only so far back.
        edge = next(iter(rows.values_list("pk", "created")[SEARCHED - 1 : SEARCHED]), None)
        rows = (rows.filter(created__gte=edge[1]) if edge else rows).filter(
            Q(title__icontains=words) | Q(message__icontains=words) | Q(name__icontains=words)
        )
    found = list(rows[: PAGE_SIZE + 1])
    if len(found) > PAGE_SIZE:
        return History(found[:PAGE_SIZE], found[PAGE_SIZE - 1].pk)
    return History(found, *edge) if edge else History(found)
