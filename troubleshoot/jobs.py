"""The life of a job: queued, claimed under a lease, then done or failed.

Each step is one conditional UPDATE, so a message that is delivered twice, or a worker that comes
back from the dead, changes nothing.
"""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID, uuid4

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from knowledgebase.schema import Entry
from troubleshoot import broker, sql, tallies
from troubleshoot.engine.model.diagnosis import Diagnosis
from troubleshoot.models import Analysis, Queue, Result, Status
from troubleshoot.text import storable

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 3


def queue_for(size: int) -> Queue:
    return Queue.LARGE if size >= settings.LARGE_LOG_BYTES else Queue.SMALL


def enqueue(analysis: Analysis) -> None:
    transaction.on_commit(lambda: broker.send(analysis.pk, analysis.queue), robust=True)


def restart(analysis: Analysis) -> None:
    """Queue a locked row afresh. An attempt in progress loses its lease, and so its result."""
    analysis.status, analysis.queue = Status.QUEUED, queue_for(analysis.size)
    analysis.queued = analysis.sent = timezone.now()
    analysis.attempts = analysis.progress = 0
    analysis.lease = analysis.lease_ends = analysis.finished = None
    analysis.error = ""
    analysis.__dict__.pop("diagnosis", None)
    analysis.save(force_update=True)
    enqueue(analysis)


def _lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.LEASE_SECONDS)


@dataclass(frozen=True)
class Attempt:
    """One worker's hold on one job."""

    analysis: Analysis

    @property
    def _row(self) -> QuerySet[Analysis]:
        return Analysis.objects.filter(
            pk=self.analysis.pk, status=Status.RUNNING, lease=self.analysis.lease
        )

    def renew(self) -> bool:
        return bool(self._row.update(lease_ends=_lease_end()))

    def report(self, progress: int) -> bool:
        """Record progress. False means that the job is no longer this attempt's."""
        return bool(self._row.update(progress=progress))

    def finish(self, diagnosis: Diagnosis, entries: Mapping[str, Entry]) -> None:
        columns = _columns(diagnosis, entries) | {"progress": 100}
        document = diagnosis.model_dump_json()
        with transaction.atomic():
            if self._end(Status.DONE, columns):
                sql.execute(
                    "INSERT INTO troubleshoot_result (analysis_id, diagnosis) VALUES (%s, %s)"
                    " ON CONFLICT (analysis_id) DO UPDATE SET diagnosis = excluded.diagnosis",
                    self.analysis.pk,
                    document,
                )

    def fail(self, reason: str) -> None:
        with transaction.atomic():
            if self._end(Status.FAILED, dict.fromkeys(_COLUMNS, "") | {"error": storable(reason)}):
                Result.objects.filter(analysis=self.analysis).delete()
                logger.error("Analysis %s failed; its page has the reason", self.analysis.pk)

    def _end(self, status: Status, columns: dict[str, object]) -> bool:
        now = timezone.now()
        changes = columns | {"status": status.value, "finished": now, "lease": None}
        held = sql.execute(
            f"UPDATE troubleshoot_analysis SET {', '.join(f'{name} = %s' for name in changes)}"
            " WHERE id = %s AND lease = %s",
            *changes.values(),
            self.analysis.pk,
            self.analysis.lease,
        )
        if held:
            outcome = str(columns["verdict"] or status)
            tallies.count(outcome, (now - self.analysis.queued).total_seconds())
        return bool(held)


def claim(analysis_id: UUID | str) -> Attempt | None:
    """Take a queued job. None means that it is taken, finished or deleted."""
    key, lease = UUID(str(analysis_id)), uuid4()
    sql.execute(
        "UPDATE troubleshoot_analysis"
        " SET status = 'running', lease = %s, lease_ends = %s, attempts = attempts + 1"
        " WHERE id = %s AND status = 'queued'",
        lease,
        _lease_end(),
        key,
    )
    taken = sql.models(
        Analysis,
        "SELECT id, lease, size, facts, queued FROM troubleshoot_analysis"
        " WHERE id = %s AND lease = %s",
        key,
        lease,
    )
    return Attempt(taken[0]) if taken else None


_COLUMNS = {
    "verdict": 20,
    "summary": 500,
    "title": 300,
    "message": 1000,
    "signature": 100,
    "fingerprint": 64,
    "stack": 20,
    "model": 100,
}


# An engine comes before the server that hosts it, and both before the platform.
_INNERMOST_FIRST = ("tgi", "sglang", "vllm", "tensorrt-llm", "triton", "platform")


def _main_stack(diagnosis: Diagnosis, of_cause: Sequence[str]) -> str:
    seen = {fact.value for fact in diagnosis.facts if fact.name == "stack"}
    candidates = seen & set(of_cause) or seen or (of_cause if len(of_cause) == 1 else ())
    return next((stack for stack in _INNERMOST_FIRST if stack in candidates), "")


def _columns(diagnosis: Diagnosis, entries: Mapping[str, Entry]) -> dict[str, object]:
    families = (fact.value for fact in diagnosis.facts if fact.name == "model_family")
    values = {
        "verdict": diagnosis.verdict,
        "summary": diagnosis.summary,
        "model": next(families, ""),
    }
    if diagnosis.findings and diagnosis.verdict != "no_failure":
        best = diagnosis.findings[0]
        values |= {
            "title": best.title,
            "message": best.evidence.message,
            "fingerprint": best.fingerprint,
            "signature": (best.signature or "") if best.role == "root_cause" else "",
        }
    cause = entries.get(values.get("signature", ""))
    values["stack"] = _main_stack(diagnosis, cause.stacks if cause else ())
    return {name: storable(values.get(name, ""))[:width] for name, width in _COLUMNS.items()}
