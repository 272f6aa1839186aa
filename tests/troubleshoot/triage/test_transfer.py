import pytest

from knowledgebase.active import active_entries
from knowledgebase.editing import save_entry, set_enabled
from knowledgebase.loader import EntryError, parse_entry
from knowledgebase.models import Revision, Signature
from knowledgebase.sync import sync_bundled
from tests.support.entries import LIBRARY, entry_text, make_entry, symptom_text, write_folder
from troubleshoot.triage.transfer import export_entries, import_entries

OURS = symptom_text("Ours, café", "it hums").replace("format: 1", "format: 1  # a comment")


@pytest.fixture
def install(db, tmp_path):
    def afresh():
        Signature.objects.all().delete()
        sync_bundled(write_folder(tmp_path / "bundled", LIBRARY))

    afresh()
    return afresh


def files(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("[!.]*.*")}


def test_entries_overrides_and_switch_offs_round_trip(install, tmp_path):
    save_entry(parse_entry("ours", OURS), text=OURS, author="ada", base_revision=0)
    save_entry(make_entry(title="Overridden"), author="ada", base_revision=1)
    set_enabled("qwen-slow", False, author="ada", base_revision=1)
    before = active_entries()
    assert export_entries(tmp_path / "first") == 2
    assert files(tmp_path / "first")["vllm/ours.md"] == OURS

    install()
    assert import_entries(tmp_path / "first", "git") == ["ours", "qwen-slow", "spool-full"]
    assert active_entries() == before
    export_entries(tmp_path / "second")
    assert files(tmp_path / "second") == files(tmp_path / "first")
    assert import_entries(tmp_path / "first", "git") == []


def test_importing_copies_of_bundled_entries_overrides_nothing(install, tmp_path):
    assert export_entries(tmp_path / "all", bundled=True) == len(LIBRARY)
    assert import_entries(tmp_path / "all", "git") == []


def test_a_moved_file_is_rewritten_in_place(install, tmp_path):
    folder = write_folder(tmp_path / "git", {"ours": OURS})
    import_entries(folder, "git")
    export_entries(folder)
    assert files(folder) == {"ours.md": OURS}


def test_one_fault_stops_the_import_and_every_fault_is_named(install, tmp_path):
    texts = {"ours": OURS, "broken": "x", "astray": entry_text(match=["never in the sample"])}
    with pytest.raises(EntryError, match=r"(?s)nothing was imported.*broken: .*astray: "):
        import_entries(write_folder(tmp_path / "git", texts), "git")
    assert not Revision.objects.filter(author="git").exists()
