from textwrap import dedent

import pytest

from knowledgebase.catalog.extract.source import SourceTree


@pytest.fixture
def tree(tmp_path_factory):
    """Write made-up upstream files, and return them as a Source."""

    def write(files):
        root = tmp_path_factory.mktemp("upstream")
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(dedent(text))
        return SourceTree(root)

    return write
