"""Large logs, and the properties that hold for any input."""

import random
import string

import pytest
import re2
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.engine import ROUTINE, TOKEN, run
from troubleshoot.engine import InputError, Knowledge
from troubleshoot.engine.matching.literals import required_words
from troubleshoot.engine.model.lines import Row
from troubleshoot.engine.scanning.scan import scan

CRASH = "RuntimeError: CUDA out of memory. Tried to allocate 2.00 GiB."
PIECES = [
    *("Traceback (most recent call last):", '  File "/a.py", line 1, in <module>', "    f(x)"),
    *("ValueError: gate {n} is shut", CRASH, "Killed", "KeyError: 'type'", "rope_scaling"),
    *(
        "INFO:     Application startup complete.",
        '"POST /v1 HTTP/1.1" 200 OK',
        "Signal (15) received.",
    ),
    *("ERROR 03-01 09:00:00 [a.py:1] request {n} failed", "[rank{n}]: ", "| a | 1 | UNAVAILABLE: "),
    *("|   |   | ", " |", "│ ", "```", "\r", "\x1b[31m", '{{"log":"', '\\n","stream":"stdout"}}'),
    *("2025-03-01T09:00:00Z stdout P ", "python3 a.py --tp_size {n} \\", f"token={TOKEN}", "é\0"),
    *("During handling of the above exception", "Error:", '"', "\\", ": ", "Loading weights"),
    *["\n"] * 24,
    *["step {n} done\n" * 30] * 4,
]
SEEDED = settings(derandomize=True, database=None, deadline=None)


def mixture(seed, size):
    rng = random.Random(seed)
    return "".join(rng.choice(PIECES).format(n=rng.randrange(12)) for _ in range(size))


def excerpt_of(log, block):
    data = log.encode()
    chunks = (data[at : at + block] for at in range(0, len(data), block))
    return scan(chunks, Knowledge.load(), 10_000)


def check(data):
    try:
        diagnosis = run(data)
    except InputError as error:
        assert len(str(error)) > 15  # noqa: PT017
        return
    for finding in diagnosis.findings:
        assert 1 <= finding.evidence.line <= finding.evidence.end_line <= diagnosis.input.lines
        assert finding.evidence.message
        assert finding.why
    assert diagnosis.verdict == "no_failure" or diagnosis.findings
    assert TOKEN[3:] not in diagnosis.model_dump_json()


@SEEDED
@given(
    st.sampled_from([b"", b"\x1f\x8b\x08", b"PK\x03\x04", b"\x28\xb5\x2f\xfd", b"\xff\xfe"]),
    st.binary(),
)
def test_any_bytes_give_a_diagnosis_or_a_refusal(magic, data):
    check(magic + data)


@pytest.mark.parametrize("seed", range(10))
def test_any_mixture_of_log_pieces_gives_a_diagnosis(seed):
    for number in range(40):
        check(mixture(seed * 40 + number, 1 + number * 2))


@pytest.mark.parametrize("seed", range(4))
def test_chunk_size_never_changes_the_result(seed):
    log = mixture(seed, 3000)
    whole = run(log)
    assert whole.findings
    for block in (1999, 70_001):
        assert run(log, block=block) == whole


@pytest.mark.parametrize("block", [5000, 1 << 20], ids=["sparse", "dense"])
def test_a_storm_is_counted_exactly_and_hides_nothing(block):
    rng = random.Random(0)
    line = "ERROR 03-01 09:00:00 [a.py:1] Request {:x} failed: maximum context length is {}\n"
    storm = [line.format(rng.getrandbits(128), rng.randrange(9999)) for _ in range(20_000)]
    diagnosis = run("".join([*storm[:9000], CRASH + "\n", *storm[9000:], "Killed\n"]), block=block)
    found = {each.signature: (each.evidence.line, each.count) for each in diagnosis.findings}
    assert diagnosis.findings[0].signature == "gpu-full"
    assert (found["gpu-full"], found["too-long"][1]) == ((9001, 1), 20_000)


def test_chatter_past_the_budget_is_noted_and_cannot_crowd_out_a_crash():
    rng = random.Random(0)
    chatter = [
        f"INFO: could not find {''.join(rng.choices(string.ascii_uppercase, k=200))}\n"
        for _ in range(4000)
    ]
    diagnosis = run("".join([*chatter[:2000], CRASH + "\n", *chatter[2000:]]))
    assert diagnosis.findings[0].evidence.line == 2001
    assert "left out of the ranking" in diagnosis.notes[0]


def test_a_crash_that_recurs_past_the_budget_is_kept_at_any_chunk_size():
    rng = random.Random(0)
    lines = [
        f"ValueError: gate {''.join(rng.choices(string.ascii_uppercase, k=20))} is shut\n"
        for _ in range(4000)
    ]
    lines[1000] = lines[3800] = f"{ROUTINE}{CRASH}\n{ROUTINE}"
    small, large = (excerpt_of("".join(lines), block) for block in (2000, 1 << 20))
    assert small.dropped
    assert CRASH.encode() in [row.data for row in large.rows]
    assert small == large


@pytest.mark.parametrize("block", [5000, 1 << 20], ids=["sparse", "dense"])
@pytest.mark.parametrize(
    ("usual", "telling"),
    [
        ("worker 3 exited with code 1", "worker 3 exited with code 137"),
        ("Signal (10) received.", "Signal (11) received."),
        ("shard 3 got signal 10", "shard 3 got signal 9"),
        ('"POST /v1 HTTP/1.1" 200 12', '"POST /v1 HTTP/1.1" 500 12'),
    ],
)
def test_a_line_that_differs_only_in_a_telling_number_is_kept(usual, telling, block):
    lines = [f"ERROR 03-01 09:00:00 [a.py:1] request {n} failed\n" for n in range(4000)]
    lines[::50] = [usual + "\n"] * 80
    lines[2000] = telling + "\n"
    excerpt = excerpt_of("".join(lines), block)
    assert Row(2001, telling.encode()) in excerpt.rows
    assert sum(row.repeats for row in excerpt.rows if b"request" in row.data) == 3920


@pytest.mark.parametrize("block", [50_000, 1 << 20])
def test_a_cause_deep_in_a_very_long_line(block):
    filler = "weights 0.25 " * 120_000
    diagnosis = run(f"start\n{filler}{TOKEN} {CRASH} {filler}\nend\n", block=block)
    cause = diagnosis.findings[0]
    assert (cause.signature, cause.evidence.line, diagnosis.input.lines) == ("gpu-full", 2, 3)
    assert "CUDA out of memory" in cause.evidence.message[:500]


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        (r"size (\d+) is not divisible by \d+", {" is not divisible by "}),
        (r"Can(?:not|'t) load", {"Cannot load", "Can't load"}),
        (r"(?:first cause.*|second reason \d+)", {"first cause", "second reason "}),
        (r"(?:a long optional part)? tail", {" tail", "a long optional part tail"}),
        (r"E\d{4}", None),
        (r"[[:alpha:]]+ broke", None),
    ],
)
def test_required_words(pattern, words):
    assert required_words(pattern) == words


@SEEDED
@given(st.data())
def test_every_match_holds_a_required_word(data):
    atoms = st.sampled_from(["abc", "de", r"\d+", "x?", "[yz]", ".", "(?:fg|hij)", "(?:klm)*", "|"])
    pattern = "".join(data.draw(st.lists(atoms, min_size=1, max_size=7)))
    text = data.draw(st.from_regex(pattern, fullmatch=True, alphabet=string.printable))
    assert re2.search(pattern, text)
    assert any(word in text for word in required_words(pattern) or [""])
