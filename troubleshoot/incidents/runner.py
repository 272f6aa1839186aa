"""Running one job: claim it, read its stored logs through the engine, and keep the result."""

import logging
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from uuid import UUID

from django.db import InterfaceError, OperationalError

from knowledgebase.active import active_entries, active_stamp
from knowledgebase.loader import EntryError
from troubleshoot.engine import InputError, Knowledge, LogFile, analyse
from troubleshoot.incidents import attempts
from troubleshoot.incidents.store import LogGoneError, log_files
from troubleshoot.site.logs import describe
from troubleshoot.site.sqlite import disk

logger = logging.getLogger(__name__)

_PROGRESS_SECONDS = 0.4


class _LeaseLostError(Exception):
    """The job was deleted, restarted or handed to another worker."""


@dataclass
class Running:
    attempt: attempts.Attempt
    started: float = field(default_factory=time.monotonic)
    reported: float = field(default_factory=time.monotonic)
    bytes_read: int = 0

    def watch(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            yield chunk
            self.bytes_read += len(chunk)
            if time.monotonic() - self.reported > _PROGRESS_SECONDS:
                self.reported = time.monotonic()
                share = self.bytes_read / max(self.attempt.analysis.size, 1)
                if not self.attempt.report(min(int(share * 100), 99)):
                    raise _LeaseLostError


# The heartbeat thread renews these leases.
in_progress: list[Running] = []


def current_knowledge() -> Knowledge:
    """The entries in force now. An edit anywhere changes the stamp, so no restart is needed."""
    return _compiled(active_stamp())


@lru_cache(maxsize=1)
def _compiled(stamp: str) -> Knowledge:
    return Knowledge(active_entries())


def warm_up() -> None:
    """Load now what the engine loads on first use, so that the first paste does not wait for it."""
    log = LogFile("warm-up.log", [b"vllm serve model\nRuntimeError: nothing is wrong\n"])
    knowledge = current_knowledge()
    analyse([log], knowledge)
    _ = knowledge.wide_scanner, knowledge.number_scanner


@disk.unsynced()
def run(analysis_id: UUID | str) -> None:
    """Diagnose a queued analysis. Safe to repeat.

    When the database fails, the error passes through: the lease runs out and the sweep retries.
    So it does when a power cut takes the claim or the result.
    """
    attempt = attempts.claim(analysis_id)
    if attempt is None:
        return
    running = Running(attempt)
    in_progress.append(running)
    try:
        files = [
            LogFile(file.name, running.watch(file.chunks), file.redactions, file.size)
            for file in log_files(attempt.analysis)
        ]
        if not files:
            raise LogGoneError
        knowledge = current_knowledge()
        diagnosis = analyse(files, knowledge, attempt.analysis.facts, explain=True)
        attempt.finish(diagnosis, knowledge.entries)
    except _LeaseLostError:
        pass
    except (OperationalError, InterfaceError):
        raise
    except LogGoneError:
        attempt.fail("The stored log is gone. Submit it again.")
    except EntryError as error:
        attempt.fail(f"An entry cannot be used. Mend it, then run this again. {error}")
    except InputError as error:
        attempt.fail(str(error))
    except Exception as error:
        logger.exception("The engine failed on analysis %s", analysis_id)
        attempt.fail(f"Firstfault has a fault ({describe(error)}). The server's log says where.")
    finally:
        in_progress.remove(running)
