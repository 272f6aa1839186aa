"""What a user installs. These tests fetch the dependencies, so they need a package index."""

import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support.programs import missing
from tests.support.samples import CAUSE_LINE, UNKNOWN
from tests.support.server import Server

ROOT = Path(__file__).parents[2]
PACKAGED = ("knowledgebase", "troubleshoot", "templates", "static")


def run(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    if "(from versions: none)" in done.stderr:
        missing("A package index", "connect to one to test installation")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A repository of the working tree, its wheel, and an empty environment."""
    folder = tmp_path_factory.mktemp("installation")
    source = folder / "source"
    for name in PACKAGED:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, source)
    run(sys.executable, "-m", "venv", "--without-pip", "environment", cwd=folder)
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", source, cwd=folder)
    return folder


def install(folder, *arguments):
    pip = [sys.executable, "-m", "pip", "--python", "environment/bin/python"]
    run(*pip, "install", "--no-compile", *arguments, cwd=folder)


def test_the_wheel_holds_every_file(folder):
    source = folder / "source"
    files = (path for name in PACKAGED for path in (source / name).rglob("*") if path.is_file())
    names = (path.relative_to(source).as_posix() for path in files)
    wanted = {re.sub(r"^(templates|static)/", r"troubleshoot/\1/", name) for name in names}
    assert wanted - set(zipfile.ZipFile(next(folder.glob("*.whl"))).namelist()) == set()


def test_the_wheel_diagnoses_a_log_through_the_server(folder):
    install(folder, "-c", ROOT / "constraints.txt", next(folder.glob("*.whl")))
    site = Server(folder / "site", PYTHONPATH="", PYTHONDONTWRITEBYTECODE="")
    site.program = [folder / "environment/bin/firstfault"]
    with site:
        document = site.diagnose(UNKNOWN)
        assert document["diagnosis"]["findings"][0]["evidence"]["line"] == CAUSE_LINE
        pages = site.http.get(document["url"]).text + site.get("/api/v1/docs").text
        assert "is sealed" in pages
        assets = set(re.findall(r'"(/static/[^"]+)"', pages))
        assert {site.get(asset).status_code for asset in assets} == {200}
        script = {"name": "run.sh", "text": "vllm serve m --no-such-flag"}
        assert site.post("/api/v1/checks", json={"files": [script]}).json()["problems"]


@pytest.mark.skipif(not shutil.which("git"), reason="install git")
def test_pip_installs_it_from_git(folder):
    source = folder / "source"
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    git += ["-c", "commit.gpgsign=false", "-c", "core.hooksPath=/dev/null"]
    for step in (["init"], ["add", "."], ["commit", "-m", "Source"]):
        run(*git, *step, cwd=source)
    install(folder, "--no-deps", "--target", "from-git", f"git+{source.as_uri()}")
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        names = [name for name in wheel.namelist() if ".dist-info" not in name]
        assert [n for n in names if (folder / "from-git" / n).read_bytes() != wheel.read(n)] == []
    assert (folder / "from-git/bin/firstfault").exists()
