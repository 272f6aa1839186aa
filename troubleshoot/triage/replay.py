"""Trying a draft on stored logs, to see which verdicts it would change. Nothing is written."""

import time
from dataclasses import dataclass, field
from typing import NamedTuple

from django.conf import settings

from knowledgebase.schema import Entry
from troubleshoot.engine import InputError, Knowledge, analyse
from troubleshoot.engine.model.diagnosis import Diagnosis
from troubleshoot.incidents.runner import current_knowledge
from troubleshoot.incidents.store import LogGoneError, log_files
from troubleshoot.models import Analysis, Status

BATCH_LOGS = 200
BATCH_SECONDS = 2.0


class Outcome(NamedTuple):
    verdict: str
    signature: str | None
    title: str


class Change(NamedTuple):
    analysis: Analysis
    before: Outcome
    after: Outcome


@dataclass
class Batch:
    """`last` is where the next batch goes on from, or None when every log has been tried."""

    changes: list[Change] = field(default_factory=list)
    tried: int = 0
    skipped: int = 0
    last: Analysis | None = None


def replay(draft: Entry, after: Analysis | None = None) -> Batch:
    """Replay the newest logs, or those older than `after`, for as long as a request may take.

    Large logs are skipped: they have a queue of their own because they take too long for this.
    """
    current = current_knowledge()
    knowledge = Knowledge({**current.entries, draft.slug: draft}.values())
    stored = Analysis.objects.filter(status=Status.DONE, expired=False)
    rows = list((stored.filter(created__lt=after.created) if after else stored)[: BATCH_LOGS + 1])
    deadline = time.monotonic() + BATCH_SECONDS
    batch = Batch()
    for analysis in rows[:BATCH_LOGS]:
        _try(analysis, current, knowledge, batch)
        batch.last = None if analysis is rows[-1] else analysis
        if time.monotonic() > deadline:
            break
    return batch


def _try(analysis: Analysis, current: Knowledge, drafted: Knowledge, batch: Batch) -> None:
    if analysis.size > settings.LARGE_LOG_BYTES:
        batch.skipped += 1
        return
    try:
        after = _outcome(analyse(log_files(analysis), drafted, analysis.facts))
        # The stored verdict may predate other edits, so the baseline is computed too.
        before = _outcome(analyse(log_files(analysis), current, analysis.facts))
    except (LogGoneError, InputError):
        batch.skipped += 1
        return
    batch.tried += 1
    if (before.verdict, before.signature) != (after.verdict, after.signature):
        batch.changes.append(Change(analysis, before, after))


def _outcome(diagnosis: Diagnosis) -> Outcome:
    best = diagnosis.findings[0] if diagnosis.findings else None
    if not best or not best.signature:
        return Outcome(diagnosis.verdict, None, "")
    return Outcome(diagnosis.verdict, best.signature, best.title)
