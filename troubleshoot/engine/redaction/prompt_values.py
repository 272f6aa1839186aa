"""Following a prompt or a list of messages to its end, over any number of lines and chunks."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple, Self

from troubleshoot.engine.model.lines import Line
from troubleshoot.engine.parsing.colours import without_colours
from troubleshoot.engine.parsing.envelopes import EnvelopeRemover, transport_prefix
from troubleshoot.engine.redaction.rule import LONGEST, pattern

_MOST_LINES = 1000
_MOST_UNQUOTED_LINES = 100_000
_PREFIX_LENGTH = 400
# A prompt may quote a log, so only a line of TGI's own, or the report of its death, ends it.
_AFTER_UNQUOTED = (
    r".{0,2000}?text_generation_\w+(?:\x1b|\\u001b|:|\")|.{0,200}?(?:thread '[^']*' panicked at"
    r"|exited with code \d|(?:slurmstepd|srun): error| (?:kernel|systemd\[1\]): "
    r"|(?:Killed|\(core dumped\))(?:\r?\n|\\n|  )|Error: (?:Shard|Webserver)[A-Z])"
)
_CRI = r" std(?:out|err) [FP] "
_JSON_MESSAGE = r'.{0,300}?"(?:log|message|msg|MESSAGE|textPayload)": ?"'


class Closing(Enum):
    BY_SYNTAX = auto()  # Its quote or bracket closes it, and quotes inside are escaped.
    AT_LINE_END = auto()  # Only a quote that ends a line closes it.
    NONE = auto()  # It lasts until the next record.


class NextLine(NamedTuple):
    start: int  # Where its own text starts, behind any prefixes.
    is_enclosed: bool
    starts_record: bool


def next_line(text: bytes, newline: int) -> NextLine:
    start = newline + 1
    record = pattern(_JSON_MESSAGE).match(text, start)
    start = record.end() if record else start
    head = text[start : start + _PREFIX_LENGTH].partition(b"\n")[0]
    line = Line(0, 0, without_colours(pattern(_CRI).sub(b" ", head, 1).decode("latin-1")))
    EnvelopeRemover().remove(line)
    # A customer's line may look as if it had a prefix. A real one is on the line above too.
    prefix = pattern(transport_prefix()).match(head.replace(b" P ", b" F "))
    above = text.rfind(b"\n", max(0, newline - 4 * LONGEST), newline) + 1
    if prefix and _shape(prefix[0]) in _shape(text[above : above + _PREFIX_LENGTH]):
        start += prefix.end()
    return NextLine(start, bool(record), bool(line.header))


def _shape(prefix: bytes) -> bytes:
    return prefix.translate(None, b"0123456789PF")


@dataclass
class Value:
    start: int
    closing: Closing
    # In a JSON string, such as Docker's record. That string's end is then the end of the line.
    is_enclosed: bool
    quote: bytes = b""  # The quote that is open, with the backslashes that escape it.
    depth: int = 0  # Open brackets.
    is_numbers: bool = False
    is_closed: bool = False
    is_counted: bool = False
    lines_left: int | None = None  # Set once it is known to go on over lines.

    @classmethod
    def opened(cls, text: bytes, at: int, closing: Closing = Closing.BY_SYNTAX) -> Self:
        """Return the value whose quote or bracket ends at this offset."""
        if closing is Closing.NONE:
            if field := pattern(r'(\\*")(?:In|Out)put: $').search(text, max(0, at - 20), at):
                return cls(at, Closing.BY_SYNTAX, field[1] != b'"', field[1])  # TGI's JSON.
            is_tgi = text.endswith((b"Input: ", b"Output: "), 0, at)  # vLLM prefixes each line.
            return cls(
                at, closing, _is_enclosed(text, at), lines_left=_MOST_UNQUOTED_LINES * is_tgi
            )
        if text[at - 1] in b"[{(":
            is_numbers = bool(pattern(r"[\[ ]{0,8}\d").match(text, at))
            return cls(at - 1, closing, _is_enclosed(text, at), is_numbers=is_numbers)
        quote = text[at - 1 - _backslashes_before(text, at - 1) : at]
        if quote == b'"' and pattern(r'"[^\s,)}\]"\\]').match(text, at):  # Doubled, as in CSV.
            return cls(at + 1, closing, False, b'""')
        return cls(at, closing, quote != b'"' and _is_enclosed(text, at - len(quote)), quote)

    def second_half(self, text: bytes, end: int) -> Self | None:
        """SGLang shortens a long value to 'start' ... 'end', or [1, 2] ... [8, 9]."""
        rest = pattern(r"""(?:\\*["'])? \.\.\. (?:\\{0,7}["']|\[)""").match(text, end, end + 30)
        if not rest:
            return None
        value = self.opened(text, rest.end())
        value.is_enclosed, value.is_counted = self.is_enclosed, self.is_counted
        return value

    def read(self, text: bytes, start: int, limit: int) -> tuple[int, int]:
        """Read on in one line. Return where the value stops, and the line's newline or -1."""
        reach = 1024  # It grows, so that a short value in a long line costs little.
        while True:
            stop = min(limit, start + reach)
            line_end = self._line_end(text, start, stop)
            end = self._scan(text, start, stop if line_end is None else line_end)
            if end is not None:
                self.is_closed = True
                return end, -1
            if line_end is not None:
                newline = text.find(b"\n", line_end, line_end + LONGEST // 2)
                self.is_closed = newline < 0
                return line_end, newline
            if stop >= limit:
                return max(start, limit), -1
            start, reach = stop, reach * 4

    def _line_end(self, text: bytes, start: int, stop: int) -> int | None:
        newline = text.find(b"\n", start, stop)
        if self.is_enclosed:
            quotes = pattern(r'"(?:(?<!\\")|(?=, ?"\w+":|\}))')
            for quote in quotes.finditer(text, start, newline if newline >= 0 else stop):
                if _backslashes_before(text, at := quote.start()) % 2 == 0:
                    ends_line = text[at - 1 : at] == b"n" and _backslashes_before(text, at - 1) % 2
                    return max(start, at - 2 * ends_line)
        return None if newline < 0 else max(start, newline - text.endswith(b"\r", 0, newline))

    def _scan(self, text: bytes, at: int, end: int) -> int | None:
        """Follow quotes and brackets, and return where the value ends if that is before `end`."""
        while self.closing is not Closing.NONE:
            if self.quote:
                closed = self._closing_quote(text, at, end)
                if closed is None:
                    return None
                if not self.depth:
                    return max(at, closed - len(self.quote))
                at, self.quote = closed, b""
            marks = r"[^\d, .\t-]" if self.is_numbers else r"""[\[\](){}"']"""
            mark = pattern(marks).search(text, at, end)
            if not mark:
                return None
            at = mark.end()
            if mark[0] in b"[({":
                self.depth += 1
            elif mark[0] in b"])}":
                self.depth -= 1
                if self.depth <= 0:
                    return at
            elif self.is_numbers:  # The list was cut off, or holds more than numbers.
                if not pattern(r": [A-Z\[]|e-\d").match(text, at - 1):
                    return at - 1
                self.is_numbers = False
            else:
                self.quote = text[at - 1 - _backslashes_before(text, at - 1) : at]
        return None

    def _closing_quote(self, text: bytes, at: int, end: int) -> int | None:
        """Return the offset after the quote that closes the open one."""
        is_later_line = False
        if self.closing is Closing.AT_LINE_END:
            follows = r"""\r?\n|\\n"|\Z"""
        elif is_later_line := self.lines_left is not None and not self.depth:
            # Here a quote may well be an error's, below a prompt that was cut off.
            follows = r""", \\*["']?\w+\\*["']?[:=]|(?<=\n.)\r?\n|\)*\}"""
        else:
            follows = r"(?!\w)"
        mark, escapes = self.quote.lstrip(b"\\"), self.quote.count(b"\\")
        is_in_string = False  # In one that this line opens itself: f(a='x', b=1)
        while (at := text.find(mark, at, end + len(mark) - 1)) >= 0:
            before = _backslashes_before(text, at)
            # Each level of JSON doubles the backslashes. For ' the level is not known.
            is_same = before % (2 * escapes + 2) == escapes if mark == b'"' else before == escapes
            opens = is_later_line and text.endswith((b"=", b"(", b": ", b", "), 0, at - before)
            at += len(mark)
            if is_same and not is_in_string and pattern(follows).match(text, at):
                return at
            is_in_string = opens and not is_in_string
        return None

    def is_partial(self, text: bytes, end: int, newline: int) -> bool:
        """Did a container runtime split the line here?"""
        if self.is_enclosed:
            return bool(pattern(r'", ?"stream"').match(text, end))
        start = text.rfind(b"\n", max(0, newline - 4 * LONGEST), newline) + 1
        return bool(pattern(r" std(?:out|err) P ").search(text, start, min(end, start + 200)))

    def expect_lines(self) -> None:
        self.lines_left = _MOST_LINES

    def takes(self, text: bytes, line: NextLine) -> bool:
        """Can this line be a further line of the value?"""
        if not self.lines_left or line.start >= len(text):
            return False
        if self.closing is Closing.NONE:
            return not pattern(_AFTER_UNQUOTED).match(text, text.rfind(b"\n", 0, line.start) + 1)
        is_frame = self.depth and pattern(r' *File \\?"|Traceback ').match(text, line.start)
        return not (line.starts_record or is_frame)

    def enter(self, line: NextLine) -> int:
        self.is_enclosed = line.is_enclosed
        if self.lines_left:
            self.lines_left -= 1
        return line.start


def _backslashes_before(text: bytes, at: int) -> int:
    head = text[max(0, at - 32) : at]
    return len(head) - len(head.rstrip(b"\\"))


def _is_enclosed(text: bytes, at: int) -> bool:
    """Is the last unescaped double quote before this offset one that opens a JSON value?"""
    start = max(0, at - 2 * LONGEST)
    start = max(start, text.rfind(b"\n", start, at))
    quote = text.rfind(b'"', start, at)
    if text[quote - 1 : quote] == b"\\":
        unescaped = pattern(r'"(?!\\)').search(text[start:quote][::-1])
        quote = quote - unescaped.end() if unescaped else -1
    return quote > 0 and text.endswith((b'":', b'": ', b'",', b'", '), 0, quote)
