"""`{{ name }}` in a runbook, and the rule for which values may replace one."""

import re
from collections.abc import Callable

from knowledgebase.runbook import Value

FIELD = r"\{\{ *(?P<name>[A-Za-z_][A-Za-z0-9_]*) *\}\}"
# The escape comes first, so that the braces of `\{{ name }}` are used up as a literal.
PLACEHOLDER = re.compile(r"\\\{\{|" + FIELD)

Lookup = Callable[[str], Value | None]

_LONGEST_VALUE = 1000


def field(name: str) -> str:
    """Return how an unfilled value is shown."""
    return f"{{{{ {name} }}}}"


def fields_in(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(FIELD, text)))


def usable(value: Value | None) -> str | None:
    """Return a value as text, or None if it must stay a field for the reader to fill in.

    Control characters could end a comment or drive a terminal, braces would look like a field on
    the page, and a redacted value is not the real one.
    """
    text = "" if value is None else str(value).strip()
    if not text or len(text) > _LONGEST_VALUE or not text.isprintable():
        return None
    return None if "{{" in text or "REDACTED" in text else text
