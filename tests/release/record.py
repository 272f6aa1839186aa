"""Record this release's fixtures: `python -m tests.release.record`.

Run it once, just before a release. The folders of earlier releases are never changed.
"""

import gzip
import json
import shutil
import tempfile
import tomllib
from pathlib import Path

from tests.support.samples import ENTRY, HEALTHY, SLUG, UNKNOWN
from tests.support.server import Server

HERE = Path(__file__).parent
DATABASES = HERE / "databases"


def fill(site):
    site.post("/api/v1/entries", json={"slug": SLUG, "text": ENTRY}).raise_for_status()
    for log in (HEALTHY, UNKNOWN.replace("quota ledger", "audit journal"), UNKNOWN):
        analysis = site.diagnose(log)
    feedback = {"worked": True, "note": "Removed the seal."}
    site.post(f"/api/v1/analyses/{analysis['id']}/feedback", json=feedback).raise_for_status()
    site.run("user", "add", "oncall", "--role", "editor", input="only-for-this-fixture\n")
    site.run("token", "create", "pager", "--user", "oncall")


def shrink(site):
    """Keep three bundled entries. The rest come back when the backup is restored."""
    surplus = (
        "SELECT id FROM knowledgebase_signature WHERE origin = 'bundled'"
        " ORDER BY slug LIMIT -1 OFFSET 3"
    )
    for table, column in [
        ("revision", "signature_id"),
        ("fix", "signature_id"),
        ("signature", "id"),
    ]:
        site.sql(f"DELETE FROM knowledgebase_{table} WHERE {column} IN ({surplus})")


def record_database(version):
    """Keep a team's database file, and its backup, with notes by several kinds of author."""
    with tempfile.TemporaryDirectory() as scratch:
        with Server(scratch, login=True) as site:
            site.run("user", "add", "oncall", "--role", "viewer", input="only-for-this-fixture\n")
            # The last is a bot's token that has a user's name.
            site.run("user", "add", "twin", "--role", "viewer", input="only-for-this-fixture\n")
            for token in (["laptop", "--user", "oncall"], ["pager"], ["twin"]):
                secret = site.run("token", "create", *token, "--scope", "read,analyse").stdout
                site.http.headers["Authorization"] = f"Bearer {secret.strip()}"
                _note(site, UNKNOWN, f"Noted with {token[0]}.")
            secret = site.run("token", "create", "admin", "--scope", "read,analyse,write").stdout
            site.http.headers["Authorization"] = f"Bearer {secret.strip()}"
            site.post("/api/v1/entries", json={"slug": SLUG, "text": ENTRY}).raise_for_status()
            for log in (UNKNOWN, HEALTHY):
                site.request(
                    "DELETE", _note(site, log, "Of a deleted incident.")
                ).raise_for_status()
        shrink(site)
        site.sql("VACUUM")
        DATABASES.mkdir(exist_ok=True)
        site.run("backup", DATABASES / f"{version}.jsonl.gz")
        content = Path(scratch, "data/firstfault.sqlite3").read_bytes()
    (DATABASES / f"{version}.sqlite3.gz").write_bytes(gzip.compress(content))


def _note(site, log, text):
    path = f"/api/v1/analyses/{site.diagnose(log)['id']}"
    site.post(f"{path}/feedback", json={"worked": True, "note": text}).raise_for_status()
    return path


def main():
    project = tomllib.loads((HERE.parents[1] / "pyproject.toml").read_text())["project"]
    folder = HERE / project["version"]
    with tempfile.TemporaryDirectory() as scratch:
        with Server(scratch) as site:
            fill(site)
            document = site.get("/api/v1/openapi.json").json()
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        (folder / "openapi.json").write_text(json.dumps(document, indent=1) + "\n")
        site.run("kb", "export", folder / "entries")
        shrink(site)
        site.run("backup", folder / "backup.jsonl.gz")
    record_database(project["version"])
    print(f"Recorded {folder}")


if __name__ == "__main__":
    main()
