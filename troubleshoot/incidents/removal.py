"""Removing stored logs. It works on a full disk, and the sweep finishes what was interrupted.

A file that has no analysis is on its way in while its `stored` is renewed, and on its way out once
that is `CONDEMNED`. One conditional UPDATE decides which, so no upload is accepted with a gap.
"""

from collections.abc import Iterable
from datetime import UTC, datetime

from django.db.models import QuerySet

from troubleshoot.models import Chunk, StoredFile
from troubleshoot.site.sqlite import disk

CONDEMNED = datetime(1970, 1, 1, tzinfo=UTC)
# Few enough to overwrite within the reserve, and not to keep other writers waiting.
_CHUNKS_PER_TRANSACTION = 2


def condemn(files: QuerySet[StoredFile]) -> list[int]:
    """Take files from their analysis or their upload, and return their ids for `purge`."""
    ids = list(files.values_list("pk", flat=True))
    files.filter(pk__in=ids).update(analysis=None, stored=CONDEMNED)
    return ids


def remove(files: QuerySet[StoredFile]) -> None:
    """Remove files that have no analysis to be locked."""
    if ids := list(files.values_list("pk", flat=True)):
        disk.with_reserve(lambda: condemn(files.filter(pk__in=ids)))
        purge(ids)
        disk.overwrite_deleted()


def purge(ids: Iterable[int]) -> None:
    """Delete those of these files that are condemned."""
    with disk.unsynced():
        for file in StoredFile.objects.filter(pk__in=ids, analysis=None, stored=CONDEMNED):
            chunks = file.chunks.order_by("-number").values_list("pk", flat=True)
            while batch := list(chunks[:_CHUNKS_PER_TRANSACTION]):
                disk.with_reserve(Chunk.objects.filter(pk__in=batch).delete)
            disk.with_reserve(StoredFile.objects.filter(pk=file.pk).delete)
