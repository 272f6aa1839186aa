"""The list of runbooks, with its search, facets and backend-by-model grid."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import cast, get_args
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_safe

from knowledgebase.active import library
from knowledgebase.library import Filters, facet_counts
from knowledgebase.schema import Entry
from knowledgebase.snippets.releases import short, stack_releases
from knowledgebase.versions import in_range
from knowledgebase.vocabulary import FAMILY_NAMES, GPU_GENERATIONS, STACK_NAMES, Stack, Stage

PAGE_SIZE = 30

_FACETS = {
    "stack": ("Backend", STACK_NAMES),
    "proved": ("Fix", {"true": "Proved on a real server", "false": "Not proved"}),
    "stage": ("Stage", {stage: stage.capitalize() for stage in get_args(Stage)}),
    "model": ("Model family", dict(sorted(FAMILY_NAMES.items()))),
    "gpu": ("GPU", {gpu: gpu.capitalize() for gpu in GPU_GENERATIONS}),
}


@dataclass(frozen=True)
class Choice:
    label: str
    url: str
    count: int = 0
    chosen: bool = False


@require_safe
def browse(request: HttpRequest) -> HttpResponse:
    filters = Filters(**{f.name: request.GET.get(f.name, "").strip() for f in fields(Filters)})
    known = library()
    found = known.select(Filters(q=filters.q))
    page = Paginator(known.select(filters), PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "section": "runbooks",
        "filters": filters,
        "kept": {name: value for name, value in asdict(filters).items() if value and name != "q"},
        "page": page,
        "groups": _groups(list(page), filters),
        "facets": {
            title: _choices(found, filters, facet, names)
            for facet, (title, names) in _FACETS.items()
        },
        "versions": _versions(found, filters),
        "applied": _applied(filters),
        "grid": _grid(found) if filters == Filters() and page.number == 1 else None,
        "stacks": STACK_NAMES,
    }
    return render(request, "runbooks/browse.html", context)


def _url(filters: Filters, **changes: str) -> str:
    if "stack" in changes:
        changes["version"] = ""
    query = {name: value for name, value in asdict(replace(filters, **changes)).items() if value}
    return reverse("runbooks") + (f"?{urlencode(query)}" if query else "")


def _groups(entries: list[Entry], filters: Filters) -> list[tuple[str, list[Entry]]]:
    """Set a model's or a GPU's own entries apart from those for any."""
    facet = "model" if filters.model else "gpu"
    value = getattr(filters, facet)
    if filters.q or not value:
        return [("Best matches" if filters.q else "Runbooks", entries)] if entries else []
    own = [entry for entry in entries if getattr(entry, f"{facet}s")]
    general = [entry for entry in entries if not getattr(entry, f"{facet}s")]
    groups = (
        (f"Written for {_FACETS[facet][1].get(value, value)}", own),
        ("For any model" if filters.model else "For any GPU", general),
    )
    return [(title, group) for title, group in groups if group]


def _choices(
    entries: list[Entry], filters: Filters, facet: str, names: Mapping[str, str]
) -> list[Choice]:
    counts = facet_counts(entries, filters, facet)
    current = getattr(filters, facet)
    return [
        Choice(
            label=names.get(value, value),
            url=_url(filters, **{facet: "" if value == current else value}),
            count=counts[value],
            chosen=value == current,
        )
        for value in dict.fromkeys((*names, *counts))
        if counts[value] or value == current
    ]


def _versions(entries: list[Entry], filters: Filters) -> list[tuple[str, str, int]]:
    """Return (release, label, count), newest first. A stack must be chosen first."""
    if filters.stack not in STACK_NAMES or filters.stack == "platform":
        return []
    pool = list(filter(replace(filters, version="").admit, entries))
    ranges = Counter(entry.versions.get(cast(Stack, filters.stack), "") for entry in pool)
    return [
        (release, short(release), sum(n for text, n in ranges.items() if in_range(release, text)))
        for release in reversed(stack_releases(filters.stack))
    ]


def _applied(filters: Filters) -> list[Choice]:
    facets = {**_FACETS, "version": ("Version", {})}
    return [
        Choice(f"{title}: {names.get(value, value)}", _url(filters, **{facet: ""}))
        for facet, (title, names) in facets.items()
        if (value := getattr(filters, facet))
    ]


def _grid(entries: list[Entry]) -> list[tuple[Choice, list[Choice]]]:
    """Return a row for all models, then one for each family with runbooks of its own."""
    cells: Counter[tuple[str, str]] = Counter(
        (model, stack)
        for entry in entries
        for model in ("", *entry.models)
        for stack in entry.stacks
    )
    families = Counter(model for entry in entries for model in entry.models)
    return [
        (
            Choice(FAMILY_NAMES.get(model, model), _url(Filters(model=model))),
            [
                Choice(name, _url(Filters(model=model, stack=stack)), cells[model, stack])
                for stack, name in STACK_NAMES.items()
            ],
        )
        for model in ("", *(model for model, _ in families.most_common()))
    ]
