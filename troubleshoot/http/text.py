"""Making a user's text fit to store."""

import re

from troubleshoot.engine import Limits, redact_text

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def storable(text: str) -> str:
    """Replace what PostgreSQL or UTF-8 cannot hold: NULs and lone surrogates."""
    return _UNSTORABLE.sub("\ufffd", text)


def redacted(text: str) -> str:
    """Mask what would be masked in a log: secrets, and prompts unless a setting keeps them."""
    return redact_text(text, Limits.from_environment().keep_prompts)


def scrub(text: str, limit: int) -> str:
    """Redact, then cut to length. The other order could leave half a secret unrecognised."""
    return redacted(storable(text)).strip()[:limit]
