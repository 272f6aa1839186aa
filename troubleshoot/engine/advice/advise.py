"""From ranked troubles to findings: role, confidence, evidence and the filled-in runbook."""

import re
from collections.abc import Mapping, Sequence

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from knowledgebase.runbook import Runbook, Value
from knowledgebase.schema import Entry
from knowledgebase.vocabulary import STACK_NAMES, version_fact
from troubleshoot.engine.evidence.events import Event, Force
from troubleshoot.engine.model.diagnosis import Confidence, Evidence, Fact, Finding, FindingRole
from troubleshoot.engine.ranking.standing import Ranked, Tier
from troubleshoot.engine.redaction.redact import redact_text
from troubleshoot.engine.rules import markers

_LONGEST_MESSAGE = 2000
_LONGEST_TITLE = 140

_MODULE_AND_RANK = re.compile(r"^(?:[a-z_]\w*\.)+(?=[A-Z])| rank=\d+$")
_REST_OF_JSON = re.compile(r"""", ?"\w+":.*|"(?: ?\})+$""")
_MODEL = re.compile(r"(?:(?<=load ')|(?<=model ')|(?<=directory '))[^']+|^\S+(?= \| )")


class Advisor:
    """Writes the findings of one incident."""

    def __init__(self, facts: Sequence[Fact]) -> None:
        self.facts: Mapping[str, str] = {fact.name: fact.value for fact in reversed(facts)}
        self.stacks = {fact.value for fact in facts if fact.name == "stack"}
        self.commands = [fact.value for fact in facts if fact.name == "command"]

    def findings(self, ranked: list[Ranked]) -> list[Finding]:
        if ranked and ranked[0].tier <= Tier.SURVIVED:
            ranked = [each for each in ranked if not each.event.is_cut_off]
        roles = [_role(each, ranked[0]) for each in ranked]
        order = ("root_cause", "consequence", "warning", "harmless")
        placed = sorted(zip(ranked, roles, strict=True), key=lambda pair: order.index(pair[1]))
        return [self._finding(each, role, each is ranked[0]) for each, role in placed]

    def runbook(self, entry: Entry, values: Mapping[str, Value]) -> Runbook:
        from knowledgebase.snippets import fill_runbook

        return fill_runbook(entry, values, self.facts, self.commands)

    def _finding(self, ranked: Ranked, role: FindingRole, is_first: bool) -> Finding:
        trouble, entry = ranked.trouble, ranked.trouble.entry
        values = {
            name: redact_text(value) if isinstance(value, str) else value
            for name, value in (trouble.match.values if trouble.match else {}).items()
        }
        doubt = self._doubt(entry) if entry else ""
        why = ranked.why
        if not is_first and ranked.tier is Tier.ERROR:
            why = (
                "A second failure, which does not seem to follow from the first."
                if role == "root_cause"
                else "It comes after the first error and probably follows from it."
            )
        evidence = _evidence(ranked.event)
        headline = evidence.message[: len(ranked.event.headline)]
        return Finding(
            role=role,
            signature=entry.slug if entry else None,
            title=entry.title if entry else title_of(headline),
            confidence=_confidence(ranked, bool(doubt)),
            why=f"{why} {doubt}".strip(),
            count=trouble.count,
            ranks=sorted({e.line.rank for e in trouble.events if e.line.rank is not None}),
            fingerprint=trouble.fingerprint,
            evidence=evidence,
            values=values,
            runbook=self.runbook(entry, values)
            if entry and (is_first or role == "root_cause")
            else None,
        )

    def _doubt(self, entry: Entry) -> str:
        """Say what about this incident lies outside what the entry was written for."""
        for stack, releases in entry.versions.items():
            found = self.facts.get(version_fact(stack), "")
            try:
                release = Version(found).base_version
            except InvalidVersion:
                continue
            if release not in SpecifierSet(releases):
                return f"The runbook is for {STACK_NAMES[stack]} {releases}; this is {found}."
        if self.stacks and "platform" not in entry.stacks and not self.stacks & {*entry.stacks}:
            return f"The runbook was written for {STACK_NAMES[entry.stacks[0]]}."
        if entry.gpus and "gpu" in self.facts:
            from knowledgebase.catalog import gpus

            gpu = gpus.find(self.facts["gpu"])
            if gpu and gpu.generation not in entry.gpus:
                return f"The runbook was written for other GPUs than the {gpu.name}."
        return ""


def title_of(message: str) -> str:
    text = redact_text(_MODULE_AND_RANK.sub("", message[:1000]))
    if len(text) <= _LONGEST_TITLE:
        return text
    sentence = text.rfind(". ", 40, _LONGEST_TITLE)
    return text[: sentence + 1] if sentence > 0 else text[: _LONGEST_TITLE - 1].rstrip() + "…"


def _evidence(event: Event) -> Evidence:
    start = 0 if event.is_wrapper else event.core
    causes = [match.start for match in event.matches if match.entry.role == "cause"]
    if causes and len(event.text) > _LONGEST_MESSAGE and causes[0] > start + 400:
        start = event.text.rfind(" ", 0, causes[0] - 60) + 1  # Deep inside a very long line.
    lines, skipped = event.lines, 0
    while len(lines) > 1 and skipped + len(lines[0].text) < start:
        lines, skipped = lines[1:], skipped + len(lines[0].text) + 1
    message = event.text[start:]
    if start and event.text[start - 1] == '"':
        message = _REST_OF_JSON.sub("", message)
    if event.traceback and event.traceback.source and " " not in event.text:
        message += f" (raised by: {event.traceback.source})"
    message = redact_text(message[: 2 * _LONGEST_MESSAGE])
    if len(message) > _LONGEST_MESSAGE:
        message = message[: _LONGEST_MESSAGE - 1] + "…"
    end = max(line.end for line in lines)
    return Evidence(file=event.file, line=lines[0].number, end_line=end, message=message)


def _role(ranked: Ranked, first: Ranked) -> FindingRole:
    if ranked.tier is Tier.HARMLESS:
        return "harmless"
    if ranked.tier > Tier.WRAPPER:
        return "warning"
    if ranked.tier > Tier.SURVIVED:
        return "consequence"
    if ranked is first or (ranked.tier is Tier.ERROR and _is_independent(ranked, first)):
        return "root_cause"
    event, cause = ranked.event, first.event
    came_before = event.file == cause.file and event.line.order < cause.line.order
    if ranked.tier is Tier.SURVIVED and first.tier is Tier.SURVIVED:
        return "root_cause" if _is_independent(ranked, first) else "consequence"
    return "warning" if came_before or event.force <= Force.WARNING else "consequence"


def _is_independent(ranked: Ranked, first: Ranked) -> bool:
    event, cause = ranked.event, first.event
    if event.traceback and event.traceback.chain:
        return False
    models, cause_models = _models(ranked), _models(first)
    if models and cause_models:
        return not models & cause_models
    if (event.file, event.line.origin) != (cause.file, cause.line.origin):
        return True
    entry = ranked.trouble.entry
    if entry and not entry.family and event.line.order > cause.lines[-1].order + 1:
        return True
    both_raised = all(e.traceback and e.traceback.frames for e in (event, cause))
    return both_raised and (
        event.line.stream != cause.line.stream
        or bool(cause.traceback and cause.traceback.ended_process)
    )


def _models(ranked: Ranked) -> set[str]:
    texts = [e.text[: e.core + 1] for e in ranked.trouble.events[:20] if markers.LASTING.on(e.line)]
    return {name for text in texts for name in _MODEL.findall(text)}


def _confidence(ranked: Ranked, in_doubt: bool) -> Confidence:
    entry = ranked.trouble.entry
    if not entry:
        return "medium" if ranked.tier is Tier.ERROR or ranked.tier > Tier.SURVIVED else "low"
    sure = entry.role != "cause" or (ranked.tier is Tier.ERROR and ranked.event.force > Force.PROSE)
    doubts = (not sure or entry.family) + in_doubt
    levels: tuple[Confidence, ...] = ("high", "medium", "low")
    return levels[doubts]
