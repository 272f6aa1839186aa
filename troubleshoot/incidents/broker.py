"""What Firstfault asks of its broker. Nothing here raises because the broker is down."""

import logging
import ssl
from uuid import UUID

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from kombu.exceptions import KombuError, OperationalError
from redis import exceptions as redis

from troubleshoot.site.celery import app
from troubleshoot.site.logs import chain, describe

logger = logging.getLogger(__name__)

ANALYSE = "firstfault.analyse"
_DOWN = (OperationalError, KombuError, redis.RedisError, OSError)
# Redis answered and said no, or TLS failed. Waiting mends neither.
_REFUSED = (redis.AuthenticationError, redis.ResponseError, redis.InvalidResponse, ssl.SSLError)
# A proxy with no Redis behind it hangs up, and Redis has answers that mean "not now".
_HUNG_UP = (ssl.SSLEOFError, ssl.SSLZeroReturnError)
_NOT_NOW = ("BUSY ", "MISCONF ", "NOREPLICAS ")
_CLUSTER = (redis.ClusterCrossSlotError, redis.ClusterDownError, redis.MovedError)


def send(job_id: UUID, queue: str, task: str = ANALYSE) -> bool:
    try:
        app.send_task(task, [str(job_id)], queue=queue, ignore_result=True)
    except _DOWN as error:
        logger.warning("The broker is down, so %s waits: %s", job_id, describe(error))
        return False
    return True


def depth(queue: str) -> int | None:
    """Count the messages in a queue, or return None if the broker does not answer."""
    try:
        with app.pool.acquire(block=True, timeout=3) as connection:
            # Both transports are kombu's virtual ones. A passive declare would do the same,
            # but raises on Redis when the queue is empty.
            return int(connection.default_channel._size(queue))
    except _DOWN:
        return None


def check() -> None:
    """Raise ImproperlyConfigured for a Redis that can never work. One that is down may return."""
    if not settings.REDIS_URL:
        return
    try:
        with app.connection_for_write() as connection:
            # As a worker's BRPOP does, this writes to keys that a cluster keeps apart.
            connection.channel().client.delete("check-1", "check-2")
    except _DOWN as error:
        if any(type(link) in _CLUSTER or "cluster mode" in str(link) for link in chain(error)):
            raise ImproperlyConfigured(
                "REDIS_URL names a Redis in cluster mode, which Firstfault cannot use."
                " Give it one with cluster mode off."
            ) from None
        if any(map(_is_refusal, chain(error))):
            raise ImproperlyConfigured(f"REDIS_URL cannot be used: {describe(error)}") from None
        logger.warning(
            "Redis (REDIS_URL) does not answer, so logs will wait for it. If it is running, see"
            " that the address has rediss:// for a TLS port and redis:// for any other. %s",
            describe(error),
        )


def _is_refusal(error: BaseException) -> bool:
    passing = isinstance(error, _HUNG_UP) or str(error).startswith(_NOT_NOW)
    return isinstance(error, _REFUSED) and not passing
