"""Pieces of pages that come from stored incidents."""

from urllib.parse import urlencode

from django import template
from django.db.models import Count, Max, Q
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from knowledgebase.schema import Entry
from knowledgebase.templatetags.ui import icon
from knowledgebase.vocabulary import FAMILY_NAMES, STACK_NAMES
from troubleshoot.engine.model.diagnosis import Fact
from troubleshoot.models import Analysis, Feedback
from troubleshoot.views.wording import FACT_LABELS, STATUSES, VERDICTS

register = template.Library()


@register.filter
def badge(state: Analysis | str) -> SafeString:
    """Show a verdict, or an analysis's status while it has none."""
    if isinstance(state, Analysis):
        state = state.status if state.status in STATUSES else state.verdict
    look = (VERDICTS | STATUSES)[state]
    return format_html('<span class="badge {}">{}{}</span>', look.tone, icon(look.icon), look.label)


@register.filter
def fact_label(name: str) -> str:
    return FACT_LABELS.get(name, name.replace("_", " ").capitalize())


@register.filter
def fact_value(fact: Fact) -> str:
    names = {"stack": STACK_NAMES, "model_family": FAMILY_NAMES}.get(fact.name, {})
    return names.get(fact.value, fact.value)


@register.filter
def ranks(numbers: list[int]) -> str:
    """Return `rank 2`, `ranks 0–7` or `ranks 0, 2–3`."""
    runs: list[list[int]] = []
    for rank in sorted(numbers):
        if runs and rank == runs[-1][-1] + 1:
            runs[-1].append(rank)
        else:
            runs.append([rank])
    spans = ", ".join(f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f"{'ranks' if len(numbers) > 1 else 'rank'} {spans}"


@register.simple_tag
def line_url(analysis: Analysis, file: str, line: int = 0) -> str:
    query = {"file": file, "line": line} if line else {"file": file}
    return f"{reverse('log', args=[analysis.pk])}?{urlencode(query)}"


@register.inclusion_tag("incidents/track_record.html")
def track_record(entry: Entry) -> dict[str, object]:
    """How often an entry matched, and what its readers reported, under any slug it has had."""
    slugs = [entry.slug, *entry.aliases]
    feedback = Feedback.objects.filter(signature__in=slugs)
    return {
        "entry": entry,
        **Analysis.objects.filter(signature__in=slugs).aggregate(
            matched=Count("*"), last=Max("created")
        ),
        **feedback.aggregate(
            successes=Count("pk", filter=Q(worked=True)),
            failures=Count("pk", filter=Q(worked=False)),
        ),
        "notes": feedback.exclude(note="")[:5],
    }
