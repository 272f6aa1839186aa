"""Putting a job in its queue. attempts.py has the rest of its life."""

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from troubleshoot.incidents import broker
from troubleshoot.models import Analysis, Queue, Status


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
