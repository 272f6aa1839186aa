"""The verdict on an incident, including a start-up that never reports anything."""

from collections.abc import Iterable
from dataclasses import dataclass

from troubleshoot.engine.advice.advise import title_of
from troubleshoot.engine.model.diagnosis import Evidence, Finding, Verdict
from troubleshoot.engine.ranking.timeline import Timeline
from troubleshoot.engine.redaction.redact import redact_text

_NOT_READY = "The start-up has no ready line"


@dataclass(frozen=True)
class Stall:
    """Where a start-up stopped. It `failed` if the log shows that the process exited or hangs."""

    finding: Finding
    failed: bool


def find_stall(timelines: Iterable[Timeline]) -> Stall | None:
    stalls = [stall for timeline in timelines if (stall := _stall(timeline))]
    return max(stalls, key=lambda stall: stall.failed, default=None)


def _stall(timeline: Timeline) -> Stall | None:
    stuck = timeline.stuck_at()
    line = stuck or timeline.unfinished_start()
    if line is None:
        return None
    if stuck:
        title, why = "The start-up is stuck", "The log ends by repeating this wait."
    elif timeline.ended:
        title = "The process ended during start-up"
        why = "This is the last step before it exited, with no error and no ready line."
    else:
        title = _NOT_READY
        why = "The log ends here with no error. The server may still be starting, or hang."
    failed = bool(stuck or timeline.ended)
    message = redact_text(line.text[:500])
    finding = Finding(
        role="consequence" if failed else "warning",
        signature=None,
        title=title,
        confidence="low",
        why=why,
        evidence=Evidence(file=timeline.file, line=line.number, end_line=line.end, message=message),
    )
    return Stall(finding, failed)


def conclude(findings: list[Finding]) -> tuple[Verdict, str]:
    """Return the verdict and the sentence that sums it up."""
    causes = [finding for finding in findings if finding.role == "root_cause"]
    if causes:
        more = len(causes) - 1
        also = f" (and {more} more failure{'s' * (more > 1)})" if more else ""
        title = causes[0].title.rstrip(".")
        if causes[0].signature:
            return "known_cause", f"{title}{also}."
        return "unknown_cause", f"The likely cause has no runbook yet: {title}{also}."
    if findings and findings[0].role == "consequence":
        seen = title_of(findings[0].title).rstrip(".")
        return "cause_not_in_log", f"The cause is not in this log, only its fallout: {seen}."
    if findings and findings[0].title == _NOT_READY:
        return "no_failure", "No error, but the start-up ends without a ready line."
    warnings = sum(finding.role == "warning" for finding in findings)
    noted = f", with {warnings} warning{'s' * (warnings > 1)}" if warnings else ""
    return "no_failure", f"No failure found{noted}."
