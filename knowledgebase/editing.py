"""Changing entries. Each change is a revision, and one made from a stale copy is refused."""

import re

from django.db import IntegrityError, transaction
from django.utils import timezone

from knowledgebase.loader import EntryError, dump_entry, parse_entry
from knowledgebase.models import Fix, Origin, Revision, Signature
from knowledgebase.schema import Entry

# PostgreSQL stores no NUL, and YAML can spell one with an escape.
_NUL = re.compile(r"(?<!\\)(?:\\\\)*\\u0000")


class ConflictError(Exception):
    """The entry is no longer at the revision that the change was made from."""

    def __init__(self, slug: str, base_revision: int) -> None:
        row = Signature.objects.filter(slug=slug).first()
        self.current = row.revision if row else 0
        if not row:
            reason = "no longer exists"
        elif not base_revision:
            reason = "already exists"
        else:
            reason = f"was changed from revision {base_revision} to {self.current} meanwhile"
        super().__init__(f"The entry {slug} {reason}.")


def save_entry(
    entry: Entry, *, author: str, base_revision: int, note: str = "", text: str | None = None
) -> Revision:
    """Create an entry (`base_revision` 0), change it, or override a bundled one.

    `text` is the file that `entry` was parsed from. It is kept with its comments and layout.
    """
    text = dump_entry(entry) if text is None else text
    if "\x00" in text or _NUL.search(entry.model_dump_json()):
        raise EntryError(f"{entry.slug}: an entry cannot hold a NUL character")
    with transaction.atomic():
        row = _claim(entry.slug, base_revision)
        if not row.shipped_text:
            row.origin, row.overridden_text = Origin.TEAM, ""
        elif entry == parse_entry(entry.slug, row.shipped_text):
            row.origin, row.overridden_text, text = Origin.BUNDLED, "", row.shipped_text
        else:
            row.origin, row.overridden_text = Origin.OVERRIDE, row.shipped_text
        return write_entry(row, entry, text, author=author, note=note)


def set_enabled(
    slug: str, enabled: bool, *, author: str, base_revision: int, note: str = ""
) -> Revision:
    """Switch an entry on or off. It stays so through upgrades."""
    with transaction.atomic():
        row = _claim(slug, base_revision or -1)
        row.enabled = enabled
        return _record(row, author, note or ("Switched on" if enabled else "Switched off"))


def roll_back(slug: str, number: int, *, author: str, base_revision: int) -> Revision:
    """Make an earlier revision the newest. Raises `Revision.DoesNotExist`."""
    earlier = Revision.objects.get(signature__slug=slug, number=number)
    with transaction.atomic():
        revision = save_entry(
            parse_entry(slug, earlier.text),
            text=earlier.text,
            author=author,
            base_revision=base_revision,
            note=f"Rolled back to revision {number}",
        )
        revision.enabled = earlier.enabled
        revision.save(update_fields=["enabled"])
        Signature.objects.filter(slug=slug).update(enabled=earlier.enabled)
    return revision


def write_entry(row: Signature, entry: Entry, text: str, *, author: str, note: str) -> Revision:
    """Put an entry in force under the revision number that `row` already carries."""
    row.text, row.definition = text, entry.front_matter()
    revision = _record(row, author, note)
    Fix.objects.update_or_create(signature=row, defaults={"markdown": entry.body})
    return revision


def _claim(slug: str, base_revision: int) -> Signature:
    """Take the next revision number. Of two writers with the same base, one gets it."""
    if base_revision == 0:
        try:
            with transaction.atomic():
                return Signature.objects.create(slug=slug, definition={})
        except IntegrityError:
            raise ConflictError(slug, base_revision) from None
    current = Signature.objects.filter(slug=slug, revision=base_revision)
    if not current.update(revision=base_revision + 1):
        raise ConflictError(slug, base_revision)
    return Signature.objects.get(slug=slug)


def _record(row: Signature, author: str, note: str) -> Revision:
    row.updated = timezone.now()
    row.save()
    return row.revisions.create(
        number=row.revision,
        text=row.text,
        enabled=row.enabled,
        author=author[:200],
        note=note.replace("\x00", "")[:200],
    )
