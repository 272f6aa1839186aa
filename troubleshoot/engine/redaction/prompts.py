"""Finding customers' prompts, messages, token ids and generated text in servers' request logs.

A value may be far longer than a chunk, so the search keeps its place from one chunk to the next.
"""

from copy import copy
from enum import IntEnum
from functools import cache

from troubleshoot.engine.matching.cache import digest_of_code
from troubleshoot.engine.matching.scanner import Scanner, Trigger
from troubleshoot.engine.model.lines import Span
from troubleshoot.engine.redaction.prompt_values import Closing, Value, next_line
from troubleshoot.engine.redaction.rule import LONGEST, MASK, pattern


class _Hit(IntEnum):
    FIELD = 0  # A field that holds a customer's text wherever it stands.
    REQUEST = 1  # The start of a request or a reply.
    FIELD_OF_REQUEST = 2  # A field whose name is too common to tell by itself.
    PRINTED = 3  # Text in quotes that is printed as it is, so it may hold quotes and line breaks.
    UNQUOTED = 4


_COLOUR = r"(?:(?:\x1b|\\u001b)\[[0-9;]{1,12}m){0,3}"
_IS = rf"""[\\"']{{0,8}}{_COLOUR}(?::\x00? ?|=){_COLOUR}"""
_TEXT = r"""(?:b?\\{0,7}["']|\[)"""
_START = r"(?:^|[^\w-]|\\n)"
_IDS = "prompt|output|input|new|all|prefill|delta|generated"
_EXPRESSIONS = {
    _Hit.FIELD: (
        # vLLM: prompt: 'x', prompt_token_ids: [1, 2]      TensorRT-LLM: messages_dict: [{...}]
        rf"(?:{_START}|coder_|system_)[pP]rompts?{_IS}{_TEXT}",
        rf"(?:{_START}|(?:{_IDS})_)token[_ ]ids{_IS}(?:array\('.', )?[\[{{(]",
        r"scheduled_spec_decode_tokens={",
        rf"{_START}messages(?:_dict)?{_IS}\[",
        # Triton: "text_input": "x"      TGI: "inputs": "x", "generated_text": "x"
        rf"(?:text_(?:in|out)put|[gG]enerated[ _]text){_IS}{_TEXT}",
        r'''"inputs\\{0,7}": ?\\{0,7}"''',
        r'Current text \\?"',
        r"Token: Token \{",
        # TensorRT-LLM: request ID 4 beam 0 tokens (1, 2)
        r" beam \d+ tokens \(",
    ),
    _Hit.REQUEST: (
        r"Generated response |Receive(?: OpenAI)?: obj=|Finish: obj=| JSON body: |response_body=\{",
        r"(?:ReqInput|CompletionOutput|CompletionRequest)\(|Req\(rid=|GenerateRequest \{",
        r""""event\\{0,7}": ?\\{0,7}"request\.""",
        rf"""role{_IS}\\{{0,7}}["'](?:user|assistant|system|developer|tool)""",
        r""""choices\\{0,7}": ?\[""",
        rf"""(?:datatype|dtype){_IS}\\{{0,7}}["']BYTES""",
        rf"""name{_IS}\\{{0,7}}"(?:text_input|text_output|prompt|input_ids)\\{{0,7}}",""",
        r"(?:in|out)put_ids[\\\"']{0,8}(?:: ?|=)(?:tensor\()?\[+(?:\d+, *){4}",
    ),
    _Hit.FIELD_OF_REQUEST: (
        rf"{_START}(?:text|content|inputs?|output|instructions|suffix|arguments|data|query"
        rf"|documents|reasoning|reasoning_content|\w{{1,12}}_(?:text|data)){_IS}{_TEXT}",
        rf"(?:put_ids|logprobs){_IS}(?:tensor\()?\[",
    ),
    # TensorRT-LLM's run.py: Output [Text 0 Beam 0]: "x"
    _Hit.PRINTED: (r'(?:In|Out)put \[Text \d+(?: Beam \d+)?[^\]\n]{0,20}\]: \\?"',),
    # TGI's router, and vLLM's tool parsers, at debug level.
    _Hit.UNQUOTED: (
        r"(?:server\.rs|router::server)[^\n]{1,60}(?:In|Out)put: ",
        r'DEBUG\\*",\\*"(?:fields\\*":\{\\*")?message\\*":\\*"(?:In|Out)put: ',
        r"_parser\.py:\d+\] (?:delta_text|[mM]odel[ _]output|Regex timeout [a-z ]+): ",
    ),
}
TRIGGERS = tuple(
    expression
    for hit, expressions in _EXPRESSIONS.items()
    if hit != _Hit.FIELD_OF_REQUEST
    for expression in expressions
)

_FIELD_GAP, _FIELD_LINES = 8192, 3  # How far below the start of a request its next field may be.
# What opens no prompt: the end of a string in source code, a tensor's name, a list of variables.
_NO_PROMPT = (
    r"""(?<=["'])(?:[,)]| [+%]|\{[\w.]+(?:!r)?\}|[A-Z_]*_\w*\\*"|[A-Z_0-9]{4,}\\*"[,\s\\]*[}"]"""
    r"""|(?:text_input|text_output|prompt)\\*")"""
    r"""|(?<=\()(?!\d)|(?<=[\[{])(?![\s\d"'\\\[{(]|b["']|[A-Z][a-z]\w+[({ ])"""
)
_TENSORS = r'(?<=\[)\s{0,40}\{\s{0,40}\\*"name'  # Triton's "inputs": [{"name": "x", ...}]


class Prompts:
    """Offsets count from the start of the text that the redactor holds."""

    def __init__(self) -> None:
        self.count = 0
        self._at = 0  # Everything before this has been searched.
        self._request = -2 * _FIELD_GAP  # The end of the latest part of a request.
        self._value: Value | None = None  # The value that is open at `_at`.
        self._unclosed_before = 0  # A value that is cut off before this finds no end below it.
        self._spans: list[Span] = []

    def forget(self, size: int) -> None:
        """The redactor has dropped so many bytes from the start of its text."""
        self._at -= size
        self._request -= size
        self._unclosed_before -= size
        self._spans = [(start - size, end - size) for start, end in self._spans if end > size]

    def spans(self, text: bytes, is_end: bool, has_trigger: bool) -> list[Span]:
        """Search on, and return all that is to be masked in the text."""
        limit = len(text)
        if not is_end:  # Stop after a line where one is near, so that a blank line is seen whole.
            limit -= LONGEST
            limit = text.rfind(b"\n", limit - 1000, limit) + 1 or limit
        is_in_request = self._at - self._request < _FIELD_GAP
        self._read_value(text, limit, is_end)
        for at, hit in _scanner().hits(text) if has_trigger or is_in_request else ():
            if self._at < at <= limit and not self._value:
                self._start_value(text, at, _Hit(hit))
                self._read_value(text, limit, is_end)
        self._at = max(self._at, limit)
        return self._spans

    def _start_value(self, text: bytes, at: int, hit: _Hit) -> None:
        if hit == _Hit.REQUEST:
            self._request = at
            if text[at - 1] in b", ":  # A list of ids, which is known only by now.
                numbers = pattern(r"\[+[\d, ]+$").search(text, max(self._at, at - 100), at)
                if numbers:
                    self._at, self._value = numbers.start(), Value.opened(text, numbers.start() + 1)
                    self._at = self._value.start
            return
        if hit == _Hit.FIELD_OF_REQUEST and not self._is_in_request(text, at):
            return
        if hit != _Hit.UNQUOTED and pattern(_NO_PROMPT).match(text, at, at + 100):
            return
        closing = {_Hit.PRINTED: Closing.AT_LINE_END, _Hit.UNQUOTED: Closing.NONE}.get(hit)
        self._value = Value.opened(text, at, closing or Closing.BY_SYNTAX)
        self._at = self._value.start

    def _is_in_request(self, text: bytes, at: int) -> bool:
        if at - self._request > _FIELD_GAP or pattern(_TENSORS).match(text, at):
            return False
        breaks = text.count(b"\n", max(0, self._request), at)
        if not 0 < breaks <= _FIELD_LINES:
            return not breaks
        return not next_line(text, text.rfind(b"\n", 0, at)).starts_record

    def _read_value(self, text: bytes, limit: int, is_end: bool) -> None:
        """Mask the open value up to its end or the limit, line by line."""
        while (value := self._value) and (self._at < limit or is_end):
            end, stop = value.read(text, self._at, limit)
            self._mask(text, value, end)
            self._request = self._at = end
            if value.is_closed:
                self._value = value.second_half(text, end)
                self._at = self._value.start if self._value else end
            elif stop < 0:
                self._value = None if is_end else value
                return
            elif self._goes_on(text, value, end, stop, is_end):
                self._at = value.enter(next_line(text, stop))
            else:
                self._value = None

    def _mask(self, text: bytes, value: Value, end: int) -> None:
        piece = text[self._at : end]
        if piece.strip() and piece not in (MASK, b"[]", b"{}"):
            self._spans.append((self._at, end))
            self.count += not value.is_counted
            value.is_counted = True

    def _goes_on(self, text: bytes, value: Value, end: int, newline: int, is_end: bool) -> bool:
        """A value that its line does not close goes on below, unless it was cut off there."""
        if value.is_partial(text, end, newline):
            return True
        if value.closing is Closing.NONE or value.lines_left is not None:
            return value.takes(text, next_line(text, newline))
        if newline < self._unclosed_before:
            return False
        value.expect_lines()
        trial = copy(value)
        while newline >= 0 and trial.takes(text, line := next_line(text, newline)):
            end, newline = trial.read(text, trial.enter(line), len(text))
            if trial.is_closed:
                return True
        self._unclosed_before = end
        return newline < 0 and not is_end


@cache
def _scanner() -> Scanner:
    triggers = [
        Trigger(expression.encode(), hit)
        for hit, expressions in _EXPRESSIONS.items()
        for expression in expressions
    ]
    return Scanner("prompts", digest_of_code("matching", "redaction"), lambda: triggers)
