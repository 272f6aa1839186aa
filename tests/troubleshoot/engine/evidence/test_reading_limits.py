"""How much of a line or a message is read for each purpose, with a log on either side."""

import pytest

from tests.support.engine import SHUT, run
from troubleshoot.engine.rules.wrappers import find_cause, gives_no_reason

INFO, ERROR = "INFO 03-01 09:00:00 [a.py:1] ", "ERROR 03-01 09:00:00 [a.py:1] "


def ending_at(length, start, end):
    """Return a text of this length, with a filler between its start and its end."""
    return start + "g" * (length - len(start) - len(end)) + end


def first(log):
    findings = run(log).findings
    return findings[0] if findings else None


def has_rule(rule, log):
    return any(step.rule == rule for finding in run(log).findings for step in finding.trace)


def a_message_takes_its_last_line(lines):
    return first(SHUT + "and the bolt is stuck\n" * (lines - 1)).evidence.end_line == lines


def a_long_message_takes_another_line(characters):
    log = ending_at(characters - 1, "ValueError: ", "") + "\nand the bolt is stuck\n"
    return first(log).evidence.end_line == 2


def a_late_error_form_counts(end):
    return has_rule("error", ending_at(end, "the ", ": Permission denied"))


def a_late_symptom_counts(end):
    return has_rule("timed-out", ending_at(end, "OSError: ", " timed out"))


def a_failure_word_overrules_advice(end):
    return first(ending_at(end, "", " error") + ": the gate is shut. For more information, ask.")


def a_retry_excuses_a_failure_at_info_level(end):
    return not first(INFO + ending_at(end, "Failed to open ", ", retrying"))


def a_retry_excuses_an_unlevelled_error(end):
    return has_rule("warning", ending_at(end, "gate: error: ", ", retrying"))


def lines_that_first_differ_here_are_repeats(place):
    """A repeat starts a message of its own. Any other line continues the one above."""
    start = "Now " + "g" * (place - 5)
    return first(f"{ERROR}{start}x is shut,\n{ERROR}{start}y is shut\n").evidence.end_line == 1


def a_difference_behind_an_id_is_seen(place):
    start = "7" * (place - 1)
    log = f"{ERROR}{start}x is not shut,\n{ERROR}{start}y is not shut\n"
    return first(log).evidence.end_line == 2


def a_late_sign_of_work_counts(end):
    log = f"{SHUT}{INFO}" + ending_at(end, "", " Finished request")
    return has_rule("outlived", "INFO:     Application startup complete.\n" + log)


def wrappers_are_taken_off(layers):
    return find_cause("Not found: " * layers + "gate") == len("Not found: ") * layers


def a_late_word_makes_a_clause_specific(end):
    return find_cause(" " * (end - 1) + "q") == 0


def a_late_colon_gives_a_reason(end):
    return not gives_no_reason(ending_at(end, "Failed to ", ":x"))


def a_signature_reaches_a_later_line(lines):
    log = "CUDA out of memory.\nTried to allocate 2.00 GiB\n"
    return first("Done.\n" * (lines - 2) + log).signature == "gpu-full"


# The constant, the question, a value for which the answer is yes, and its neighbour.
CASES = [
    ("MOST_LINES", a_message_takes_its_last_line, 6, 7),
    ("MOST_CHARACTERS", a_long_message_takes_another_line, 600, 601),
    ("FOR_MARKERS", a_late_error_form_counts, 16_384, 16_385),
    ("FOR_SYMPTOM", a_late_symptom_counts, 300, 301),
    ("FOR_FAILURE_WORD", a_failure_word_overrules_advice, 12, 13),
    ("FOR_CONTINUES_AT_INFO", a_retry_excuses_a_failure_at_info_level, 80, 81),
    ("FOR_CONTINUES_UNLEVELLED", a_retry_excuses_an_unlevelled_error, 60, 61),
    ("EQUAL_START", lines_that_first_differ_here_are_repeats, 13, 12),
    ("FOR_REPEAT", a_difference_behind_an_id_is_seen, 99, 100),
    ("LINE_START", a_late_sign_of_work_counts, 400, 401),
    ("MOST_LAYERS", wrappers_are_taken_off, 16, 17),
    ("FOR_WORDS", a_late_word_makes_a_clause_specific, 600, 601),
    ("FOR_FORM", a_late_colon_gives_a_reason, 400, 401),
    ("PASSAGE_LINES", a_signature_reaches_a_later_line, 16, 17),
]


@pytest.mark.parametrize(("name", "question", "yes", "no"), CASES, ids=[case[0] for case in CASES])
def test_either_side(name, question, yes, no):
    assert (bool(question(yes)), bool(question(no))) == (True, False), name
