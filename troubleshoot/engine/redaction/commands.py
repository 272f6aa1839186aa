"""Passwords that a program takes by a short option, by position or on standard input."""

from functools import partial

from troubleshoot.engine.redaction import values
from troubleshoot.engine.redaction.names import Holds, is_secret
from troubleshoot.engine.redaction.rule import Rule, Secret, pattern
from troubleshoot.engine.redaction.value_forms import secret_at
from troubleshoot.engine.redaction.values import NEWLINE, QUOTE

_LONGEST_COMMAND = 2000
# Between two arguments: in a shell, over a continued line, or in a list as Python prints it.
_NEXT = rf"(?:(?: |\\{{1,2}}{NEWLINE}|\t){{1,80}}+|{QUOTE}, ?(?={QUOTE}))"
_OPTION = r"""(?<=[\s"'])"""
_USER = rf"(?P<user>{QUOTE}?[^\s:%\"']{{0,80}}[:%])"

# Each program, and what stands before the password in its arguments.
_PROGRAMS = {
    "login": rf"-p(?:{_NEXT}|=?)|<<< ?|password (?=\S+(?:$|\s|\\n))",  # The last is a .netrc file.
    "wandb login,vault login": r"(?<=login )(?=\w{20}|\w\S*\d)",
    "sshpass": rf"-p{_NEXT}?",
    "mysql,mysqldump,mysqladmin,mariadb,mariadb-dump": r"-p(?![\s\"']\s|\s|\\*[\"'][,\]])",
    "mongo,mongosh,mongodump,mongorestore,twine": rf"-p{_NEXT}",
    "redis-cli,valkey-cli,redis-benchmark": rf"(?:-a|AUTH){_NEXT}",
    "ipmitool,sqlcmd,unzip": rf"-P{_NEXT}",
    "ldapsearch": rf"-w{_NEXT}",
    "curl,etcdctl,smbclient": rf"(?:-[sSfLkv]*[uU]|--(?:proxy-)?user)(?:{_NEXT}|=?){_USER}"
    rf"|-b{_NEXT}(?={QUOTE}?[\w.-]+=)",
    "htpasswd": rf"-\w*b\w*{_NEXT}(?:\S+{_NEXT}){{1,2}}(?=\S+(?: *$| [|>]|\\n))",
    "openssl": r"pass:",
    "create secret": r"--from-literal[= ][\w.-]+=",
    "gh secret": rf"(?:-b|--body){_NEXT}",
    "mc alias": r"http\S+ \S+ ",
    "ConvertTo-SecureString": rf"(?<=String )(?={QUOTE})",
    "net use": r"/user:\S+ (?![/*])",
    "IDENTIFIED": "BY ",
}
_COMMAND = (
    rf"(?:[^\r\n\\&|; ]++|\\{{1,2}}{NEWLINE}|\\++[^n]|(?! (?:&&|\|\|?) |; )[ &|;])*+"
    rf"(?:(?<=\\){NEWLINE})?"
)


def _passwords(program: bytes, options: str, text: bytes, at: int) -> list[Secret]:
    start = text.rfind(program, 0, at) + len(program)
    if pattern(r"[A-Za-z_]").match(text, start - len(program) - 1, start - len(program)) and (
        not text.endswith(b"\\n", 0, start - len(program))
    ):
        return []
    again = text.find(b" " + program + b" ", start, start + _LONGEST_COMMAND) + 1
    command = pattern(_COMMAND).match(text, start, again or start + _LONGEST_COMMAND)
    assert command  # It may be empty.
    found = []
    for option in pattern(f"{_OPTION}(?:{options})").finditer(text, start, command.end()):
        value = values.glance(text, option.end())
        if value and is_secret(values.content(value), Holds.PASSWORD):
            # In -u 'bob:two words' the quote opens before the user's name.
            user = option.groupdict().get("user") and values.glance(text, option.start("user"))
            found.append([(value.start(), values.span(user)[1]) if user else values.span(value)])
        if program == b"sshpass":  # The rest is the command that it runs: ssh -p 22.
            break
    return found


def _piped(text: bytes, at: int) -> list[Secret]:
    """echo x | docker login --password-stdin. Under `set -x` each side has its own line."""
    start = max(text.rfind(word, max(0, at - 400), at) for word in (b"echo ", b"printf "))
    echo = start >= 0 and pattern(r"""\w+ (?:-n |["']?%s(?:\\+n)?["']? )?""").match(text, start)
    if not echo or not (value := values.glance(text, echo.end())):
        return []
    is_piped = pattern(rf"(?: ?\||(?:\\n.*)?{NEWLINE}).{{0,300}}").fullmatch(text, value.end(), at)
    content = values.content(value)
    is_word = not content or pattern(r"[A-Z][a-z]+(?: .*)?").fullmatch(content)
    if is_piped and not is_word and is_secret(content, Holds.PASSWORD):
        return [[values.span(value)]]
    return []


RULES = (
    *(
        Rule((name,), r"""(?: |\\?["'],)""", partial(_passwords, name.encode(), options))
        for names, options in _PROGRAMS.items()
        for name in names.split(",")
    ),
    Rule(("password-stdin", "| chpasswd"), "", _piped),
    # The value follows at once. The second is Triton's --http-restricted-api=logging:key=x.
    Rule(("::add-mask::",), "", secret_at),
    Rule(("-restricted-api", "-restricted-protocol"), r"[= ][\w,-]{1,200}:[\w-]{1,80}=", secret_at),
    Rule(("base64 -d", "base64 --decode"), NEWLINE, partial(secret_at, kind=Holds.MENTION)),
)
