"""Bringing the database in line with the bundled files, without touching a team's work."""

from pathlib import Path

from django.db import transaction
from django.utils import timezone

from knowledgebase.editing import write_entry
from knowledgebase.loader import BUNDLED, dump_entry, entry_paths, parse_entry, read_entry_text
from knowledgebase.models import Fix, Origin, Revision, Signature
from knowledgebase.schema import Entry


def sync_bundled(folder: Path = BUNDLED) -> None:
    """Add, update, rename and remove bundled entries. Running it again writes nothing."""
    texts = {path.stem: read_entry_text(path) for path in entry_paths(folder)}
    with transaction.atomic():
        rows = {row.slug: row for row in Signature.objects.select_for_update().order_by("pk")}
        retired = {
            slug: row for slug, row in rows.items() if row.shipped_text and slug not in texts
        }
        new = []
        for slug, text in texts.items():
            if slug in rows and rows[slug].shipped_text == text:
                continue
            entry = parse_entry(slug, text)
            former = next((alias for alias in entry.aliases if alias in retired), None)
            if slug in rows:
                _update(rows[slug], entry, text)
            elif former:
                _update(_renamed(retired.pop(former), slug), entry, text)
            else:
                new.append((entry, text))
        _create(new)
        for row in retired.values():
            _retire(row)


def _create(new: list[tuple[Entry, str]]) -> None:
    rows = Signature.objects.bulk_create(
        Signature(
            slug=entry.slug,
            origin=Origin.BUNDLED,
            text=text,
            shipped_text=text,
            definition=entry.front_matter(),
        )
        for entry, text in new
    )
    Fix.objects.bulk_create(
        Fix(signature=row, markdown=entry.body) for row, (entry, _) in zip(rows, new, strict=True)
    )
    Revision.objects.bulk_create(
        Revision(signature=row, number=1, text=row.text, enabled=True, note="Bundled")
        for row in rows
    )


def _update(row: Signature, entry: Entry, text: str) -> None:
    row.shipped_text = text
    if row.origin == Origin.BUNDLED or row.entry == entry:
        row.origin, row.overridden_text = Origin.BUNDLED, ""
        row.revision += 1
        write_entry(row, entry, text, author="", note="Updated by an upgrade")
        return
    # A team's own entry whose slug a release has taken becomes an override, flagged as changed.
    row.origin, row.updated = Origin.OVERRIDE, timezone.now()
    row.save()


def _renamed(row: Signature, slug: str) -> Signature:
    """Carry a switch-off or an override over to the new slug, and keep the old one working."""
    former, row.slug = row.slug, slug
    if row.origin == Origin.OVERRIDE:
        entry = row.entry.model_copy(update={"aliases": (*row.entry.aliases, former)})
        row.revision += 1
        write_entry(row, entry, dump_entry(entry), author="", note=f"Renamed from {former}")
    return row


def _retire(row: Signature) -> None:
    if row.origin == Origin.BUNDLED:
        row.delete()
        return
    row.origin, row.shipped_text, row.overridden_text = Origin.TEAM, "", ""
    row.updated = timezone.now()
    row.save()
