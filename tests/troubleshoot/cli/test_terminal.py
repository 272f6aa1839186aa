"""No subcommand hands a terminal the control codes in a name or a text."""

import io
import json
import re
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.entries import entry_text
from tests.support.server import Server
from troubleshoot.cli import main

NAME = "a\x1b]0;title\x07\x9b2J\r\u202e"
SHOWN = r"a\x1b]0;title\x07\x9b2J\r\u202e"


def assert_escaped(output):
    assert SHOWN in output
    assert not re.search("[\x1b\x07\x9b\r\u202e]", output)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("kb", "broken"):
        Path(folder).mkdir()
    Path("kb/spool.md").write_text(entry_text(title=f"Widget spool {NAME} is full"))
    Path(f"broken/{NAME}\udcff.md").write_text("no entry")
    Path("spool.log").write_text("RuntimeError: widget spool /a is full\n")


@pytest.mark.parametrize(
    "arguments",
    [
        ["diagnose", NAME],
        ["diagnose", "--kb", NAME, "spool.log"],
        ["diagnose", "--kb", "kb", "spool.log"],
        ["diagnose", "spool.log", f"--{NAME}"],
        ["check", NAME],
        ["search", "--kb", NAME, "spool"],
        ["search", "--kb", "kb", "widget spool"],
        ["show", "--kb", "broken", "spool"],
        ["show", "--kb", "kb", "spool"],
        ["kb", "lint", NAME],
        ["kb", "lint", "broken"],
    ],
    ids=lambda arguments: ascii(" ".join(arguments)),
)
def test_offline_commands(capsys, arguments):
    with suppress(SystemExit):
        main(arguments)
    assert_escaped("".join(capsys.readouterr()))


def test_a_command_that_needs_the_database(tmp_path):
    assert_escaped(Server(tmp_path / "site").run("restore", NAME, check=False).stderr)


def test_json_keeps_the_name(capsys):
    Path(NAME).write_text("vllm serve m --prot 1")
    main(["check", "--json", "--version", "vllm=0.11.0", NAME])
    output = capsys.readouterr().out
    assert (output.isascii(), json.loads(output)["problems"][0]["file"]) == (True, NAME)


def test_a_title_that_the_terminal_cannot_encode(monkeypatch):
    Path("kb/spool.md").write_text(entry_text(title="The café's widget spool is full"))
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert main(["search", "--kb", "kb", "widget spool"]) == 0
    assert b"The caf?'s widget spool" in sys.stdout.buffer.getvalue()
