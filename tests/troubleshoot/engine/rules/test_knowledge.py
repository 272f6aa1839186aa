from concurrent.futures import ThreadPoolExecutor

from knowledgebase.loader import dump_entry
from tests.support.engine import entry, run, sources
from tests.support.entries import load_entries
from troubleshoot.engine import Knowledge, diagnose


def signature(log, knowledge):
    return diagnose(sources(log), knowledge).findings[0].signature


def test_a_pattern_without_words_still_matches():
    knowledge = Knowledge([entry("code", r"^Q\d{4}[a-z]$")])
    assert signature("ok\n" * 2100 + "pod-1 | Q1234x\n\n" + "ok\n" * 400, knowledge) == "code"


def test_files_and_entries_give_the_same_revision():
    assert Knowledge.load().revision == Knowledge(load_entries()).revision


def test_a_team_folder_adds_and_switches_off(tmp_path):
    off = next(iter(Knowledge.load().entries))
    (tmp_path / "gate.md").write_text(dump_entry(entry("gate", r"gate \d+ is shut")))
    (tmp_path / "switched-off.txt").write_text(f"{off}\n")
    knowledge = Knowledge.load(tmp_path)
    assert signature("ValueError: gate 3 is shut", knowledge) == "gate"
    assert off not in knowledge.entries


def test_a_damaged_or_unwritable_cache_only_costs_time(tmp_path, monkeypatch):
    entries = [entry("gate", "gate is shut")]
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    Knowledge(entries)
    (cached,) = (tmp_path / "firstfault").iterdir()
    cached.write_bytes(cached.read_bytes()[:-9])
    assert signature("error: gate is shut", Knowledge(entries)) == "gate"
    monkeypatch.setenv("XDG_CACHE_HOME", str(cached))
    assert signature("error: gate is shut", Knowledge(entries)) == "gate"


def test_threads_share_one_knowledge():
    logs = ["ok\n" * (3000 + n) + "error: No module named 'x'\n" for n in range(40)]
    with ThreadPoolExecutor(8) as pool:
        lines = [each.findings[0].evidence.line for each in pool.map(run, logs)]
    assert lines == list(range(3001, 3041))
