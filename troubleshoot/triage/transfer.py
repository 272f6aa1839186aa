"""A team's entries as a folder of files, so that they can live in Git."""

from collections.abc import Iterator
from pathlib import Path

from django.db import transaction

from knowledgebase.editing import save_entry, set_enabled
from knowledgebase.loader import (
    SWITCHED_OFF,
    EntryError,
    entry_paths,
    parse_entry,
    read_entry_text,
    switched_off,
)
from knowledgebase.models import Origin, Revision, Signature
from knowledgebase.schema import Entry
from troubleshoot.triage.conflicts import FORCED, IMPORTED, History, differs
from troubleshoot.triage.export_record import ExportRecord
from troubleshoot.triage.lint import Linter
from troubleshoot.triage.teaching import neighbours


def export_entries(folder: Path, bundled: bool = False, force: bool = False) -> int:
    """Write the team's entries and overrides, and return how many. Other files are left alone.

    Without `force`, an edit in the folder that was never imported stops it before it writes.
    """
    folder.mkdir(parents=True, exist_ok=True)
    # A file that the team has moved is rewritten where it is, or its slug would be there twice.
    present = {path.stem: path for path in entry_paths(folder)}
    rows, record = _rows(), ExportRecord(folder)
    wanted = {
        slug: present.get(slug, folder / row.definition["stacks"][0] / f"{slug}.md")
        for slug, row in rows.items()
        if bundled or row.origin != Origin.BUNDLED or slug in present
    }
    texts = (
        {} if force else {slug: read_entry_text(present[slug]) for slug in present.keys() & rows}
    )
    current = {slug for slug, text in texts.items() if not differs(rows[slug], text)}
    conflicts = [
        f"{present[slug]} has an edit that was not imported"
        for slug in sorted(texts.keys() - current)
        if not History(rows[slug], record).holds(texts[slug])
    ]
    if not force and (conflicts := [*conflicts, *_edits_in_list(folder, rows, record)]):
        advice = "Import or undo the edits first, or overwrite them with --force."
        raise EntryError("\n".join(("nothing was exported", *conflicts, advice)))

    for slug in wanted.keys() - current:
        wanted[slug].parent.mkdir(exist_ok=True)
        wanted[slug].write_bytes(rows[slug].text.encode())
    off = "".join(f"{slug}\n" for slug, row in rows.items() if not row.enabled)
    if off or (folder / SWITCHED_OFF).exists():
        (folder / SWITCHED_OFF).write_text(off)
    touched = set(Revision.objects.exclude(author="").values_list("signature__slug", flat=True))
    record.write(row for slug, row in rows.items() if slug in touched)
    return len(wanted)


def import_entries(folder: Path, author: str, force: bool = False) -> list[str]:
    """Save every entry that differs and return their slugs, or raise with all the faults.

    Without `force`, a change on the site that the folder does not have stops it.
    """
    rows, record = _rows(), ExportRecord(folder)
    texts = {path.stem: read_entry_text(path) for path in entry_paths(folder)}
    edited = {
        slug: text
        for slug, text in texts.items()
        if slug not in rows or _is_edit(rows[slug], text, record, force)
    }
    changed = _vetted(edited)
    off = _switched_off(folder, {*rows, *texts})
    switched = {
        slug: slug not in off
        for slug in sorted({*rows, *texts})
        if off is not None and (slug not in rows or rows[slug].enabled) == (slug in off)
    }
    histories = {slug: History(rows[slug], record) for slug in rows.keys() & {*edited, *switched}}
    if not force and (conflicts := sorted(_site_changes(histories, edited, switched, author))):
        advice = (
            "Export to bring the folder up to date, or overwrite the site with --force. If both"
            " sides changed, export to another folder and merge by hand first."
        )
        raise EntryError("\n".join(("nothing was imported", *conflicts, advice)))

    note, author = FORCED if force else IMPORTED, author or "import"
    revisions = {slug: row.revision for slug, row in rows.items()}
    with transaction.atomic():
        for entry in changed:
            base, text = revisions.get(entry.slug, 0), texts[entry.slug]
            saved = save_entry(entry, text=text, author=author, base_revision=base, note=note)
            revisions[entry.slug] = saved.number
        for slug, on in switched.items():
            what = f"{note}: switched {'on' if on else 'off'}"
            set_enabled(slug, on, author=author, base_revision=revisions[slug], note=what)
    return sorted({*edited, *switched})


def _rows() -> dict[str, Signature]:
    return {row.slug: row for row in Signature.objects.select_related("fix").order_by("slug")}


def _is_edit(row: Signature, text: str, record: ExportRecord, force: bool) -> bool:
    return differs(row, text) and (force or not History(row, record).is_older_bundled_copy(text))


def _edits_in_list(folder: Path, rows: dict[str, Signature], record: ExportRecord) -> Iterator[str]:
    """Describe the edits in the list of switched-off entries that an export would undo."""
    path = folder / SWITCHED_OFF
    if not path.exists():
        return
    listed = set(switched_off(folder))
    for slug in sorted(listed ^ {slug for slug, row in rows.items() if not row.enabled}):
        if slug not in rows or not History(rows[slug], record).was(slug not in listed):
            state = "off" if slug in listed else "on"
            yield f"{path} switches {slug} {state}, which was not imported"


def _site_changes(
    histories: dict[str, History], edited: dict[str, str], switched: dict[str, bool], author: str
) -> Iterator[str]:
    """Describe the changes made on the site that an import would undo."""
    for slug, history in histories.items():
        if slug in edited and (edit := history.edit_lost_by(edited[slug])):
            yield f"{slug} was edited on the site {_origin(edit)}, and the file lacks that edit"
        if slug in switched and (switch := history.switch_lost_by(author)):
            done = f"{slug} was switched {'on' if switch.enabled else 'off'} {_origin(switch)}"
            yield f"{done}, and {SWITCHED_OFF} would undo that"


def _origin(revision: Revision) -> str:
    return f"by {revision.author} on {revision.created:%F} (revision {revision.number})"


def _vetted(texts: dict[str, str]) -> list[Entry]:
    entries, faults = [], []
    for slug, text in texts.items():
        try:
            entries.append(parse_entry(slug, text))
        except EntryError as error:
            faults.append(str(error))
    if entries:
        linter = Linter([*neighbours(texts), *entries])
        faults += [f"{entry.slug}: {fault}" for entry in entries for fault in linter.faults(entry)]
    if faults:
        raise EntryError("\n".join(("nothing was imported", *faults)))
    return entries


def _switched_off(folder: Path, known: set[str]) -> set[str] | None:
    """Return the slugs that are to be off, or None if the folder does not say."""
    path = folder / SWITCHED_OFF
    if not path.exists():
        return None
    slugs = set(switched_off(folder))
    if unknown := slugs - known:
        raise EntryError(f"nothing was imported\n{path}: no entry is named {min(unknown)}")
    return slugs
