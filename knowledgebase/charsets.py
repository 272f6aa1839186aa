"""The encoding and the line ends of a log, a script or an entry file."""

import re

from charset_normalizer import from_bytes

_USUAL = ["utf_8", "utf_16", "utf_32", "latin_1"]
# Offered for every file, these are chosen for some UTF-8 logs that are dense with colour codes.
_WIDE = ["utf_16", "utf_32", "utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be"]


def encoding_of(sample: bytes) -> str | None:
    """Return the name of a codec, or None for bytes that are text in no encoding."""
    offered = _WIDE if sample.count(0) > len(sample) / 3 else _USUAL
    matches = from_bytes(sample, threshold=100, cp_isolation=offered, preemptive_behaviour=False)
    best = max(matches, key=lambda match: match.encoding != "latin_1", default=None)
    return best.encoding.replace("utf_8", "utf_8_sig") if best else None


def with_unix_newlines(text: str) -> str:
    """Return text without a byte order mark, and with each CR or CRLF as LF."""
    return re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
