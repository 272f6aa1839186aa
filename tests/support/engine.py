"""Running the engine on text, with a few entries that do not change when the bundled ones do."""

import io
from functools import cache

from knowledgebase.loader import parse_entry
from troubleshoot.engine import Knowledge, Limits, Source, analyse, read_logs
from troubleshoot.engine.intake.logs import BLOCK

TOKEN = "hf_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8bC0eF2h"
READY = "INFO:     Application startup complete.\n"
SERVED = 'INFO:     127.0.0.1:1 - "POST /v1/completions HTTP/1.1" 200 OK\n'
ROUTINE = "".join(f"INFO 03-01 09:00:02 [runner.py:3] Step {n} done\n" for n in range(40))
OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.\n"
SHUT = "ValueError: gate 3 is shut\n"


def entry(slug, pattern, extra="", stage="load", body="## Fix\nMend it."):
    return parse_entry(
        slug,
        f"---\nformat: 1\ntitle: Title of {slug}\nstacks: [platform]\nstage: {stage}\n"
        f"basis: documented\nmatch: ['{pattern}']\nsamples: {{match: [x]}}\n{extra}\n---\n{body}",
    )


@cache
def knowledge():
    return Knowledge(
        [
            entry("gpu-full", r"CUDA out of memory\. Tried to allocate (?P<size>[\d.]+ \w+)"),
            entry(
                "ranks",
                r"MPI size (?P<ranks>\d+) != TP size (?P<tp>\d+) \* PP size (?P<pp>\d+)",
                "explains: [no-shard]\nversions: {tensorrt-llm: '>=0.9,<1'}",
                body="## Fix\n```{.bash risk=restart}\nmpirun -n {{ world_size }} ./serve\n```",
            ),
            entry("no-shard", r"shard file \S+ was not written"),
            entry("ensemble", r"ensemble .\w+. depends on", "role: consequence"),
            entry("capture", "Capture of the graph failed", "role: consequence"),
            entry("power", "Unable to get power limit", "role: harmless"),
            entry("too-long", "maximum context length is", stage="request"),
            entry("any-module", r"No module named .(?P<module>[\w.]+)", "family: true"),
            entry("no-mpi", r"No module named .mpi4py"),
            entry("old-gpu", "the kernel is too new", "gpus: [volta, turing]"),
            entry("torn", r"Ninja build failed\. Ninja|gate\.cu is torn", "explains: [no-shard]"),
            entry("few-gpus", "required GPUs exceeds the total"),
            entry(
                "rope",
                r"KeyError: .type.",
                "requires: ['(?P<field>rope_scaling)']\nunless: [legacy_mode]\nwithin: 40",
            ),
        ]
    )


def sources(*logs):
    return [
        Source(f"{number}.log", io.BytesIO(log.encode() if isinstance(log, str) else log))
        for number, log in enumerate(logs)
    ]


def run(*logs, block=BLOCK, limits=None, facts=None):
    files = read_logs(sources(*logs), limits or Limits(), block=block)
    return analyse(files, knowledge(), facts, explain=True)


def traceback(exception, function="step", source="step()"):
    return (
        f'Traceback (most recent call last):\n  File "/a.py", line 1, in {function}\n'
        f"    {source}\n{exception}\n"
    )


def cause_of(*logs):
    diagnosis = run(*logs)
    assert diagnosis.findings[0].role == "root_cause"
    return diagnosis.findings[0]


def stored(log, block=BLOCK):
    """Return the text that would be stored for a log."""
    files = read_logs(sources(log), Limits(), block=block)
    return b"".join(chunk for file in files for chunk in file.chunks).decode()


def gist(diagnosis):
    """What must be the same for every form of one log."""
    findings = [(f.role, f.signature, f.evidence.message, f.count) for f in diagnosis.findings]
    return diagnosis.verdict, findings, [(fact.name, fact.value) for fact in diagnosis.facts]
