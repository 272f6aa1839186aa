"""Finding a setting's line in a config, since its parser keeps no line numbers."""

import re
from collections.abc import Iterable


def line_of_last(patterns: Iterable[str], text: str) -> int:
    """Return the line of the last pattern that matches, looking for each after the one before."""
    position = 0
    for pattern in patterns:
        found = re.compile(pattern).search(text, position)
        position = found.start() if found else position
    return text.count("\n", 0, position) + 1
