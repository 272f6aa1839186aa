"""The names of the files that come in."""

import re

from troubleshoot.engine.redaction.redact import redact_text

_LONGEST = 200
# `logs/.git/` in `logs/.git/config`. `.` and `..` are not hidden.
_UP_TO_HIDDEN = re.compile(r"(?:[^/]*/)*?(?:\.(?!\.?(?:/|\Z))[^/]*|__MACOSX)(?:/|\Z)")


def safe_name(given: str) -> str:
    """Return a name that is printable, redacted and short."""
    printable = "".join(char if char.isprintable() else "_" for char in given)
    return redact_text(printable).strip()[-_LONGEST:] or "log"


def hidden_part(path: str) -> str:
    """Return the path up to its first hidden file or folder, or "" if it has none."""
    found = _UP_TO_HIDDEN.match(path)
    return found[0] if found else ""
