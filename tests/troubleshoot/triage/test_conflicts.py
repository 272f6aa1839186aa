"""Export and import lose no edit, and the usual ways of working need no --force."""

import shutil

import pytest

from knowledgebase.editing import roll_back, save_entry, set_enabled
from knowledgebase.loader import EntryError, parse_entry
from knowledgebase.models import Revision, Signature
from knowledgebase.sync import sync_bundled
from tests.support.entries import LIBRARY, symptom_text, write_folder
from troubleshoot.triage.transfer import export_entries, import_entries

OURS = symptom_text("The fan hums", "it hums", body="## Cause\nDust.\n\n## Fix\nWait.\n")


def row(slug="ours"):
    return Signature.objects.get(slug=slug)


def edit_site(old, new, slug="ours"):
    text = row(slug).text.replace(old, new)
    save_entry(parse_entry(slug, text), text=text, author="ada", base_revision=row(slug).revision)


def switch(slug, enabled, author="ada"):
    set_enabled(slug, enabled, author=author, base_revision=row(slug).revision)


class Folder:
    def __init__(self, path):
        self.path, self.file, self.list = path, path / "vllm/ours.md", path / "switched-off.txt"

    def edit(self, old, new):
        assert old in self.file.read_text()
        self.file.write_text(self.file.read_text().replace(old, new))

    def export(self, **options):
        return export_entries(self.path, **options)

    def load(self, **options):
        return import_entries(self.path, "ci", **options)

    def clone(self):
        """A checkout has the same bytes, and new times."""
        target = self.path.with_name("clone")
        return Folder(shutil.copytree(self.path, target, copy_function=shutil.copy))

    def drop_record(self):
        """As 1.0 exported it, or as it is in a team that never exports."""
        (self.path / ".firstfault-export").unlink(missing_ok=True)

    def refuses(self, action, reason):
        def state():
            files = {path: path.read_bytes() for path in self.path.rglob("*") if path.is_file()}
            return files, Revision.objects.count()

        before = state()
        with pytest.raises(EntryError, match=rf"(?s)nothing was .*{reason}.*--force"):
            action()
        assert state() == before


@pytest.fixture
def git(db, tmp_path):
    """A folder exported from a site on which the entry `ours` was written."""
    sync_bundled(write_folder(tmp_path / "bundled", LIBRARY))
    save_entry(parse_entry("ours", OURS), text=OURS, author="ada", base_revision=0)
    folder = Folder(tmp_path / "git")
    folder.export()
    return folder


@pytest.fixture(params=["with a record", "without a record"])
def folder(request, git):
    if request.param == "without a record":
        git.drop_record()
    return git


def test_export_keeps_an_edited_file(folder):
    folder.edit("Wait.", "Clean it.")
    edit_site("spool is full", "spool is too full", "spool-full")
    folder.refuses(folder.export, "ours.md has an edit that was not imported")
    folder.export(force=True)
    assert folder.file.read_text() == OURS


@pytest.mark.parametrize(
    "file_edit", [None, ("Wait.", "Clean it."), ("Dust.", "Sand."), ("Dust.", "Dust.\nOr sand.")]
)
@pytest.mark.parametrize("site_edit", [("Dust.", "A cable."), ("Dust.", "Dust.\nOr a cable.")])
def test_import_keeps_a_newer_edit(folder, site_edit, file_edit):
    edit_site(*site_edit)
    if file_edit:
        folder.edit(*file_edit)
    (folder.path / "more.md").write_text(symptom_text("Another one", "it rattles"))
    folder.refuses(folder.load, r"ours was edited on the site by ada on \S+ \(revision 2\)")
    assert folder.load(force=True) == ["more", "ours"]
    folder.edit("The fan hums", "The fan whines")
    assert (folder.load(), row().text) == (["ours"], folder.file.read_text())


def test_import_keeps_an_entry_of_the_same_name_written_on_the_site(folder):
    edit_site("Qwen is slow", "Qwen crawls", "qwen-slow")
    theirs = symptom_text(
        "Theirs", "it sparks", body="## Cause\nA\nshort\ncircuit\nin\nthe\nplug\n"
    )
    save_entry(parse_entry("new", theirs), text=theirs, author="ada", base_revision=0)
    write_folder(folder.path, {"new": OURS, "qwen-slow": LIBRARY["qwen-slow"]})
    folder.refuses(folder.load, "new was edited.*qwen-slow was edited")


def test_import_keeps_a_rollback(folder):
    folder.edit("Wait.", "Clean it.")
    folder.load()
    roll_back("ours", 1, author="ada", base_revision=2)
    folder.refuses(folder.load, "revision 3")


def test_an_export_to_another_folder_settles_nothing(folder):
    edit_site("Dust.", "A cable.")
    export_entries(folder.path.with_name("backup"))
    folder.edit("Wait.", "Clean it.")
    folder.refuses(folder.load, "ours was edited")


def test_a_stale_checkout_cannot_undo_an_edit_that_another_has_built_on(git):
    stale = git.clone()
    edit_site("Dust.", "A cable.")
    git.export()
    git.edit("Wait.", "Move it.")
    git.load()
    stale.refuses(stale.load, "revision 2")
    stale.export()
    assert stale.file.read_text() == git.file.read_text()


def test_editing_and_importing_again_and_again(folder):
    for old, new in [("Wait.", "Clean it."), ("Clean it.", "Oil it."), ("Oil it.", "Wait.")]:
        folder.edit(old, new)
        assert (folder.load(), folder.load()) == (["ours"], [])
    assert (folder.export(), row().text) == (1, OURS)


def test_editing_on_the_site_and_in_a_checkout_by_turns(folder):
    for old, new in [("Dust.", "A cable."), ("A cable.", "A bearing.")]:
        edit_site(old, new)
        folder.export()
    clone = folder.clone()
    clone.edit("A bearing.", "A worn bearing.")
    assert clone.load() == ["ours"]


def test_files_exported_without_a_record_are_known_by_their_text(git):
    edit_site("Dust.", "A cable.")
    git.export()
    git.drop_record()
    git.edit("Wait.", "Move it.")
    assert git.load() == ["ours"]


def test_line_endings_are_no_edit(folder):
    folder.file.write_text(OURS, "utf-8-sig", newline="\r\n")
    assert folder.load() == []
    edit_site("Dust.", "A cable.")
    folder.export()
    assert folder.file.read_text() == row().text


def test_an_upgrade_is_neither_undone_nor_a_conflict(git, tmp_path):
    git.export(bundled=True)
    commented = git.path / "vllm/spool-full.md"
    commented.write_text(LIBRARY["spool-full"].replace("format: 1", "format: 1  # ours too"))
    newer = LIBRARY["qwen-slow"].replace("Unclear.", "No tensor cores.")
    sync_bundled(write_folder(tmp_path / "bundled", LIBRARY | {"qwen-slow": newer}))
    assert git.load() == []
    git.export()
    assert (git.path / "vllm/qwen-slow.md").read_text() == newer
    assert "# ours too" in commented.read_text()


def test_import_keeps_a_switch_made_on_the_site(folder):
    folder.list.write_text("qwen-slow\n")
    folder.load()
    switch("qwen-slow", True)
    switch("ours", False)
    folder.refuses(folder.load, "ours was switched off by ada.*qwen-slow was switched on by ada")
    folder.export()
    assert folder.list.read_text() == "ours\n"
    folder.list.write_text("qwen-slow\n")
    assert folder.load() == ["ours", "qwen-slow"]


@pytest.mark.parametrize("slug", ["qwen-slow", "not-imported-yet"])
def test_export_keeps_an_edited_list(folder, slug):
    folder.list.write_text(f"{slug}\n")
    folder.refuses(folder.export, f"switches {slug} off")


def test_a_list_that_is_only_ever_imported(folder):
    switch("qwen-slow", False, author="ci")  # As an import by 1.0 left it.
    for listed in ("", "qwen-slow\n", ""):
        folder.list.write_text(listed)
        assert folder.load() == ["qwen-slow"]
