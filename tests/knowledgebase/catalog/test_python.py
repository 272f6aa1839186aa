"""The reader of argparse code, against argparse itself where the code can be run."""

import argparse
import runpy

import pytest

from knowledgebase.catalog.extract.python.parsers import ParserReader
from knowledgebase.catalog.extract.source import ExtractionError
from knowledgebase.catalog.model import Flag

SCRIPT = """
    import argparse
    from dataclasses import dataclass, fields
    from typing import Literal, Optional, get_args

    Kind = Literal["fast", "slow"]
    EXPOSED = ["fused", "width", "kernel"]
    KERNELS = ["half", None]

    @dataclass
    class Base:
        _fused: bool = True

    @dataclass
    class Plugins(Base):
        _width: int = 1
        _kernel: Optional[str] = None
        _private: int = 0

    class Quiet(argparse.Action):
        def __init__(self, option_strings, dest, nargs=0, **rest):
            super().__init__(option_strings, dest, nargs=nargs, **rest)

    def add_plugins(parser):
        for field in fields(Plugins()):
            name = field.name.lstrip("_")
            if name not in EXPOSED:
                continue
            if field.type in (str, Optional[str]):
                parser.add_argument("--" + name, choices=[k if k else "off" for k in KERNELS])
            elif field.type == bool:
                parser.add_argument(f"--{name}", choices=["on", "off"])
            else:
                parser.add_argument("--" + name, type=field.type)
        return parser

    def make():
        parser = argparse.ArgumentParser()
        group = parser.add_argument_group("sizes")
        for axis in ("tp", "pp"):
            group.add_argument(f"-{axis}", f"--{axis}-size", type=int)
        table = {"tags": {"nargs": "+"}, "origins": {"nargs": "+"}}
        del table["origins"]["nargs"]
        table["tags"]["required"] = True
        for name, keywords in table.items():
            parser.add_argument("--" + name, **keywords)
        parser.add_argument("--kind", choices=["auto", *get_args(Kind)])
        parser.add_argument("--cache", action=argparse.BooleanOptionalAction)
        parser.add_argument("--quiet", action=Quiet)
        return add_plugins(parser)
"""


def read(tree, body, preamble="", **others):
    text = f"{preamble}\nparser = argparse.ArgumentParser()\n{body}\n"
    return ParserReader(tree({"tool.py": text, **others})).script("tool.py").interface("tool.py")


def test_agrees_with_argparse(tree):
    source = tree({"tool.py": SCRIPT})
    real: argparse.ArgumentParser = runpy.run_path(source.path / "tool.py")["make"]()
    expected = {
        spelling: (
            "1" if action.nargs is None else str(action.nargs),
            sorted(action.choices or ()),
            action.type is int,
            action.required,
        )
        for spelling, action in real._option_string_actions.items()
    }
    found = ParserReader(source).script("tool.py").interface("tool.py").by_spelling
    assert len(expected) == 15
    assert {
        spelling: (flag.arity, list(flag.choices), flag.type == "int", flag.required)
        for spelling, flag in found.items()
    } == expected


def test_upstream_code_is_not_run(tree, tmp_path):
    marker = tmp_path / "ran"
    interface = read(tree, f"open({str(marker)!r}, 'w')\nparser.add_argument('--a')")
    assert "--a" in interface.by_spelling
    assert not marker.exists()


def test_both_sides_of_an_unknown_condition_count(tree):
    body = "if has_gpu():\n parser.add_argument('--a')\nelse:\n parser.add_argument('--b')"
    assert {"--a", "--b"} <= read(tree, body).by_spelling.keys()


def test_choices_follow_imports(tree):
    files = {"names/__init__.py": "from .all import NAMES", "names/all.py": "NAMES = ['x', 'y']"}
    body = "parser.add_argument('--a', choices=NAMES)"
    interface = read(tree, body, "from names import NAMES", **files)
    assert interface.by_spelling["--a"].choices == ("x", "y")


@pytest.mark.parametrize(
    "preamble",
    [
        "NAMES = {}",
        "NAMES = ['x']\nNAMES.append(plugin())",
        "NAMES = ['x']\nif has_gpu():\n NAMES += ['y']",
        "NAMES = ['x', plugin()]",
        "from elsewhere import NAMES",
    ],
)
def test_choices_that_are_only_known_at_run_time_are_not_checked(tree, preamble):
    body = "def make():\n p = ArgumentParser()\n p.add_argument('--a', choices=['auto', *NAMES])"
    assert read(tree, body, preamble).by_spelling["--a"].choices == ()


def test_a_converter_may_accept_more_than_the_choices(tree):
    interface = read(tree, "parser.add_argument('--a', type=lambda s: s.lower(), choices=['x'])")
    assert interface.by_spelling["--a"] == Flag("--a", type="any")


def test_a_flag_that_only_raises_is_left_out(tree):
    action = "class Gone(argparse.Action):\n def __call__(self, *a):\n  raise ValueError()"
    assert "--a" not in read(tree, "parser.add_argument('--a', action=Gone)", action).by_spelling


@pytest.mark.parametrize(
    "body",
    [
        "for name in discover():\n parser.add_argument('--' + name)",
        "parser.add_argument('--a', **settings())",
    ],
)
def test_a_flag_that_cannot_be_read_stops_the_extraction(tree, body):
    with pytest.raises(ExtractionError, match="1 add_argument calls were not understood"):
        read(tree, body)


def test_a_syntax_error_names_the_line(tree):
    with pytest.raises(ExtractionError, match=r"tool\.py, line 3"):
        read(tree, "def (")
