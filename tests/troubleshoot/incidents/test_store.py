import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from troubleshoot.access.callers import LOCAL
from troubleshoot.engine import LogFile, Source
from troubleshoot.incidents import analyses, store
from troubleshoot.models import Analysis, Chunk

pytestmark = pytest.mark.django_db


def keep(chunks):
    staging = store.Staging()
    staging.add(LogFile("a.log", chunks))
    staging.attach(Analysis.objects.create())
    return staging.files[0]


@settings(
    max_examples=150, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck)
)
@given(st.lists(st.text("ab\n", max_size=8), max_size=14), st.integers(1, 12), st.integers(0, 6))
def test_any_range_matches_the_text_however_it_was_chunked(pieces, start, count):
    text = "".join(pieces)
    file = keep([piece.encode() for piece in pieces])
    expected = [
        (number, line[:5], len(line) > 5) for number, line in enumerate(text.splitlines(), 1)
    ]
    assert file.lines == len(expected)
    assert store.read_lines(file, start, count, width=5) == expected[start - 1 :][:count]
    assert b"".join(store.read_chunks(file)) == text.encode()


def test_only_a_newline_ends_a_line():
    lines = store.read_lines(keep([b"a\r\n10%\r20%\x0c\n\0"]), 1, 9)
    assert [line.text for line in lines] == ["a", "10%\r20%\x0c", "\ufffd"]


def test_a_range_deep_in_a_log_costs_two_queries(django_assert_num_queries):
    file = keep([f"line {number}\n".encode() for number in range(1, 200)])
    with django_assert_num_queries(2):
        assert store.read_lines(file, 150, 1)[0].text == "line 150"


@pytest.mark.parametrize("lost", [[0], [15], [29], range(12), range(30)], ids=str)
def test_a_log_with_pieces_gone_is_never_passed_off_as_whole(lost):
    file = keep([b"line\n"] * 30)
    Chunk.objects.filter(number__in=lost).delete()
    with pytest.raises(store.LogGoneError):
        list(store.read_chunks(file))


def test_a_paste_costs_three_inserts(django_assert_num_queries):
    with django_assert_num_queries(3 + 2):  # And the two ends of the transaction.
        analyses.submit([Source("a.log", io.BytesIO(b"text\n"))], LOCAL)
