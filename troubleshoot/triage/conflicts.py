"""Whether an export or an import would overwrite a change that only one side has.

Only texts and revisions are compared. A file's time means nothing in a Git checkout.
"""

import re
from collections import Counter

from knowledgebase.loader import EntryError, parse_entry
from knowledgebase.models import Origin, Revision, Signature
from troubleshoot.models import User
from troubleshoot.triage.export_record import ExportRecord

# The notes of the revisions that an import makes start with one of these.
IMPORTED = "Imported"
FORCED = "Imported with --force"
# Lines that unrelated entries share: `---`, `## Fix`, a fence, `stage: load`, `samples:`, `- vllm`.
_FRAME = re.compile(r"^(?:---|## .*|```.*|\w+:(?: \S+)?|- \w+)$", re.MULTILINE)


class History:
    """One entry's revisions, oldest first, beside what a folder is known to have seen of them."""

    def __init__(self, row: Signature, record: ExportRecord) -> None:
        self.row = row
        self.revisions = list(row.revisions.order_by("number"))
        self.has_record = record.exists
        self.exported = record.revision_of(row.slug, self.revisions)

    def holds(self, text: str) -> bool:
        """Whether a file's text is stored, so that nothing is lost if the file is replaced."""
        stored = (self.row.shipped_text, *(each.text for each in self.revisions))
        return _lines(text) in map(_lines, stored)

    def was(self, enabled: bool) -> bool:
        """Whether the entry was in this state at the folder's export, or has been since."""
        since = (each for each in self.revisions if each.number >= self.exported)
        return any(each.enabled == enabled for each in since)

    def is_older_bundled_copy(self, text: str) -> bool:
        """Such a file is left from before an upgrade, and nobody wrote it as an override."""
        shipped = (_lines(each.text) for each in self.revisions if not each.author)
        return self.row.origin == Origin.BUNDLED and _lines(text) in shipped

    def edit_lost_by(self, text: str) -> Revision | None:
        """Return the edit made on the site that importing a different text would overwrite."""
        changes = self._changes("text")
        edits = [each for each in changes if each.author and not each.note.startswith(IMPORTED)]
        if not edits:
            return None
        edit = edits[-1]
        later = [each for each in changes if each.number > edit.number and each.author]
        if not later and self.holds(text):
            return edit
        if self.has_record:
            return None if self._is_settled(edit, later) else edit
        # Without a record, only the text can show that the file was made from the edit.
        before = changes[: changes.index(edit)]
        imported = [each for each in before if each.note.startswith(IMPORTED)]
        bases = [each.text for each in (*before[-1:], *imported[-1:])]
        bases = bases or ["\n".join(_FRAME.findall(edit.text))]
        return None if later or all(_keeps(text, base, edit.text) for base in bases) else edit

    def switch_lost_by(self, importer: str) -> Revision | None:
        """Return the switch made on the site that an import would undo by switching the entry."""
        switches = self._changes("enabled")[1:]
        if not switches or (switch := switches[-1]).note.startswith(IMPORTED):
            return None
        # In revisions made by 1.0, only the author tells an import's switch from the site's.
        if switch.author == importer and not User.objects.filter(username=importer).exists():
            return None
        return None if self._is_settled(switch, []) else switch

    def _is_settled(self, change: Revision, later: list[Revision]) -> bool:
        return change.number <= self.exported or any(each.note == FORCED for each in later)

    def _changes(self, field: str) -> list[Revision]:
        """Return the first revision, and each that changed a field."""
        pairs = zip(self.revisions, self.revisions[1:], strict=False)
        changed = [new for old, new in pairs if getattr(old, field) != getattr(new, field)]
        return self.revisions[:1] + changed


def differs(row: Signature, text: str) -> bool:
    """Line endings never count. Nor do comments in a copy of a bundled entry: it is no override."""
    if _lines(row.text) == _lines(text):
        return False
    try:
        return row.origin != Origin.BUNDLED or row.entry != parse_entry(row.slug, text)
    except EntryError:
        return True


def _keeps(text: str, before: str, after: str) -> bool:
    """Whether a text has most of the lines that an edit added, and none that it removed."""
    mine, old, new = (Counter(filter(str.strip, _lines(each))) for each in (text, before, after))
    added, removed = new - old, old - new
    if not (added or removed) or any(mine[line] > new[line] for line in removed):
        return False
    return not added or 2 * ((mine - old) & added).total() > added.total()


def _lines(text: str) -> list[str]:
    return text.removeprefix("\ufeff").rstrip().splitlines()
