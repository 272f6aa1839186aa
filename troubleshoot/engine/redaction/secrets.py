"""What a secret looks like. Add a kind of secret by adding a rule."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from troubleshoot.engine.matching.scanner import not_after
from troubleshoot.engine.model.lines import Span

MASK = b"[REDACTED]"
LONGEST = 16_384
_AHEAD = 96


@dataclass(frozen=True)
class Rule:
    """Where one of `words` is followed by `then`, the groups of `pattern` are masked.

    `reach` is how far before the end of that trigger a match can start: on the same line, unless
    it may be `above`.
    `more` matches each further value, where a setting takes several.
    """

    words: tuple[str, ...]
    then: str
    pattern: str
    caseless: bool = False
    reach: int = 120
    above: bool = False
    more: str = ""
    is_secret: Callable[[re.Match[bytes]], bool] | None = None

    @cached_property
    def _compiled(self) -> re.Pattern[bytes]:
        return re.compile(self.pattern.encode(), re.IGNORECASE * self.caseless)

    def spans(self, text: bytes, at: int) -> Iterator[Span]:
        """Yield the secrets whose trigger may be the one that ends at this offset."""
        start = max(0, at - self.reach)
        if not self.above:
            start = max(start, text.rfind(b"\n", start, at - 1) + 1)
        while start < at:
            near = self._compiled.search(text, start, at + _AHEAD)
            if not near or near.start() >= at:
                return
            match = self._compiled.match(text, near.start(), at + LONGEST) or near
            span = match.span(match.lastindex or 0)
            masked = text.startswith(MASK[:-1], span[0]) or text.startswith(MASK, span[0] - 1)
            if not masked and (not self.is_secret or self.is_secret(match)):
                yield span
                start = match.end()
                while self.more and (further := re.compile(self.more.encode()).match(text, start)):
                    yield further.span(1)
                    start = further.end()
            else:  # What is no secret may still hold one: args="--password x".
                start = max(span[0], match.start() + 1)


def expression_for(word: str) -> str:
    """Return a rule's word for Hyperscan, which must not stop at each request that TGI logs."""
    routine = "_per_token"
    before = not_after(routine.removesuffix(word)) if routine.endswith(word) else ""
    return before + re.escape(word)


# A token starts a word, or follows an escape such as \n or %3D.
START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%3[Dd])|(?<=%20)|(?<=\\u003[de]))"


_BREAK = r"\r?\n[ \t]*"
WRAPPED: list[tuple[list[bytes], str, int]] = []


def _token(prefixes: str, body: str, shortest: int, length: int = 0) -> Rule:
    """`length` is that of a whole token, which shows that a shorter one was wrapped."""
    words = tuple(prefixes.split())
    start = "|".join(map(re.escape, words))
    pattern = rf"{START}((?:{start}){body}{{{shortest},}})"
    if length:
        broken = "|".join(f"(?:{_BREAK})?".join(map(re.escape, word)) for word in words)
        wrapped = f"(?:{broken})(?:(?:{_BREAK})?{body}){{1,200}}"
        WRAPPED.append((prefixes.encode().split(), wrapped, length))
    enough = min(shortest, 12)
    reach = max(map(len, words)) + enough
    return Rule(words, f"{body}{{{enough}}}", pattern, reach=reach, is_secret=_random)


def _random(match: re.Match[bytes]) -> bool:
    """Tell a token from a name with the same prefix, such as sk-learn-compatible-estimator."""
    return not re.fullmatch(rb"[a-z]{1,16}(?:[-_][a-z]{1,24})+", match[1])


_QUOTE = r"""(?:\\{0,3}["'])"""
# Inside quotes a value may hold spaces; a bare one ends where the text around it goes on.
VALUE = (
    r"""(?:\\{1,3}"((?:[^"\\\r\n]|\\+[^"\\\r\n]){1,4096})(?=\\+")"""
    r"""|"((?:[^"\\\r\n]|\\.){1,4096})"|\\?'((?:[^'\\\r\n]|\\[^'\r\n]){1,4096})\\?'"""
    rf"""|{_QUOTE}?((?:[^\s"'\\,;)\]}}]|[,;)\]}}]+(?=[A-Za-z0-9!@#$%^&*])(?![\w-]+[=:]))+))"""
)
# On the next line, after a backslash or alone there, as in a manifest's list of arguments.
_NEXT_LINE = (
    rf"(?: \\{{1,2}}(?:\r?\n|\\n) *"
    rf"|{_QUOTE}?,?(?:\r?\n|\\n) +(?:- +)?(?=[^\s-]\S*(?:\r?\n|\\n|$)))"
)
_NAMES = (
    "token secret password passwd passphrase _pwd _pass apikey api_key api-key accesskey "
    "access_key access-key secret_key secret-key secretkey private_key private-key privatekey "
    "accountkey account_key _key -key credential credentials cookie"
)
_NAME = r"(?P<name>(?<![\w.-])[\w.-]{4,72}+(?:(?<=" + _NAMES.replace(" ", ")|(?<=") + ")))"
NOT_A_VALUE = re.compile(
    rb"(?i)none|null|nil|true|false|required|optional|undefined|\*+|\.{3}|<.*|\$\{?\w+\}?|\$\(.*"
    rb"|\{\{.*|[\[{(|=\xe2].*|--[a-z].*|os\.(?:environ|getenv).*|(?:self|args|kwargs|config)\..*"
)
# In this field a token is more often a piece of text, and a key a tensor's or a cache's.
_NOT_A_NAME = re.compile(
    rb"(?i)(?:^|[_.-])(?:[be]os|pad|unk|sep|cls|mask|stop|start|end|eo[tdmi]|special|image|video"
    rb"|audio|vision|next|last|first|new|per|output|input|draft|added|decoded|max|min|num|full"
    rb"|swa|sampled|classifier_from)[_.-]?token$"
)
_WORD = re.compile(rb"[A-Z]?[a-z]{1,14}\.?")
_KEY_NAME = re.compile(
    rb"(?i)(?:api|access|secret|private|account|ngc|nim|license|auth|signing|encryption|master"
    rb"|subscription|openai|wandb|admin|app|client|hmac|ssh|storage)[_.-]?key$"
)


_NOUNS = (b"secret", b"credential", b"credentials")
_IN_A_SENTENCE = re.compile(rb"(?<=[a-z] )\w+: (?:[a-z]{1,14}|(?:[A-Z][a-z]+){1,4})(?![^\s\\\"])")


def _is_made_up(match: re.Match[bytes]) -> bool:
    """Where a name only hints at a secret, its value must look made up by a machine."""
    value = match[match.lastindex or 0]
    return bool(re.fullmatch(rb"(?=.*\d)(?=.*[A-Za-z])\w[\w+/=,-]{15,}", value))


def _is_setting(match: re.Match[bytes]) -> bool:
    name, value = match["name"].lstrip(b"-"), match[match.lastindex or 0]
    plain = name.lower()
    if NOT_A_VALUE.fullmatch(value) and b"pass" not in plain:
        return False
    if value in (name, name.upper().replace(b"-", b"_")) or _NOT_A_NAME.search(name):
        return False
    if plain.endswith(b"key"):
        return bool(_KEY_NAME.search(name)) or (name.isupper() and _is_made_up(match))
    if plain in _NOUNS and _IN_A_SENTENCE.match(match.string, match.start()):
        return False
    if plain.endswith((b"_pass", b"_pwd")):
        return name.isupper() and len(value) > 3
    if b"pass" in plain:
        return not re.fullmatch(
            rb"(?i)none|null|true|false|\*+|<.*>|\$\{?[A-Z_]+\}?|--[a-z].*|\||\xe2\x94.", value
        )
    if plain == b"token" and not match["name"].startswith(b"-"):
        return len(value) >= 8 and not re.fullmatch(rb"[a-z_]{1,15}|[\d.]{1,12}|.* .*", value)
    return not (plain.endswith(b"token") and re.fullmatch(rb"[\d.]{1,9}(?:ms|s)?", value))


def _is_credential(match: re.Match[bytes]) -> bool:
    value = match[match.lastindex or 0]
    return not (NOT_A_VALUE.fullmatch(value) or _WORD.fullmatch(value))


_IN_URL = (
    "signature sig x-amz-credential x-amz-security-token x-goog-credential policy key auth jwt"
)

RULES = (
    _token("hf_ api_org_", "[A-Za-z0-9]", 16, length=37),
    _token("nvapi-", r"[\w-]", 16, length=70),
    _token("ghp_ gho_ ghu_ ghs_ ghr_", "[A-Za-z0-9]", 16, length=40),
    _token("github_pat_ glpat-", r"\w", 16, length=26),
    _token("xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xapp-", "[A-Za-z0-9-]", 10, length=50),
    _token("AKIA ASIA", "[A-Z0-9]", 16, length=20),
    _token("fft_", "[0-9a-f]", 32, length=52),  # Firstfault's own.
    _token("AIza", r"[\w-]", 30, length=39),
    _token("sk-", r"[\w-]", 20, length=35),
    _token("LS0tLS1CRUdJTi", "[A-Za-z0-9+/=]", 16),  # A PEM block in base64.
    Rule(("eyJ",), r"[\w-]{8}", rf"{START}(eyJ(?:[\w-]{{8,}}\.|[\w-]{{40}})[\w.-]{{8,}})"),
    Rule(("hooks.slack.com",), "", r"hooks\.slack\.com\\?/[a-z]+\\?/([\w/-]{10,})"),
    Rule(
        ("bearer",),
        r"(?:\s|%20)",
        r"bearer(?: +|%20|\r?\n *(?=[\w.~+/=-]{16,}(?!\S)))([\w.~+/=-]{4,})",
        caseless=True,
        is_secret=_is_credential,
    ),
    Rule(
        ("authorization",),
        r"""[\\"' ]{0,5}[:=,]""",
        rf"authorization{_QUOTE}? ?[:=,] *\[?(?:b?{_QUOTE})?"
        r"(?:(?:basic|bearer|token|api-?key|digest)(?: +|%20))?+"
        r"([\w.~+/=:-]{4,})",
        caseless=True,
        is_secret=_is_credential,
    ),
    # name=value, "name": "value" and name: Some("value"). A bare count is no trigger.
    Rule(
        tuple(_NAMES.split()),
        r"""[\\"'\]]{0,4} {0,40}[:=] {0,40}(?:[0-9]{0,9}[^0-9\s,.]|[0-9]{6})""",
        rf"{_NAME}(?:{_QUOTE}\]?)? {{0,40}}[:=] {{0,40}}"
        r"(?:Some\((?:\s|\\n){0,40}|SecretStr\(|\[(?=\\*[\"'])|[b$](?=['\"]))?" + VALUE,
        caseless=True,
        is_secret=_is_setting,
        more=r"""\\?["']?, ?\\?["']([^"'\\\s]+)(?=\\?["'](?:, ?\\?["'][^"'\s]+["']){0,50}\])""",
    ),
    # A variable whose name goes on after the telling word: HF_TOKEN_READ, API_KEYS.
    Rule(
        ("TOKEN_", "SECRET_", "PASSWORD_", "KEY_", "KEYS"),
        r"""[A-Z0-9_]{0,30}[\\"']{0,4} ?[:=]""",
        r"(?:(?:TOKEN|SECRET|PASSWORD|KEY)_(?![A-Z_]*(?:ID|NAME|PATH|FILE|DIR)\b)[A-Z0-9_]+|_KEYS)"
        rf"{_QUOTE}? ?[:=] *{VALUE}",
        is_secret=_is_made_up,
    ),
    Rule(("password", "passwd"), r" ?[:=] ?[0-9]", r"passw(?:or)?d ?[:=] ?([0-9]+)\b", True),
    # --name value: also on two lines, as the items of a list, and as a variable in a manifest.
    Rule(
        (
            "apikey",
            "-token",
            "-key",
            "_token",
            "_key",
            "-password",
            "_password",
            "-secret",
            "_secret",
        ),
        r"""[\\"']{0,4}(?:[,\s]|\\n)""",
        rf"(?=--[a-z]|aws_\w+ |(?<=set )apikey |(?<=(?-i:ENV ))"
        rf"|(?<=[\"'])(?:x-|api-key|(?-i:[A-Z0-9_]+){_QUOTE}, ?{_QUOTE}value)){_NAME}"
        rf"(?:{_NEXT_LINE}|{_QUOTE}, ?(?:{_QUOTE}value{_QUOTE}: ?|b(?=['\"]))?| +){VALUE}",
        caseless=True,
        is_secret=_is_setting,
        more=r" +(?=[\w-]*\d)(?=[\w-]*[a-z])(\w[\w-]{7,})(?=\s|$)",
    ),
    # Said in words, or in a table. Only a value that looks made up by a machine is taken.
    Rule(
        ("password", "token", "api key", "api_key", "secret"),
        r"(?: is| provided| was| {1,60}\|)",
        r"(?:password|(?<![\w-])(?:hf_|access[ _])?token|api[ _]key|secret)"
        rf"(?: is:?| provided:?| was:?| +\|) +{_QUOTE}?((?=\w*\d)(?=\w*[a-z])[\w+/=-]{{12,}})",
        caseless=True,
    ),
    Rule(
        ("cookie",),
        r"""[\\"']{0,3}: """,
        r"""cookie[\\"']{0,3}: [\\"']{0,3}([\w.-]+=[^\r\n"'\\]+)""",
        True,
    ),
    Rule(
        ("sshpass", "wandb login"),
        " ",
        rf"(?:sshpass -p ?|wandb login (?:--\w+ )?(?=\w{{20}})){VALUE}",
    ),
    Rule(("password",), " ", rf"\blogin \S+ password {VALUE}"),  # A .netrc file.
    Rule(('"auth',), r"""\\?": ?\\?"[\w+/]{12}""", r""""auth\\?": ?\\?"([\w+/=]{12,})"""),
    Rule(("-restricted-",), "", r"-restricted-(?:api|protocol)[= ]\S*?:[\w-]+=([^\s'\"\\]+)"),
    Rule(
        ("password-stdin",),
        "",
        rf"\b(?:echo|printf) (?:-n )?{VALUE}(?=(?: ?\||\r?\n|\\n).{{0,200}}password-stdin)",
        reach=400,
        above=True,  # Under `set -x` each side of a pipe has its own line.
        is_secret=_is_credential,
    ),
    Rule(
        ("login", "curl"),
        r" [^\n]{0,200}(?:-p|-u|--user) ?",
        rf"(?:\blogin\b.{{0,200}}? -p ?"
        rf"|\bcurl\b.{{0,200}}? (?:-u|--user) {_QUOTE}?[^\s:]*:){VALUE}",
        reach=220,
    ),
    Rule(
        ("://", ":\\/\\/"),
        r"(?:[^\s/]{1,300}|[^\s/:]{0,60}:[^\s\d@][^\s@]{1,100})@",
        r""":\\?/\\?/(?:[^\s/:@"'\[]*:([^\s/"']+|(?!\d+/)[^\s"'@]+)|([^\s/:@"']{20,}))@""",
        reach=310,
    ),
    Rule(
        tuple(f"{name}=" for name in _IN_URL.split()),
        r"[\w%+/~-]{8}",
        r"(?:[?&;]|\\u0026|(?<![\w-])(?=x-|(?-i:Signature=)))"
        rf"(?:x-amz-|x-goog-)?(?:{_IN_URL.replace(' ', '|')})="
        r"([\w%+/~=.-]{8,})",
        caseless=True,
    ),
)
