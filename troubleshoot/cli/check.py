"""Check scripts, configs and Triton model repositories before launch."""

import argparse
import json
import sys
from pathlib import Path

from troubleshoot.cli.terminal import styled_console
from troubleshoot.engine.checks import CheckFile, Report, check_files
from troubleshoot.engine.checks.reading import read_folder, read_sources
from troubleshoot.engine.intake.left_out import LeftOut
from troubleshoot.engine.model.sources import InputError, Limits, Source

_COLOURS = {"error": "bold red", "warning": "bold yellow"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="a script, config.pbtxt, config.json, manifest, folder or archive; - is stdin",
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument(
        "--version",
        dest="versions",
        type=_stack_and_version,
        action="append",
        default=[],
        metavar="TOOL=X",
        help="a stack's version, such as tensorrt-llm=0.11 or vllm=0.8.5; may be repeated",
    )
    parser.add_argument("--gpu", metavar="NAME", help="the GPU that will run it, such as A100")


def run(args: argparse.Namespace) -> int:
    left_out = LeftOut()
    try:
        files = [file for name in args.files for file in _read(name, left_out)]
        report = check_files(files, dict(args.versions), args.gpu)
    except InputError as error:
        print(f"firstfault check: {error}", file=sys.stderr)
        return 2
    except OSError as error:
        print(f"firstfault check: {error.filename}: {error.strerror}", file=sys.stderr)
        return 2
    report.notes += left_out.notes()
    if args.json:
        print(json.dumps(report.model_dump(mode="json")))
    else:
        _show(report, {file.name: file.text for file in files})
    return int(any(problem.severity == "error" for problem in report.problems))


def _stack_and_version(text: str) -> tuple[str, str]:
    stack, _, version = text.partition("=")
    if not stack or not version.lstrip("="):
        raise argparse.ArgumentTypeError(f"{text!r} is not TOOL=X, such as vllm=0.8.5")
    return stack, version.lstrip("=")


def _read(name: str, left_out: LeftOut) -> list[CheckFile]:
    limits = Limits.from_environment()
    if name == "-":
        return read_sources([Source("-", sys.stdin.buffer)], limits, left_out)
    if Path(name).is_dir():
        return read_folder(Path(name), left_out)
    with Path(name).open("rb") as stream:
        return read_sources([Source(name, stream)], limits, left_out)


def _show(report: Report, texts: dict[str, str]) -> None:
    from rich.text import Text

    from knowledgebase.snippets.validate import NO_VERSION
    from troubleshoot.engine.checks.runner import printable

    console = styled_console()
    for problem in report.problems:
        place = printable(f"{problem.file}:{problem.line}: ")
        message = Text(problem.message)
        message.highlight_regex(r"`[^`]+`", "cyan")
        severity = (f"{problem.severity}: ", _COLOURS[problem.severity])
        console.print(Text.assemble((place, "bold"), severity, message))
        for line in texts.get(problem.file, "").split("\n")[problem.line - 1 : problem.line]:
            console.print(Text(f"    | {printable(line.strip().expandtabs())[:160]}", "dim"))
        if problem.signature:
            console.print(Text(f"    firstfault show {problem.signature}", "dim"))
        console.print()
    for note in report.notes:
        console.print(Text.assemble(("note: ", "bold blue"), note))
    counts = [
        f"{count} {severity}{'s' * (count != 1)}"
        for severity in _COLOURS
        if (count := sum(problem.severity == severity for problem in report.problems))
    ]
    if counts:
        summary, style = f"{' and '.join(counts)}.", "bold"
    elif any(NO_VERSION in note for note in report.notes):
        summary, style = "It fits the releases named above. Give --version to check yours.", "bold"
    else:
        summary, style = "No problems found.", "bold green"
    console.print(Text(f"{summary} Nothing was run.", style))
