"""Values that follow a telling name, in the syntax of any shell, language or config file.

names.py judges the name and the value. This module reads what joins the two.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from troubleshoot.engine.parsing import colours
from troubleshoot.engine.parsing.envelopes import transport_prefix
from troubleshoot.engine.redaction import values
from troubleshoot.engine.redaction.names import Holds, holds, is_identifier, is_secret, looks_random
from troubleshoot.engine.redaction.rule import LONGEST, Rule, Secret, pattern
from troubleshoot.engine.redaction.values import NEWLINE, QUOTE


@dataclass(slots=True)
class _Name:
    word: bytes
    holds: Holds
    start: int


# Read backwards from a trigger's end: the value's first character or digits, the punctuation
# before it, and the name, which may be two words as in "API key".
_NAME_BACKWARDS = re.compile(
    rb"(?s:.)\d{0,9}+(?: (?:si|saw|:?dedivorp)(?= ))?\W{0,100}+"
    rb"([\w.-]{3,80}(?: (?i:ipa|ssecca|terces|etavirp)(?![\w-]))?)(?<![nrt](?=\\))"
)
# Most secrets are one long word right after their name, which needs no closer look.
_USUAL = re.compile(
    rb"""["']?(?:=|: ?)(?:(?:Bearer )?((?:[a-z]{2,5}[_-])?[A-Za-z0-9]{24,200}+)(?=\s)"""
    rb"""|"(?![A-Za-z][a-z]+")([A-Za-z0-9]{10,200}+)"(?!\w))"""
)
_JOINT = (
    rf"""(?:{QUOTE}"?\]?)?(?:"""
    # "name": "API_KEY", "value": "x"      key: "API_KEY" value { string_value: "x" }
    rf"""(?P<field>(?:(?:[\s,:{{]|\\+[nt]){{1,120}}+{QUOTE}?\w{{0,12}}[vV]alue\b{QUOTE}?"""
    r""" {0,40}(?:[:=] *|(?=\{)))+)"""
    # name=x      "name": "x"      name: str = "x"      ${NAME:-x}      <name>x</name>
    r"""|(?P<assigned>(?:: ?(?:str|Optional\[str\]|SecretStr|str \| None)(?= ?=))?"""
    r"""[ \t]{0,40}(?:[:=!]=|=>|:-|:(?!:)|=|>(?=[^\s<]{1,200}</))[ \t]{0,40})"""
    # ("NAME", "x")      getenv("NAME", default="x")      ["--name", "x"]
    rf"""|(?P<listed>(?<=["']),(?:\s|\\+n){{0,40}}(?:(?:\w+=\w+, ){{0,3}}default ?= ?)?"""
    rf"""(?=[bfr]?{QUOTE})|(?<=["'])\) or )"""
    r"""|(?P<called>\()"""
    # The token is x      | api_key | x |
    r"""|(?P<said> (?:is|was|provided):? +| {1,60}(?:\||\xe2\x94\x82) +)"""
    # --name x, also with x on the next line
    rf"""|(?P<spaced> \\{{1,2}}{NEWLINE} *"""
    rf"""|,?{NEWLINE} +(?:- +)?(?=[^\s-](?![a-z]+=[^=\s])\S*(?:{NEWLINE}|$))|[ \t]{{1,100}}))"""
)
# What may stand between the joint and the value.
_WRAPPER = (
    rf"(?P<scheme>(?:[bf]?{QUOTE})?(?i:basic|bearer|token|api-?key|digest|negotiate)(?: +|%20))"
    r"(?=[^\s=:])"
    rf"|(?P<list>[\[(](?:\s|\\+n){{0,40}}|[A-Za-z]{0, 20}+(?<=Auth)\()(?=b?{QUOTE})"
    r"|(?:Some|SecretStr|Field|str)\((?:\s|\\+n){0,40}(?:default=)?(?=[bf]?[\\\"'])"
    # os.getenv("A", "x")      args.key or "x"
    rf"|[\w.]{{1,60}}+(?:\({QUOTE}[\w-]{{1,80}}{QUOTE}(?:, ?(?:default=)?|\) or )| or )(?={QUOTE})"
)
_NEXT_ITEM = rf",(?:\s|\\+n){{0,40}}(?=b?{QUOTE})"
# In source code, a call or an index: input_ids.view(-1), headers["x"]
_CALL = r"""(?m)[A-Za-z_][\w.]{0,80}+(?<![A-Z0-9])[(\[](?:[\w\\"'*)(:\[-]|\r?$)|(?:await|lambda) """
_PROSE = re.compile(
    rb"(?:is|was|to|or|and|not|for|in|if|with|must|flag|option|argument|parameter|when|the|an?|that|has"
    rb"|str|string|bool|requires?|expected|failed|missing|invalid|error)[.:]?",
    re.IGNORECASE,
)


def _find(text: bytes, at: int) -> list[Secret]:
    backwards = _NAME_BACKWARDS.match(text[at - 1 : at - 200 if at > 200 else None : -1])
    if not backwards:
        return []
    word, kind = _judged(backwards[1])
    if not kind:
        return []
    end = at - backwards.start(1)
    if kind > Holds.HINT and (usual := _USUAL.match(text, end)):
        return [[usual.span(1 if usual[1] else 2)]]
    name = _Name(word, kind, at - backwards.end(1))
    joint = pattern(_JOINT).match(text, end, end + 400)
    found = _READERS[joint.lastgroup](text, name, joint) if joint else []
    return found or _value_above(text, name)


@lru_cache(maxsize=4096)
def _judged(backwards: bytes) -> tuple[bytes, Holds]:
    word = backwards[::-1]
    return word, holds(word.decode())


def _after(text: bytes, name: _Name, at: int, kind: Holds) -> list[Secret]:
    """Return the value that starts here if it is a secret, or the items of a list."""
    wrapper = pattern(_WRAPPER).match(text, at, at + 300)
    if wrapper and wrapper.lastgroup == "list":
        return _items(text, name, wrapper.end(), kind)
    if wrapper and wrapper.lastgroup == "scheme":
        return _credentials(text, wrapper.end())
    value = values.glance(text, wrapper.end() if wrapper else at)
    return [[values.span(value)]] if value and is_secret(values.content(value), kind) else []


def _items(text: bytes, name: _Name, at: int, kind: Holds) -> list[Secret]:
    """Each item of ['x', 'y'] is a secret, but in auth=('bob', 'x') the first is the user."""
    items: list[re.Match[bytes]] = []
    while len(items) < 50 and (value := values.glance(text, at)):
        items.append(value)
        comma = pattern(_NEXT_ITEM).match(text, value.end())
        if not comma:
            break
        at = comma.end()
    if len(items) == 2 and pattern(r"(?i)(?:auth|login|credentials)$").search(name.word):
        items, kind = items[1:], Holds.PASSWORD
    found = [each for each in items if values.content(each)]
    if kind == Holds.TOKEN and found:  # "Authorization": ["Basic x"]
        return [secret for each in found for secret in _after(text, name, each.start(), kind)]
    return [[values.span(each)] for each in found if is_secret(values.content(each), kind)]


def _assigned(text: bytes, name: _Name, joint: re.Match[bytes]) -> list[Secret]:
    kind, at = name.holds, joint.end()
    if kind == Holds.COOKIES and not pattern(_CALL).match(text, at):
        return _cookies(text, name, at)
    if kind == Holds.HINT and name.word == b"key" and _before(text, name, _SIGNING_IN):
        kind = Holds.KEY
    found = _after(text, name, at, kind)
    if not found or found[0][0][0] != at:
        return found
    end = found[0][0][1]
    if _is_no_value(text, name, at, end):
        return []
    if kind == Holds.PASSWORD and text[end : end + 1] == b" ":
        return [[(at, _end_of_words(text, name, at, end))]]
    return found


_SIGNING_IN = r"(?i)(?:login|auth|client|connect|credential|configure)\w*\((?:[^()\n]*, ?)?$"


def _before(text: bytes, name: _Name, source: str) -> re.Match[bytes] | None:
    """Search the text just before a name."""
    return pattern(source).search(text, max(0, name.start - 60), name.start)


def _is_no_value(text: bytes, name: _Name, start: int, end: int) -> bool:
    """Tell a bare word that is source code, a sentence's next word or a folder from a value."""
    value = text[start:end]
    if name.word in (b"PWD", b"OLDPWD", b"pwd"):
        return bool(pattern(r"[/~.]|[A-Z]:").match(value))
    if not name.word.isupper() and pattern(_CALL).match(text, start, start + 100):
        return True
    if not is_identifier(value):
        return False
    # failed to get secret: context deadline exceeded
    is_noun = text[start - 2 : start] == b": " and name.word.isalpha()
    goes_on = b"pass" not in name.word.lower() or pattern(" [a-z]").match(text, end)
    if is_noun and goes_on and _before(text, name, "[a-z] $"):
        return value.isalpha()
    # api_key=args.api_key,      self.password = password      token: torch.Tensor,
    in_code = text[end : end + 1] in (b",", b")") or text[start - 3 : start] == b" = "
    is_variable = holds(value.decode()) or (b"." in value and name.holds < Holds.PASSWORD)
    is_attribute = pattern(r"(?:self|args|kwargs|config|settings|envs)\.").match(value)
    return bool((in_code and is_variable) or is_attribute or _PROSE.fullmatch(value)) or (
        value == name.word
    )


def _starts_line(text: bytes, name: _Name) -> bool:
    window = max(0, name.start - 200)
    line = pattern(colours.CODE).sub(b"", pattern(NEWLINE).split(text[window : name.start])[-1])
    indent = pattern(r"""(?:^|": ?")[ \t]*(?:- +|export |ENV )?$""")
    return bool(indent.search(pattern(transport_prefix()).sub(b"", line, 1)))


def _end_of_words(text: bytes, name: _Name, start: int, end: int) -> int:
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
    return more.end() if ends_line and _starts_line(text, name) else end


def _cookies(text: bytes, name: _Name, at: int) -> list[Secret]:
    """Cookie: a=b; c=d      cookies={'a': 'b'}"""
    if pairs := pattern(rf"""{QUOTE}?([\w.-]{{1,80}}=[^\r\n"'\\]+)""").match(
        text, at, at + LONGEST
    ):
        return [[pairs.span(1)]]
    found: list[Secret] = []
    key = pattern(rf"[{{,] ?{QUOTE}[\w.-]{{1,80}}{QUOTE}: ?")
    while (item := key.match(text, at)) and (value := values.glance(text, item.end())):
        found += _after(text, name, item.end(), Holds.KEY)
        at = values.whole(value).end()
        if not found:
            break
    return found or _after(text, name, at, Holds.TOKEN)


def _field(text: bytes, name: _Name, joint: re.Match[bytes]) -> list[Secret]:
    at = joint.end()
    found = _after(text, name, at, name.holds)
    if found and found[0][0][0] == at and name.holds == Holds.PASSWORD:
        rest = pattern(rf"""(?: +[^\s\\#,"]+)*(?= *(?:{NEWLINE}|$))""").match(text, found[0][0][1])
        return [[(at, rest.end())]] if rest else found
    return found


def _value_above(text: bytes, name: _Name) -> list[Secret]:
    """value: x, and then name: API_KEY, in one item of a list."""
    label = _before(text, name, rf"{QUOTE}?\b(?:[nN]ame|[kK]ey){QUOTE}?: ?{QUOTE}?$")
    if not label:
        return []
    start = max(0, label.start() - 1000)
    field = text.rfind(b"alue", start, label.start())
    joint = field > 0 and pattern(rf"alue{QUOTE}?: ?").match(text, field)
    if not joint or not (value := values.glance(text, joint.end())):
        return []
    closing = r"(?:\s*\})?" if text.endswith(b"_v", 0, field) else ""  # Triton nests its value.
    between = pattern(rf"(?P<words>(?: [^\s\\,]+)*?){closing}(?:[\s,]|\\+n)+")
    gap = between.fullmatch(text, values.whole(value).end(), label.start())
    if not gap or (gap["words"] and not value["bare"]) or gap["words"].endswith((b"-", b"{")):
        return []
    found = _after(text, name, joint.end(), name.holds)
    return [[(value.start(), gap.end("words"))]] if found and gap["words"] else found


def _listed(text: bytes, name: _Name, joint: re.Match[bytes]) -> list[Secret]:
    """The next item is the value of a flag, of a header, or of a pair's first half."""
    kind, value = name.holds, values.glance(text, joint.end())
    if not value:
        return []
    is_header = b"-" in name.word or name.word.lower() in (b"authorization", b"cookie")
    if not is_header:
        is_pair = _before(text, name, rf"(\w?)\( ?b?{QUOTE}$")
        next_is_name = pattern(r"[A-Z_]+|[a-z_]+").fullmatch(values.content(value))
        is_default = is_pair and is_pair[1] and not values.content(value).isupper()
        if not is_pair or (next_is_name and not is_default):
            kind = min(kind, Holds.HINT)
    elif not (name.word.startswith(b"-") or _before(text, name, rf"[(\[] ?b?{QUOTE}$")):
        kind = min(kind, Holds.HINT)
    return _after(text, name, joint.end(), kind)


def _called(text: bytes, name: _Name, joint: re.Match[bytes]) -> list[Secret]:
    """HTTPBasicAuth('bob', 'x')      KeyCredential('x'). In get_secret('x') it is a name."""
    return _after(text, name, joint.end() - 1, Holds.HINT)


def _said(text: bytes, name: _Name, joint: re.Match[bytes]) -> list[Secret]:
    in_table = b"|" in joint[0] or b"\xe2" in joint[0]
    kind = min(name.holds, Holds.TOKEN if in_table and b"_" in name.word else Holds.HINT)
    return _after(text, name, joint.end(), kind)


def _spaced(text: bytes, name: _Name, joint: re.Match[bytes]) -> list[Secret]:
    """Only a flag, a command that sets a variable, or a table joins with spaces alone."""
    at, value = joint.end(), values.glance(text, joint.end())
    if not value or value[0].startswith(b"-") or _PROSE.fullmatch(value[0]):
        return []
    if name.word.startswith(b"--"):
        if value[0].strip(b"[") == name.word[2:].upper().replace(b"-", b"_"):  # A usage message.
            return []
        return _with_further_keys(text, _after(text, name, at, _of_flag(name)))
    if joint[0].strip(b" \t"):
        return []
    if _before(text, name, r"\b(?:ENV|setenv|setx|(?:config|configure|CONFIG) (?i:set)) $"):
        return _after(text, name, at, name.holds)
    is_row = name.word.isupper() and len(joint[0]) > 1
    if (is_row or name.word in (b"password", b"requirepass")) and _starts_line(text, name):
        words = r"\S+?(?: \S+?)*?" if is_row and name.holds == Holds.PASSWORD else r"\S+?"
        if cell := pattern(rf"{words}(?= *(?:{NEWLINE}|$))").match(text, at, at + 300):
            return [[cell.span()]] if is_secret(cell[0], name.holds) else []
    return _after(text, name, at, Holds.HINT)


def _of_flag(name: _Name) -> Holds:
    return Holds.KEY if name.holds == Holds.TOKEN and b"token" in name.word else name.holds


def _with_further_keys(text: bytes, found: list[Secret]) -> list[Secret]:
    """--api-key takes any number of keys."""
    further = pattern(r" +(?=[\w-]*\d)(?=[\w-]*[a-z])(\w[\w-]{7,})(?=\s|$)")
    while found and (key := further.match(text, end := found[-1][0][1], end + 300)):
        found.append([key.span(1)])
    return found


_READERS: dict[str | None, Callable[[bytes, _Name, re.Match[bytes]], list[Secret]]] = {
    "field": _field,
    "assigned": _assigned,
    "listed": _listed,
    "called": _called,
    "said": _said,
    "spaced": _spaced,
}


def _credentials(text: bytes, at: int) -> list[Secret]:
    """Return what follows a scheme such as Bearer, unless it is the next word of a sentence."""
    source = (
        r"(?:(?<=[ 0]) *|\n? *(?=[\w.~+/=-]{16,}(?!\S)))"
        r"(?![A-Z]?[a-z]{1,14}\.?(?![\w.~+/=:-])|\.{3}|[A-Z_]{0,20}TOKEN\b)([\w.~+/=:-]{4,})"
    )
    value = pattern(source).match(text, at, at + LONGEST)
    return [[value.span(1)]] if value else []


def _login(text: bytes, at: int) -> list[Secret]:
    """login('x')      smtp.login('bob', 'x')"""
    return _after(text, _Name(b"login", Holds.HINT, at - 6), at - 1, Holds.HINT)


ENDINGS = (
    *("token", "secret", "password", "passwd", "passphrase", "pwd", "pass", "key", "keys"),
    *("credential", "credentials", "cookie", "cookies", "auth", "authorization", "_pat", "-pat"),
    *("dockerconfigjson", "dockercfg"),
)
_CLOSING = r"""[\\"'\]]{0,8}"""
_NO_COUNT = r"(?:[0-9]{0,9}[^0-9\s,.]|[0-9]{6})"
_ASSIGNED = rf"{_CLOSING}[ \t]{{0,40}}[:=][ \t]{{0,40}}"
_JOINED = ("-token", "_token", "-key", "_key", "apikey", "_pat", "_auth", "-auth", "_pass", "-pass")

RULES = (
    Rule(ENDINGS, rf"""(?:{_ASSIGNED}{_NO_COUNT}|\\{{0,7}}["'][^\w\\]|[(>][^\s)])""", _find, True),
    Rule(("password", "passwd", "pwd", "_pass"), r" ?[:=] ?[0-9]", _find, True),
    Rule(
        (*_JOINED, "password", "requirepass", "secret", "passphrase", "-cookie"),
        r"""(?:[\s,]|\\{0,7}["']?\\n)""",
        _find,
        True,
    ),
    Rule(("token", "api key"), r"(?: (?:is|was|provided:?) [^\s]| {1,60}[|\xe2])", _find, True),
    # The name goes on after the telling word: HF_TOKEN_READ, db_password_2.
    Rule(("TOKEN", "KEY"), rf"(?:S|[_0-9][A-Z0-9_]{{0,30}}){_ASSIGNED}[^\s]", _find),
    Rule(
        ("password", "secret", "api_key", "apikey"),
        rf"[\w-]{{1,30}}{_ASSIGNED}[^\s]",
        _find,
        True,
    ),
    Rule(("bearer",), r"(?:\s|%20)", _credentials, True),
    Rule(("login(",), "", _login),
)
