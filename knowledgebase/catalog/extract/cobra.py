"""`docker` and `kubectl`, from the `--help` of the binary. It needs no daemon or cluster."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from knowledgebase.catalog.extract.binary import run
from knowledgebase.catalog.extract.source import Extracted, ExtractionError
from knowledgebase.catalog.model import Flag, Interface, ValueType

# Lines of each program's help: `  -e, --env list  ...` and `    -o, --output='':`.
_DOCKER_FLAG = re.compile(r"(?m)^ {2}(?:(-\w), | {4})(--[\w-]+)(?: (\S+))?(?: {2}|$)")
_KUBECTL_FLAG = re.compile(r"(?m)^ {4}(?:(-\w), )?(--[\w-]+)=(.*):$")
_COMMAND_LIST = re.compile(r"(?m)^(?=\S).*Commands.*:\n((?: {2}.*\n)+)")
_TYPES: dict[str, ValueType] = {"int": "int", "uint16": "int", "string": "str"}

# Accepted, but left out of the help. Each is tried on the binary before it is recorded.
_UNLISTED = {"--network": "--net", "--network-alias": "--net-alias", "--dns-option": "--dns-opt"}
# The help does not show that a value is optional, so these are tried as well.
_MAYBE_BARE = ("--dry-run", "--cascade", "--validate", "--set-raw-bytes", "--merge")


def extract_docker(binary: Path) -> list[Extracted]:
    commands = dict(_walk(binary, ()))
    for words in list(commands):
        listed = re.search(r"Aliases:\n +(.*)", commands[words])
        for alias in listed[1].split(", ") if listed else []:
            commands.setdefault(" ".join(alias.split()[1:]), commands[words])
    return [_tool("docker", binary, commands, _DOCKER_FLAG)]


def extract_kubectl(binary: Path) -> list[Extracted]:
    commands = dict(_walk(binary, ())) | {"": run(binary, "options").stdout}
    return [_tool("kubectl", binary, commands, _KUBECTL_FLAG)]


def _walk(binary: Path, words: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    text = run(binary, *words, "--help").stdout
    yield " ".join(words), text
    for block in _COMMAND_LIST.findall(text):
        # A star marks a plug-in, which is not part of the program.
        for name in re.findall(r"(?m)^ {2}([a-z][\w-]*) ", block):
            yield from _walk(binary, (*words, name))


def _tool(name: str, binary: Path, helps: dict[str, str], shape: re.Pattern[str]) -> Extracted:
    commands = {}
    for command, text in helps.items():
        flags = [_probed(binary, command, _flag(*found)) for found in shape.findall(text)]
        if not any(flag.name == "--help" for flag in flags):
            short = () if any("-h" in flag.aliases for flag in flags) else ("-h",)
            flags.append(Flag("--help", short, "0"))
        commands[command] = Interface(tuple(flags))
    if len(commands) < 2:
        raise ExtractionError(f"{binary} does not list {name}'s commands")
    return Extracted(name, "platform", "pflag", commands)


def _flag(short: str, name: str, value: str) -> Flag:
    """`value` is docker's type name or kubectl's default."""
    arity = "0" if value in ("", "true", "false") else "1"
    return Flag(name, (short,) if short else (), arity, _TYPES.get(value, "any"))


def _probed(binary: Path, command: str, flag: Flag) -> Flag:
    def accepts(*words: str) -> bool:
        return run(binary, *command.split(), "--help", *words).returncode == 0

    if flag.name in _UNLISTED and accepts(_UNLISTED[flag.name], "x"):
        return replace(flag, aliases=(*flag.aliases, _UNLISTED[flag.name]))
    if flag.name in _MAYBE_BARE and flag.arity == "1" and accepts(flag.name):
        return replace(flag, arity="?")
    return flag
