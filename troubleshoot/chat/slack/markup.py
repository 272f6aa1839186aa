"""Getting back what someone pasted from what Slack made of it.

This comes before redaction, which would miss a password that Slack had turned into a link.
"""

import re

# Only the forms that Slack writes, so that `<module>` survives even where it was not escaped.
_MARKUP = re.compile(
    r"<(?P<target>[@#][A-Z0-9]+|![a-z]+[^<>|\s]*|(?:mailto:|tel:|[a-z][a-z0-9+.-]*://)[^<>|\s]+)"
    r"(?:\|(?P<label>[^<>]*))?>"
)
_ENTITIES = {"&lt;": "<", "&gt;": ">", "&amp;": "&", "\xa0": " "}
_ENTITY = re.compile("|".join(_ENTITIES))


def plain_text(text: str) -> str:
    return _ENTITY.sub(lambda found: _ENTITIES[found[0]], _MARKUP.sub(_as_typed, text))


def _as_typed(markup: re.Match[str]) -> str:
    target, label = markup["target"], markup["label"] or ""
    if target[0] in "@#!":
        return ("#" if target[0] == "#" else "@") + (label.lstrip("@") or target[1:])
    # Slack shortens the label of a long address.
    return label if label and "…" not in label else target.removeprefix("mailto:")
