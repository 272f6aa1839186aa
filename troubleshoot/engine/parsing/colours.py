"""A terminal's control codes, in every spelling in which they reach a log.

Parsing removes them, so redaction uses the same patterns to find a secret that one splits.
"""

import re

from troubleshoot.engine.matching.scanner import not_after

# The escape character, and how syslog, JSON, Python and pagers write it.
_ESCAPES = (
    *("\x1b", "#033", "\\033", "\\e", "\\x1b", "\\x1B", "\\u001b", "\\u001B"),
    *("^[", "\ufffd", "␛", "ESC"),
)
_BODY = r"\[[0-9;?]{0,24}[A-Za-z]"
_CONTROLS = [chr(code) for code in range(32) if chr(code) not in "\t\n\r"]

# Each form starts with a literal, which lets `re` skip to it. The last is "[0m" with no escape.
CODE = "|".join(
    (
        *(re.escape(escape) + _BODY for escape in _ESCAPES),
        *(r"\x1b\][^\x07\x1b\n]{0,400}\x07", r"\x1b[()][A-Z]", "\ufeff"),
        r"\[[0-9]{1,2}(?:;[0-9]{1,3}){0,4}m",
    )
)
CONTROL = f"[{''.join(_CONTROLS)}]"
START = f"(?:{'|'.join(map(re.escape, _ESCAPES))})"
RUN = f"(?:{START}{_BODY}){{1,6}}"
# Where Hyperscan finds a code that may split a word. Most logs have theirs between words.
TRIGGERS = (
    rf"(?:[A-Za-ln-z_-]|[^0-9\[]m){RUN}[\w-]",  # Not after the end of another code.
    *(
        before + rf"\[{start}"
        for before in ("[^\x1b3b]", not_after("#03") + "3", not_after("\\u001") + "b")
        for start in ("[0-9]m", "[0-9][0-9]m", "[0-9];[0-9]", "[0-9][0-9];")
    ),
    *(rf"\x{ord(control):02x}" for control in _CONTROLS if control != "\x1b"),
    *(r"\x1b[^\[]", "\ufeff"),
)

# In "[5ms]" the letters belong to the text.
_IN_TEXT = re.compile(rf"{CODE}(?![a-z]{{0,3}}\]|s\b)")
_LEFT_AS_TEXT = re.compile(r"\[[0-9;?]{0,24}[mKAhl]")


def without_colours(text: str) -> str:
    if text.isprintable() and not _LEFT_AS_TEXT.search(text):
        return text
    text = _IN_TEXT.sub("", text)
    return text if text.isprintable() else re.sub(CONTROL, "", text)
