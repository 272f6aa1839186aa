"""A few entries and logs of the tests' own, so that editing a bundled entry breaks no page test."""

import yaml

from knowledgebase.loader import BUNDLED, entry_paths, load_entry, parse_entry

BODY = """\
## Cause
The spool is full.

## Check
Look at the disk.

```{.bash risk=read-only}
df -h {{ spool }}
```

## Fix
Make room.

```{.bash risk=restart}
du -sh {{ spool }} {{ other_dir }}
```
"""

KNOWN_LOG = """\
INFO starting
INFO opening the spool
RuntimeError: widget spool /var/spool/a is full after 12 writes
ERROR the widget supervisor gave up
"""
UNKNOWN_LOG = "INFO starting\nRuntimeError: flux ledger 7 disagrees with the manifest in /srv/a\n"
HEALTHY_LOG = "INFO starting\nINFO ready on port 8000\n"


def load_entries(folder=BUNDLED):
    return [load_entry(path) for path in entry_paths(folder)]


def entry_text(body=BODY, **changes):
    fields = {
        "format": 1,
        "title": "The widget spool is full",
        "stacks": ["vllm"],
        "stage": "serve",
        "match": [r"widget spool (?P<spool>\S+) is full"],
        "basis": "documented",
        "sources": ["https://example.com/spool"],
        "samples": {"match": ["RuntimeError: widget spool /s is full"]},
    }
    return f"---\n{yaml.safe_dump(fields | changes, sort_keys=False)}---\n{body}"


def make_entry(slug="spool-full", **changes):
    return parse_entry(slug, entry_text(**changes))


def symptom_text(title, *symptoms, body="## Cause\nUnclear.\n", **changes):
    return entry_text(body, title=title, symptoms=list(symptoms), match=[], samples={}, **changes)


LIBRARY = {
    "spool-full": entry_text(aliases=["old-spool"], related=["llama-rambles"]),
    "supervisor-gave-up": entry_text(
        "## Cause\nSomething else failed first.\n",
        title="The supervisor gave up",
        role="consequence",
        match=["the widget supervisor gave up"],
        samples={"match": ["ERROR the widget supervisor gave up"]},
        missing=[{"what": "the worker's log", "how": "cat worker.log"}],
    ),
    "llama-rambles": symptom_text(
        "Llama rambles on", "llama never stops", models=["llama"], stacks=["vllm", "triton"]
    ),
    "qwen-slow": symptom_text(
        "Qwen is slow on Turing",
        "low throughput",
        models=["qwen"],
        gpus=["turing"],
        stage="request",
        versions={"vllm": ">=0.6,<0.8"},
    ),
}


def write_folder(folder, texts):
    """Make a folder hold exactly these entries, as a release's does."""
    folder.mkdir(exist_ok=True)
    for path in folder.glob("*.md"):
        path.unlink()
    for slug, text in texts.items():
        (folder / f"{slug}.md").write_text(text)
    return folder
