"""Taking a regular expression apart at its bars, to see which alternatives a sample needs."""

import re

_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]])*\]|\(\?[a-z]+\)|\((?:\?(?:<?[=!]|[a-z-]*:))?|[|)]")
_NEVER = "(?!)"


def without_each_alternative(pattern):
    """Yield each alternative, at any depth, and the pattern with that one switched off."""
    starts, has_bar = [0], [True]  # Of the current alternative in each open group.
    for token in _TOKEN.finditer(pattern + ")"):
        text = token[0]
        if text in "|)":
            has_bar[-1] |= text == "|"
            start, end = starts[-1], token.start()
            if has_bar[-1]:
                yield pattern[start:end], pattern[:start] + _NEVER + pattern[end:]
            starts[-1] = token.end()
            if text == ")":
                del starts[-1], has_bar[-1]
        elif text[0] == "(" and text[-1] == ")":  # Flags, which stay at the start.
            starts[-1] = token.end()
        elif text[0] == "(":
            starts.append(token.end())
            has_bar.append(False)
