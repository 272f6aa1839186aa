"""Find the cause of a failure in one incident's logs. Needs no server and no database.

Exit status: 0 no failure, 1 a failure, 2 a bad call or input.
"""

import argparse
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from knowledgebase.loader import EntryError
from troubleshoot.engine import (
    Diagnosis,
    InputError,
    Knowledge,
    Limits,
    LogFile,
    Source,
    analyse,
    read_logs,
)
from troubleshoot.engine.intake.folders import open_path
from troubleshoot.engine.intake.left_out import LeftOut

# Turns redacted logs into a diagnosis and, with a server, the address of its page.
_Analyser = Callable[[Iterable[LogFile]], tuple[Diagnosis, str]]
# The server applies its own limits, which may be higher than this machine's.
_LEFT_TO_THE_SERVER = Limits(max_bytes=sys.maxsize, max_files=sys.maxsize)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="a log, an archive, a folder, or - for stdin"
    )
    parser.add_argument("--json", action="store_true", help="print the diagnosis as JSON")
    parser.add_argument(
        "--explain", action="store_true", help="show why each line ranks as it does"
    )
    parser.add_argument("--each", action="store_true", help="treat each file as its own incident")
    entries = parser.add_mutually_exclusive_group()
    entries.add_argument(
        "--server", metavar="URL", help="have your team's server do it (token: FIRSTFAULT_TOKEN)"
    )
    entries.add_argument(
        "--kb", type=Path, action="append", default=[], metavar="DIR", help="your team's entries"
    )


def run(args: argparse.Namespace) -> int:
    try:
        analyser, limits = _analyser(args)
    except (EntryError, InputError) as error:
        return _refuse(error)
    status = 0
    for names in [[name] for name in args.files] if args.each else [args.files]:
        try:
            diagnosis, url = _diagnose(names, analyser, limits)
        except (EntryError, InputError, OSError) as error:
            if args.each and args.json:
                print(json.dumps({"error": _reason(error)}), flush=True)
            status = _refuse(error)
            continue
        _print(diagnosis, url, args.json)
        status = max(status, int(diagnosis.verdict != "no_failure"))
    return status


def _analyser(args: argparse.Namespace) -> tuple[_Analyser, Limits]:
    if args.server is not None:
        from troubleshoot.cli.remote import Server

        return Server(args.server, args.explain).analyse, _LEFT_TO_THE_SERVER
    knowledge = Knowledge.load(*args.kb)
    limits = Limits.from_environment()
    return lambda logs: (analyse(logs, knowledge, explain=args.explain), ""), limits


def _diagnose(names: list[str], analyser: _Analyser, limits: Limits) -> tuple[Diagnosis, str]:
    """Logs are unpacked and redacted here, so a server is sent nothing but their masked text."""
    left_out = LeftOut()
    diagnosis, url = analyser(read_logs(_sources(names, left_out), limits, left_out=left_out))
    diagnosis.notes += left_out.notes()
    return diagnosis, url


def _sources(names: list[str], left_out: LeftOut) -> Iterator[Source]:
    for name in names:
        if name == "-":
            yield Source("stdin", sys.stdin.buffer)
        else:
            yield from open_path(Path(name), left_out)


def _print(diagnosis: Diagnosis, url: str, as_json: bool) -> None:
    if as_json:
        link = {"url": url} if url else {}
        print(json.dumps(diagnosis.model_dump(mode="json") | link), flush=True)
    else:
        from troubleshoot.cli.report import print_report

        print_report(diagnosis)
        if url:
            print(f"\nFull result: {url}", flush=True)


def _reason(error: Exception) -> str:
    if isinstance(error, OSError):
        return f"Cannot read {error.filename or 'the input'}: {error.strerror}."
    return str(error)


def _refuse(error: Exception) -> int:
    print(f"firstfault diagnose: {_reason(error)}", file=sys.stderr)
    return 2
