"""A way to find one kind of secret."""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from troubleshoot.engine.model.lines import Span

MASK = b"[REDACTED]"
LONGEST = 16_384  # Bytes in one value, and how far a rule may look from its trigger.

# The spans that one secret covers, in order: several where it goes on over lines.
Secret = list[Span]


class Rule(NamedTuple):
    """Where Hyperscan finds one of `words` followed by `then`, `find` looks closely.

    `find` gets the text and the offset at which that trigger ends. To keep redaction linear, it
    may read far only if it masks what it has read.
    """

    words: tuple[str, ...]
    then: str
    find: Callable[[bytes, int], list[Secret]]
    caseless: bool = False


@cache
def pattern(source: str) -> re.Pattern[bytes]:
    """Compile a pattern on first use. Most logs need few of them, and start-up must be quick."""
    return re.compile(source.encode())
