from tests.support.entries import entry_text, write_folder
from tests.support.server import Server


def test_import_then_export_then_diagnose_offline(tmp_path):
    site = Server(tmp_path / "site")  # Only its data folder is used.
    given = write_folder(tmp_path / "given", {"spool-full": entry_text()})
    assert site.run("kb", "import", given).stdout == "spool-full\nEntries changed: 1\n"

    site.run("kb", "export", tmp_path / "out")
    assert (tmp_path / "out/vllm/spool-full.md").read_text() == entry_text()
    log = "RuntimeError: widget spool /a is full\n"
    done = site.run("diagnose", "--json", "--kb", tmp_path / "out", "-", input=log, check=False)
    assert '"spool-full"' in done.stdout

    (tmp_path / "out/vllm/spool-full.md").write_text("An edit.")
    refused = site.run("kb", "export", tmp_path / "out", check=False)
    assert (refused.returncode, "spool-full.md has an edit" in refused.stderr) == (2, True)
    site.run("kb", "export", "--force", tmp_path / "out")
    assert site.run("kb", "import", "--force", tmp_path / "out").stdout == "Entries changed: 0\n"

    refused = site.run("kb", "import", tmp_path / "absent", check=False)
    assert refused.returncode == 2
    assert "no such folder" in refused.stderr
