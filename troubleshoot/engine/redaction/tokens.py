"""Secrets that are known by their shape, with no name: issuers' tokens and private keys."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from troubleshoot.engine.redaction.rule import LONGEST, Rule, Secret, pattern


class _Shape(NamedTuple):
    """`usual` is the length of a whole token, which shows that a shorter one was wrapped."""

    prefixes: str
    body: str
    shortest: int
    usual: int = 0


_SHAPES = (
    _Shape("hf_ api_org_", "[A-Za-z0-9]", 16, usual=37),
    _Shape("nvapi-", r"[\w-]", 16, usual=70),
    _Shape("ghp_ gho_ ghu_ ghs_ ghr_", "[A-Za-z0-9]", 16, usual=40),
    _Shape("github_pat_ glpat- dckr_pat_ dckr_oat_", r"[\w-]", 16, usual=26),
    _Shape("xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xapp-", "[A-Za-z0-9-]", 10, usual=50),
    _Shape("AKIA ASIA", "[A-Z0-9]", 16, usual=20),
    _Shape("fft_", "[0-9a-f]", 32, usual=52),  # Firstfault's own.
    _Shape("AIza", r"[\w-]", 30, usual=39),
    _Shape("sk-", r"[\w-]", 20, usual=35),
    _Shape("gsk_", "[A-Za-z0-9]", 20, usual=40),
    _Shape("wandb_v1_", r"\w", 20, usual=40),
    _Shape("ya29.", r"[\w.-]", 20, usual=60),
    _Shape("LS0tLS1CRUdJTi", "[A-Za-z0-9+/=]", 16),  # A PEM block in base64.
)
# A token starts a word, or follows an escape such as \n or %3D.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%3[Dd])|(?<=%20)|(?<=\\u003[de]))"
_JSON_TOKEN = rf"{_START}eyJ(?:[\w-]{{8,200}}\.|[\w-]{{40}})[\w.-]{{8,}}"
_WORDS = r"[a-z]{1,16}(?:[-_][a-z]{1,24})+"  # sk-learn-compatible-estimator
_TRIGGER_LENGTH = 8


def _token(source: str, before: int, text: bytes, at: int) -> list[Secret]:
    token = pattern(source).match(text, at - before, at + LONGEST)
    if not token or (token[0].islower() and pattern(_WORDS).fullmatch(token[0][:200])):
        return []
    return [[token.span()]]


def _rule(prefix: str, body: str, source: str) -> Rule:
    find = partial(_token, source, len(prefix) + _TRIGGER_LENGTH)
    return Rule((prefix,), f"{body}{{{_TRIGGER_LENGTH}}}", find)


_GIBBERISH = r"[A-Za-z]\d+[A-Za-z]|[a-z][A-Z]{2}|(?:[a-z][A-Z].*){3}|[A-Za-z0-9]{20}"
_BREAK = r"(?:\r?\n[ \t]*)?"


def wrapped(text: bytes) -> Iterator[Secret]:
    """Yield each token that is too short where its line ends and goes on below, at any width."""
    squeezed = text.translate(None, b" \t\r\n")
    for shape in _SHAPES:
        for prefix in shape.prefixes.split() if shape.usual else ():
            if prefix.encode() not in squeezed:
                continue
            start = _BREAK.join(map(re.escape, prefix))
            is_whole = f"{re.escape(prefix)}{shape.body}{{{shape.usual - len(prefix)}}}"
            broken = pattern(rf"(?!{is_whole}){_START}{start}(?:{_BREAK}{shape.body}){{1,200}}")
            for found in pattern(start).finditer(text):
                match = broken.match(text, found.start())
                if match and (pieces := _pieces(match, shape.usual)):
                    yield pieces


def _pieces(match: re.Match[bytes], usual: int) -> Secret:
    first, *rest = pattern(r"\S+").finditer(match.string, *match.span())
    pieces, size = [first.span()], len(first[0])
    for piece in rest:
        fits = size + len(piece[0]) == usual
        if size >= usual or not (fits or pattern(_GIBBERISH).search(piece[0])):
            break
        pieces.append(piece.span())
        size += len(piece[0])
    return pieces if len(pieces) > 1 and size >= usual * 0.6 else []


_KEY_LINE = r"(?:(?!\\+[nr])[^\r\n])+|\\+[nr]"
_BASE64 = r"(?:[A-Za-z0-9+/=]|\\/){20,}|[A-Za-z0-9+/=]+(?=[ |]*$)"


def _private_key(text: bytes, at: int) -> list[Secret]:
    """Return the lines of the key that starts here, even if its end is cut off."""
    marker = text.find(b"-----", at, at + LONGEST)
    is_whole = text.startswith(b"-----END", marker)
    end = marker if marker >= 0 else at + LONGEST
    spans: Secret = []
    misses = 0
    for line in pattern(_KEY_LINE).finditer(text, at, end):
        if line[0].startswith(b"\\") or (line.end() == marker and spans and len(line[0]) < 64):
            continue
        runs = [run.span() for run in pattern(_BASE64).finditer(text, *line.span())]
        if not is_whole:
            runs = [run for run in runs if run[1] - run[0] >= 20]
            misses += not runs
            if misses > (1 if spans else 4):
                break
        spans += runs
    return [spans] if spans else []


RULES = (
    *(
        _rule(prefix, shape.body, f"{_START}{re.escape(prefix)}{shape.body}{{{shape.shortest},}}")
        for shape in _SHAPES
        for prefix in shape.prefixes.split()
    ),
    _rule("eyJ", r"[\w-]", _JSON_TOKEN),
    Rule(("PRIVATE KEY",), "(?: BLOCK)?-----", _private_key),
)
