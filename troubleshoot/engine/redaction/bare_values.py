"""A word without quotes after a name: whether it is a value at all, and where that value ends."""

from troubleshoot.engine.parsing import colours
from troubleshoot.engine.parsing.envelopes import transport_prefix
from troubleshoot.engine.redaction.names import Holds, Name, holds, is_identifier, looks_random
from troubleshoot.engine.redaction.rule import pattern
from troubleshoot.engine.redaction.values import NEWLINE

# In source code, a call or an index: input_ids.view(-1), headers["x"]
CALL = r"""(?m)[A-Za-z_][\w.]{0,80}+(?<![A-Z0-9])[(\[](?:[\w\\"'*)(:\[-]|\r?$)|(?:await|lambda) """
PROSE = (
    r"(?i)(?:is|was|to|or|and|not|for|in|on|via|if|with|must|flag|option|argument|parameter|when"
    r"|the|an?|that|has|str|string|bool|requires?|expected|failed|missing|invalid|error)[.:]?"
)


def is_no_value(text: bytes, name: Name, start: int, end: int) -> bool:
    """Tell a bare word that is source code, a sentence's next word or a folder from a value."""
    value = text[start:end]
    if name.word in (b"PWD", b"OLDPWD", b"pwd"):
        return bool(pattern(r"[/~.]|[A-Z]:").match(value))
    if not name.word.isupper() and pattern(CALL).match(text, start, start + 100):
        return True
    if not is_identifier(value):
        return False
    if text.endswith(b": ", 0, start) and value.isalpha():
        goes_on = pattern(" [a-z]").match(text, end)
        if goes_on and name.holds < Holds.PASSWORD:  # HF_TOKEN: unbound variable
            return True
        # failed to get secret: context deadline exceeded
        is_noun = name.word.isalpha() and name.follows(text, "[a-z] $")
        if is_noun and (goes_on or b"pass" not in name.word.lower()):
            return True
    # api_key=args.api_key,      self.password = password      token: torch.Tensor,
    in_code = text[end : end + 1] in (b",", b")") or text[start - 3 : start] == b" = "
    is_variable = holds(value.decode()) or (b"." in value and name.holds < Holds.PASSWORD)
    is_word = pattern(rf"{PROSE}$|(?:self|args|kwargs|config|settings|envs)\.").match(value)
    return bool((in_code and is_variable) or is_word or value == name.word)


def starts_line(text: bytes, name: Name) -> bool:
    window = max(0, name.start - 200)
    line = pattern(colours.CODE).sub(b"", pattern(NEWLINE).split(text[window : name.start])[-1])
    indent = pattern(r"""(?:^|": ?")[ \t]*(?:- +|export |ENV )?$""")
    return bool(indent.search(pattern(transport_prefix()).sub(b"", line, 1)))


def end_of_words(text: bytes, name: Name, start: int, end: int) -> int:
    """A bare password has spaces if a quote, a semicolon or its own line shows where it ends."""
    before = text[max(0, name.start - 1) : name.start]
    if before in (b'"', b"'") and before not in text[name.start : start]:
        words = pattern(rf"[^\r\n\\{before.decode()}]{{1,200}}+(?=\\*{before.decode()})")
        if b"=" in text[name.start : start] and (closed := words.match(text, end)):
            return closed.end()
    plain = pattern(r"""(?: +(?![-#|]|\xe2\x94)(?:[^\s=/\\;"]|\\?"(?=\w))++(?![=/])){1,12}""")
    more = plain.match(text, end, end + 200)
    if not more or looks_random(text[start:end]):
        return end
    if before == b";" and pattern(r"""[;"\r\n\\]|$""").match(text, more.end()):
        return more.end()
    ends_line = pattern(rf" *(?:{NEWLINE}|$)| +#").match(text, more.end())
    return more.end() if ends_line and starts_line(text, name) else end
