"""What a run leaves behind: an entry's proof record, and a line of history for each scenario."""

import json
from collections import Counter
from datetime import UTC, datetime

from knowledgebase.proof import Record, digest_of, record_path
from knowledgebase.snippets.fill import fence_number


def write_record(entry, server, installation, outcomes):
    """An entry is proved when all its scenarios pass and one of them ran a fix."""
    ran = [command for outcome in outcomes for command in outcome.ran]
    if not ran or any(outcome.failed_step for outcome in outcomes):
        record_path(entry.slug).unlink(missing_ok=True)
        return
    fences = {}
    for command in ran:
        fences[command.section] = max(fences.get(command.section, 0), fence_number(entry, command))
    fixes = {fence_number(entry, command) for command in ran if command.section == "Fix"}
    record = Record(
        entry=entry.slug,
        server=server,
        release=next(outcome.release for outcome in outcomes if outcome.ran),
        hardware=installation.hardware,
        stand_in_kernels=installation.stand_in_kernels,
        fences=fences,
        also_ran=sorted(fixes)[:-1],
        digest=digest_of(entry, fences),
    )
    record_path(entry.slug).write_text(
        record.model_dump_json(indent=2, exclude_defaults=True) + "\n"
    )


def add_to_history(path, scenario, outcome):
    line = {
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "scenario": scenario.id,
        "server": scenario.server,
        "fix_worked": outcome.fix_worked,
        "failed_step": outcome.failed_step,
        "reason": outcome.reason,
    }
    with path.open("a") as file:
        file.write(json.dumps(line) + "\n")


def first_outcomes(path):
    """Count how each scenario's first fix did, the first time that a run came as far as the fix."""
    first = {}
    for line in map(json.loads, path.read_text().splitlines() if path.exists() else []):
        if line["fix_worked"] is not None:
            outcome = "worked" if line["fix_worked"] else f"failed at: {line['failed_step']}"
            first.setdefault(line["scenario"], outcome)
    return Counter(first.values())
