"""Runbooks whose words are near an error that no signature matches."""

from troubleshoot.engine.incident import Incident
from troubleshoot.engine.model.diagnosis import Finding, Suggestion

_MOST = 3


def suggest(findings: list[Finding], incident: Incident) -> list[Suggestion]:
    first = findings[0] if findings else None
    timelines = list(incident.timelines.values())
    if first and first.role == "root_cause" and not first.signature:
        entries = incident.knowledge.index.nearest(first.evidence.message, _MOST)
    elif not (first and first.signature) and len(timelines) == 1 and timelines[0].plain_words:
        entries = incident.knowledge.index.search(timelines[0].plain_words, _MOST)
    else:
        return []
    return [Suggestion(slug=entry.slug, title=entry.title) for entry in entries]
