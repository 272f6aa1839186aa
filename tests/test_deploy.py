"""The files in deploy/, as far as they can be checked without a container engine or systemd."""

import argparse
import json
import os
import re
import shutil
import subprocess
from importlib import import_module
from pathlib import Path

import pytest
import yaml

from tests.support.programs import Postgres, program
from tests.support.server import FIRSTFAULT, Server

DEPLOY = Path(__file__).parents[1] / "deploy"
UNITS = sorted(DEPLOY.glob("systemd/*.service"))


def commands():
    services = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
    yield from (services[name]["command"] for name in ("web", "worker"))
    yield json.loads(re.search(r"^CMD (.*)", (DEPLOY / "Dockerfile").read_text(), re.M)[1])
    for unit in UNITS:
        yield re.search(r"^ExecStart=\S+ (.*)", unit.read_text(), re.M)[1].split()


@pytest.mark.parametrize("command", list(commands()), ids=" ".join)
def test_each_command_line_is_one_that_firstfault_takes(command):
    parser = argparse.ArgumentParser()
    import_module(f"troubleshoot.cli.{command[0]}").configure(parser)
    assert parser.parse_known_args(command[1:])[1] == []


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="install systemd to lint its units")
@pytest.mark.parametrize("unit", UNITS, ids=lambda unit: unit.name)
def test_systemd_accepts_the_unit(unit, tmp_path):
    copy = tmp_path / unit.name
    copy.write_text(unit.read_text().replace("/opt/firstfault/bin/firstfault", FIRSTFAULT))
    run = subprocess.run(["systemd-analyze", "verify", copy], capture_output=True, text=True)
    assert (run.returncode, unit.name in run.stderr) == (0, False), run.stderr


@pytest.fixture(scope="module")
def tls_database():
    with Postgres(tls=True) as postgres:
        yield postgres.url("postgres")


@pytest.mark.parametrize("unit", UNITS, ids=lambda unit: unit.name)
def test_the_unit_reaches_postgresql_over_tls_with_its_home_hidden(unit, tls_database, tmp_path):
    """Builds what the unit's settings give a process, with `tmp_path` for the root folder."""
    text = unit.read_text()
    assert {"ProtectHome=yes", "CapabilityBoundingSet="} <= set(text.splitlines())
    (tmp_path / "home").mkdir(mode=0)
    (tmp_path / "var/lib" / re.search(r"^StateDirectory=(.*)", text, re.M)[1]).mkdir(parents=True)
    given = " ".join(re.findall(r"^Environment=(.*)", text, re.M))
    paths = {"HOME": "/home/firstfault", **dict(pair.split("=") for pair in given.split())}
    settings = {name: f"{tmp_path}{path}" for name, path in paths.items()}
    site = Server(tmp_path, DATABASE_URL=f"{tls_database}?sslmode=require", **settings)
    if os.geteuid() == 0:  # With its capabilities, root can enter any folder.
        site.program[:0] = [program("util-linux", "setpriv"), "--bounding-set=-all"]
    ask = (
        "from django.db import connection; cursor = connection.cursor();"
        " cursor.execute('SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()');"
        " print(cursor.fetchall())"
    )
    try:
        assert site.run("manage", "shell", "--no-imports", "-c", ask).stdout == "[(True,)]\n"
    finally:
        (tmp_path / "home").rmdir()
