"""Runbooks whose words are near an error that no signature matches."""

from troubleshoot.engine.incident import Incident
from troubleshoot.engine.model.diagnosis import Finding, Suggestion
from troubleshoot.engine.model.lines import Kind, Line

_MOST = 3
_DESCRIPTION_LINES, _DESCRIPTION_LENGTH = 3, 299


def suggest(findings: list[Finding], incident: Incident) -> list[Suggestion]:
    first = findings[0] if findings else None
    timelines = list(incident.timelines.values())
    description = _description(timelines[0].lines) if len(timelines) == 1 else ""
    if first and first.role == "root_cause" and not first.signature:
        entries = incident.knowledge.index.nearest(first.evidence.message, _MOST)
    elif not (first and first.signature) and description:
        entries = incident.knowledge.index.search(description, _MOST)
    else:
        return []
    return [Suggestion(slug=entry.slug, title=entry.title) for entry in entries]


def _description(lines: list[Line]) -> str:
    """Return the text, if it is someone's description of a problem and not a log."""
    plain = all(line.kind is Kind.TEXT and not line.header for line in lines)
    text = (
        " ".join(line.text for line in lines) if plain and len(lines) <= _DESCRIPTION_LINES else ""
    )
    return text if len(text) <= _DESCRIPTION_LENGTH else ""
