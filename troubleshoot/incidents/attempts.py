"""A worker's attempt at a job: claimed under a lease, then done or failed.

Each step is one conditional UPDATE, so a message that is delivered twice, or a worker that comes
back from the dead, changes nothing.
"""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID, uuid4

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from knowledgebase.schema import Entry
from troubleshoot import sql
from troubleshoot.engine.model.diagnosis import Diagnosis
from troubleshoot.http.text import storable
from troubleshoot.incidents import columns, tallies
from troubleshoot.models import Analysis, Result, Status

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 3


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
        values = columns.of(diagnosis, entries) | {"progress": 100}
        document = diagnosis.model_dump_json()
        with transaction.atomic():
            if self._end(Status.DONE, values):
                sql.execute(
                    "INSERT INTO troubleshoot_result (analysis_id, diagnosis) VALUES (%s, %s)"
                    " ON CONFLICT (analysis_id) DO UPDATE SET diagnosis = excluded.diagnosis",
                    self.analysis.pk,
                    document,
                )

    def fail(self, reason: str) -> None:
        with transaction.atomic():
            if self._end(Status.FAILED, columns.EMPTY | {"error": storable(reason)}):
                Result.objects.filter(analysis=self.analysis).delete()
                logger.error("Analysis %s failed; its page has the reason", self.analysis.pk)

    def _end(self, status: Status, values: Mapping[str, object]) -> bool:
        now = timezone.now()
        changes = {**values, "status": status.value, "finished": now, "lease": None}
        held = sql.execute(
            f"UPDATE troubleshoot_analysis SET {', '.join(f'{name} = %s' for name in changes)}"
            " WHERE id = %s AND lease = %s",
            *changes.values(),
            self.analysis.pk,
            self.analysis.lease,
        )
        if held:
            outcome = str(values["verdict"] or status)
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
