"""Today's code against what each release left in people's hands. record.py makes the folders."""

import json
from pathlib import Path

import pytest

from knowledgebase.models import Signature
from tests.release.compatibility import breaks
from tests.support.samples import SLUG, UNKNOWN
from tests.support.server import Server
from troubleshoot.triage.transfer import import_entries

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/openapi.json"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


@each_release
def test_its_database_opens(release, tmp_path):
    site = Server(tmp_path, command="web")
    site.run("restore", release / "backup.jsonl.gz")
    with site:
        items = site.get("/api/v1/analyses").json()["items"]
        assert [item["verdict"] for item in items] == ["known_cause", "unknown_cause", "no_failure"]
        assert all(site.http.get(item["url"]).ok for item in items)
        path = f"/api/v1/analyses/{items[0]['id']}"
        assert site.get(path).json()["diagnosis"]["findings"][0]["signature"] == SLUG
        explained = site.get(f"{path}?explain=true").json()["diagnosis"]
        assert explained == site.get(path).json()["diagnosis"]
        assert "Why this line?" not in site.http.get(items[0]["url"]).text
        assert site.get(f"{path}/log").text == UNKNOWN
        assert site.get(f"/api/v1/runbooks/{SLUG}").json()["worked"] == 1
        assert site.get("/api/v1/runbooks").json()["count"] > 10
        assert "oncall" in site.get("/tokens").text


@each_release
def test_its_exported_entries_import_and_match(release, analysed):
    assert import_entries(release / "entries", "test") == [SLUG]
    assert Signature.objects.get().origin == "team"
    assert analysed(UNKNOWN).signature == SLUG


@each_release
def test_its_api_is_honoured(release, client, db):
    recorded = json.loads((release / "openapi.json").read_text())
    assert list(breaks(recorded, client.get("/api/v1/openapi.json").json())) == []


def schema(document, name):
    return document["components"]["schemas"][name]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda api: api["paths"].pop("/api/v1/checks"), "is gone"),
        (lambda api: schema(api, "Evidence")["properties"].pop("line"), "evidence.line is gone"),
        (lambda api: schema(api, "Evidence")["properties"]["line"].update(type="string"), "type"),
        (
            lambda api: schema(api, "Diagnosis")["properties"]["verdict"]["enum"].append("x"),
            "values",
        ),
        (lambda api: schema(api, "FeedbackRequest")["required"].append("note"), "now required"),
        (
            lambda api: schema(api, "FeedbackRequest")["properties"]["note"].update(maxLength=1),
            "max",
        ),
    ],
)
def test_a_breaking_change_is_noticed(change, words):
    old, new = (json.loads((RELEASES[0] / "openapi.json").read_text()) for _ in range(2))
    change(new)
    assert words in next(breaks(old, new))
