"""Seeing that each reply is posted: waiting for its analysis, retrying, and giving up.

As with an analysis, the row is the truth and the broker carries only its id. `due` is also the
lease: a worker takes a reply by moving it into the future, and holds it while it has that value.
"""

import logging
from contextlib import suppress
from datetime import timedelta
from uuid import UUID

from django.db import InterfaceError, OperationalError
from django.db.models import F, QuerySet
from django.utils import timezone

from troubleshoot.chat.answers import answer
from troubleshoot.chat.models import Reply
from troubleshoot.chat.outbound import PlatformError, RefusedError, UnavailableError
from troubleshoot.chat.platforms import platform_named
from troubleshoot.engine import InputError
from troubleshoot.incidents import broker
from troubleshoot.messages.compose import notice
from troubleshoot.messages.parts import Message
from troubleshoot.models import Analysis, Status

logger = logging.getLogger(__name__)

QUEUE = "chat"
TASK = "firstfault.reply"
# With the backoff below, about 23 minutes: a response_url lasts 30.
MAX_ATTEMPTS = 12
MAX_FETCHES = 6
_LEASE_SECONDS = 60
_LONGEST_BACKOFF = 300
_LONGEST_RETRY_AFTER = 3600
_REMEMBERED = timedelta(days=2)
_BATCH = 200


class _LeaseLostError(Exception):
    """Another worker has taken the reply."""


def offer(reply_id: UUID) -> bool:
    return broker.send(reply_id, QUEUE, TASK)


def wake(analysis_id: str) -> None:
    for reply_id in _due().filter(analysis_id=analysis_id).values_list("pk", flat=True):
        offer(reply_id)


def sweep() -> None:
    """Offer retries that have come due, and what the broker or a dead worker lost."""
    pending = Analysis.objects.filter(status__in=(Status.QUEUED, Status.RUNNING))
    ready = _due().exclude(analysis_id__in=pending.values("pk")).order_by("due")
    ids = list(ready.values_list("pk", flat=True)[:_BATCH])
    if ids and broker.depth(QUEUE) == 0:  # Or a stopped worker would come back to a heap.
        all(map(offer, ids))


def tidy() -> None:
    Reply.objects.filter(created__lt=timezone.now() - _REMEMBERED).delete()


def advance(reply_id: UUID | str) -> None:
    """Take a reply as far as it can go now. Safe to repeat.

    When the database fails, the error passes through: the lease runs out and the sweep retries.
    """
    lease = timezone.now() + timedelta(seconds=_LEASE_SECONDS)
    taken = _due().filter(pk=reply_id).update(due=lease, attempts=F("attempts") + 1)
    reply = Reply.objects.filter(pk=reply_id, due=lease).first() if taken else None
    if reply is None:
        return
    with suppress(_LeaseLostError):
        _attempt(reply)


def _attempt(reply: Reply) -> None:
    try:
        if reply.attempts > MAX_ATTEMPTS:
            raise RefusedError("a worker stopped during the last attempt")
        message = _message(reply)
        if message is None:
            reply.attempts, reply.text, reply.files = 0, "", []
            _hold(reply, 0)
            return
        _hold(reply, _LEASE_SECONDS)
        platform_named(reply.platform).post(reply.address, message, reply.site)
    except PlatformError as error:
        if isinstance(error, UnavailableError) and reply.attempts < MAX_ATTEMPTS:
            backoff = min(2**reply.attempts, _LONGEST_BACKOFF)
            wait = max(backoff, min(error.retry_after, _LONGEST_RETRY_AFTER))
            logger.warning("Reply %s will be tried again in %.0f s: %s", reply, wait, error)
            _hold(reply, wait)
            return
        logger.error("Reply %s cannot be posted on %s: %s", reply, reply.platform, error)
    # A response_url lets anyone who has it post, so it is not kept.
    done = Reply.objects.filter(pk=reply.pk)
    done.update(due=None, address={}, text="", files=[], notice="", notes=[])


def _message(reply: Reply) -> Message | None:
    """Whatever goes wrong in finding the answer, the person who asked is told."""

    def alive() -> None:
        if reply.due and (reply.due - timezone.now()).total_seconds() < _LEASE_SECONDS - 5:
            _hold(reply, _LEASE_SECONDS)

    try:
        return answer(reply, alive)
    except (OperationalError, InterfaceError, _LeaseLostError):
        raise
    except PlatformError as error:
        if isinstance(error, UnavailableError) and reply.attempts < MAX_FETCHES:
            raise
        reply.notice = f"The log could not be fetched: {error}. Paste it, or use the dashboard."
    except InputError as error:
        reply.notice = str(error)
    except Exception:
        logger.exception("Reply %s could not be made", reply)
        reply.notice = "Firstfault has a fault. The server's log says where."
    return notice(reply.notice)


def _hold(reply: Reply, seconds: float) -> None:
    """Save the reply's progress, and keep other workers off it for this long."""
    due = timezone.now() + timedelta(seconds=seconds)
    progress = ("attempts", "analysis_id", "notice", "notes", "text", "files")
    mine = Reply.objects.filter(pk=reply.pk, due=reply.due)
    if not mine.update(due=due, **{name: getattr(reply, name) for name in progress}):
        raise _LeaseLostError
    reply.due = due


def _due() -> QuerySet[Reply]:
    return Reply.objects.filter(due__lte=timezone.now())
