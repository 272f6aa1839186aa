"""Secrets that YAML or JSON spreads over lines: a block below a name, and a Secret's data."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from troubleshoot.engine.redaction import values
from troubleshoot.engine.redaction.named_values import ENDINGS
from troubleshoot.engine.redaction.names import Holds, holds, is_secret
from troubleshoot.engine.redaction.rule import Secret, pattern
from troubleshoot.engine.redaction.values import NEWLINE, QUOTE

LARGEST = 2 << 20  # Kubernetes lets a Secret hold 1 MiB, which base64 makes a third larger.
_KIND_REACH = 8192
_INDICATOR = r"[|>][-+0-9]{0,2}"
_LINE_END = r" ?(?:\r?\n|\\+n)"

# For Hyperscan, which ignores case in these.
TRIGGERS = (
    r"""kind[\\"']{0,8}: ?[\\"']{0,8}Secret(?:List)?[^\w]""",
    r"""stringData[\\"']{0,8}:""",
    r"""apiVersion[\\"]{0,8}: ?[\\"]{0,8}v1[^\w/]""",
    rf"""(?:{"|".join(ENDINGS)}|secrets)[\\"']{{0,8}}:(?: +{_INDICATOR})?{_LINE_END}""",
    rf"value: {_INDICATOR}{_LINE_END}",
)

_KIND = rf"kind{QUOTE}?: ?{QUOTE}?(\w+)|(?m:^)---|\\n---"
_DATA = rf"(?<![^\s\"'n{{])(?:data|stringData){QUOTE}?:(?: ?(?P<flow>\{{|map\[)|(?= ?{NEWLINE}))"
_WORD = rf"""{QUOTE}?([^\s"'\\(\[]*[^\s"'\\(\[:]){QUOTE}?"""
_BLOCK = rf":(?: +(?P<scalar>{_INDICATOR}))?(?= ?{NEWLINE})"


def find(text: bytes) -> Iterator[Secret]:
    """Yield the secrets of a text whose lines have no prefixes."""
    yield from _secret_data(text)
    done = 0
    for colon in pattern(_BLOCK).finditer(text):
        if colon.start() >= done and (secret := _below_name(text, colon)):
            done = secret[-1][1]
            yield secret


def _line_above(text: bytes, at: int) -> bytes:
    """Return the part of a line that is before an offset."""
    line: bytes = pattern(rf"""{NEWLINE}|": ?"(?=[\w -])""").split(text[max(0, at - 200) : at])[-1]
    return line


def _lines_below(text: bytes, at: int) -> Iterator[re.Match[bytes]]:
    """Yield the lines that belong to the key which ends here."""
    key = _line_above(text, at)
    depth = len(key) - len(key.lstrip(b" -"))
    is_escaped = b"\\" in text[at : at + 2]
    content = r"""(?:[^"\\\n]|\\++[^n])*+""" if is_escaped else r"[^\r\n]*"
    line, end = pattern(rf" ?{NEWLINE}(?P<indent> *)(?P<text>{content})"), at + LARGEST
    while below := line.match(text, at, end):
        indent = len(below["indent"]) + below["text"].startswith(b"- ")
        if below["text"]:
            if indent <= depth:
                return
            yield below
        at = below.end()


def _below_name(text: bytes, colon: re.Match[bytes]) -> Secret:
    """api_key: >-, and its lines. Without the indicator: one word, or a list of words."""
    name = pattern(rf"([\w.-]{{1,80}}){QUOTE}?$").search(_line_above(text, colon.start())[-90:])
    if name and name[1] == b"value" and colon["scalar"]:  # Its name is on the line above.
        above = pattern(rf"name: {QUOTE}?([\w.-]+){QUOTE}?{NEWLINE} +value$")
        name = above.search(text, max(0, colon.start() - 200), colon.start())
    if not name or not (kind := holds(name[1].decode())):
        return []
    lines = _lines_below(text, colon.end())
    if colon["scalar"] and kind >= Holds.TOKEN:
        return [line.span("text") for line in lines if line["text"] != b"[REDACTED]"]
    if name[1] == b"secrets":  # In Helm's values, whatever the names below it are.
        pairs = (pattern(rf"\S+: +{_WORD}").fullmatch(text, *line.span("text")) for line in lines)
        return [pair.span(1) for pair in pairs if pair and is_secret(pair[1], Holds.MENTION)]
    spans: Secret = []
    for line in lines:
        value = pattern(rf"(?:- )?{_WORD}").fullmatch(text, *line.span("text"))
        if not value or not is_secret(value[1], min(kind, Holds.TOKEN)):
            break
        spans.append(value.span(1))
    return spans


def _secret_data(text: bytes) -> Iterator[Secret]:
    kinds = list(pattern(_KIND).finditer(text))
    starts, done = [kind.start() for kind in kinds], 0
    for key in pattern(_DATA).finditer(text):
        if key.start() < done:
            continue
        spans, done = _flow_values(text, key.end()) if key["flow"] else _block_values(text, key)
        after = bisect_left(starts, done)
        near = kinds[max(0, after - 8) : after + 1]
        if spans and (key[0].startswith(b"stringData") or _is_in_secret(text, key, done, near)):
            yield [span for span in spans if is_secret(text[span[0] : span[1]], Holds.PASSWORD)]


def _is_in_secret(
    text: bytes, key: re.Match[bytes], end: int, kinds: list[re.Match[bytes]]
) -> bool:
    """kubectl prints the kind right after the data. People and the API server put it before."""
    below = next((kind for kind in kinds if kind.start() >= end), None)
    between = pattern(rf"""(?:[\s"',}}\]]|\\+[n"]|immutable{QUOTE}?: ?\w+)*""")
    if below and below[1] and between.fullmatch(text, end, below.start()):
        return below[1] == b"Secret"
    for kind in reversed(kinds):
        is_above = 0 < key.start() - kind.start() < _KIND_REACH
        if is_above and kind[1] in (b"Secret", b"SecretList", b"ConfigMap"):
            return kind[1] != b"ConfigMap"
        if is_above and not kind[1]:
            break
    if below and below.start() - end < _KIND_REACH:
        return below[1] == b"Secret"
    # The kind is cut off, or is still to come in the stream.
    follows_version = pattern(r"apiVersion\W+v1(?:\W|\\n)+$").search(
        text, max(0, key.start() - 60), key.start()
    )
    base64 = pattern(r"""(?:\s|\\n)*[^\s:]{1,260}: ?\\?"?[A-Za-z0-9+/]{8,}={0,2}(?![^\s"\\])""")
    return bool(follows_version and base64.match(text, key.end()))


def _block_values(text: bytes, key: re.Match[bytes]) -> tuple[Secret, int]:
    """Return the values of a mapping in YAML's block style, and where it ends."""
    spans: Secret = []
    end, depth = key.end(), None
    entry = pattern(rf"\S+:(?: +{_INDICATOR} *$| +{QUOTE}?(.*?){QUOTE}? *$|$)|#")
    for line in _lines_below(text, end):
        depth = depth or len(line["indent"])
        pair = len(line["indent"]) <= depth and entry.match(text, *line.span("text"))
        if not pair:
            spans.append(line.span("text"))
        elif pair[1]:
            spans.append(pair.span(1))
        end = line.end()
    return spans, end


def _flow_values(text: bytes, at: int) -> tuple[Secret, int]:
    """Return the values of a mapping in braces, and where it ends."""
    spans: Secret = []
    key = pattern(rf"(?:(?:[\s,]|\\+n)*{QUOTE}|[ ,]*)[\w.-]+{QUOTE}?: ?")
    base64 = pattern(rf"{QUOTE}([A-Za-z0-9+/=]++)(?:{QUOTE}|$)")  # Of any length.
    while pair := key.match(text, at):
        if encoded := base64.match(text, pair.end(), pair.end() + LARGEST):
            spans.append(encoded.span(1))
            at = encoded.end()
        elif value := values.glance(text, pair.end()):
            spans += [values.span(value)] if values.content(value) else []
            at = values.whole(value).end()
        else:
            break
    return spans, at
