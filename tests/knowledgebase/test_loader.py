import pytest

from knowledgebase.loader import EntryError, parse_entry
from tests.support.entries import load_entries

TEXT = """\
---
format: 1
title: Café is shut
stacks: [vllm]
stage: load
basis: documented
match: ['gate \\d+']
samples: {match: [gate 3]}
---
## Fix
Open it.
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_files_as_editors_save_them(tmp_path, encoding, newline):
    (tmp_path / "gate.md").write_text(TEXT, encoding, newline=newline)
    (tmp_path / "README.md").write_text("Our entries.")
    assert load_entries(tmp_path) == [parse_entry("gate", TEXT)]


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("---\nformat", "format", "starts with YAML"),
        ("[vllm]", "[vllm", "line 5"),
        ("[vllm]", "[llamafile]", "stacks.0"),
        ("format: 1", "format: 2", "format"),
        ("stage:", "phase:", "phase"),
        (r"gate \d+", "(?<=a)b", "not an RE2 pattern"),
        (r"gate \d+", "x*", "match every line"),
        ("samples: {match: [gate 3]}", "", "needs a sample"),
        ("basis:", "versions: {vllm: newest}\nbasis:", "not a version range"),
        ("basis:", "sources: ['javascript:x']\nbasis:", "not an http"),
    ],
)
def test_a_bad_entry_is_refused_with_the_reason(old, new, reason):
    with pytest.raises(EntryError, match=f"^gate: .*{reason}"):
        parse_entry("gate", TEXT.replace(old, new))


def test_a_slug_is_unique_across_folders(tmp_path):
    for folder in ("a", "b"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "gate.md").write_text(TEXT)
    with pytest.raises(EntryError, match="both"):
        load_entries(tmp_path)


@pytest.mark.parametrize("name", ["gate.MD", "gate.Md", "gate.markdown", "gate.mdown"])
def test_any_markdown_suffix_is_an_entry(tmp_path, name):
    for each in (name, "README.markdown", ".gate.md", "gate.md.orig", "gate.md~", "notes.txt"):
        (tmp_path / each).write_text(TEXT)
    assert load_entries(tmp_path) == [parse_entry("gate", TEXT)]


@pytest.mark.parametrize(
    ("name", "reason"), [("gate.md.txt", "rename it to gate.md"), ("caf\udce9.md", "a slug is")]
)
def test_a_name_that_cannot_be_used_is_refused(tmp_path, name, reason):
    (tmp_path / name).write_text(TEXT)
    with pytest.raises(EntryError, match=reason):
        load_entries(tmp_path)


def test_a_linked_folder_is_read_once(tmp_path):
    for folder in ("kb", "shared"):
        (tmp_path / folder).mkdir()
    (tmp_path / "shared/gate.md").write_text(TEXT)
    (tmp_path / "kb/theirs").symlink_to("../shared")
    (tmp_path / "shared/back").symlink_to("../kb")
    assert load_entries(tmp_path / "kb") == [parse_entry("gate", TEXT)]
