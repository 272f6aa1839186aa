from io import BytesIO

import pytest

from knowledgebase.library import Filters
from knowledgebase.loader import parse_entry
from knowledgebase.snippets import fill_runbook
from knowledgebase.versions import in_range
from tests.support.entries import KNOWN_LOG, entry_text
from troubleshoot.engine import Knowledge, Source, diagnose

CASES = [
    ("0.12.0.dev2024072301", ">=0.12", True),
    ("0.12.0.dev2024072301", "<0.12", False),
    ("0.12.0.dev2024072301", ">=0.9,<0.13", True),
    ("0.12.0rc1", "==0.12.*", True),
    ("0.11.0", ">=0.12", False),
    ("0.8.5+cu128", "==0.8.5", True),
    ("0.6.1.post1", ">=0.6.1.post1", True),
    ("0.6.1", ">=0.6.1.post1", False),
    ("1.3.0rc3", "==1.3.0rc3", True),
    ("1.3.0rc1", ">=1.3.0rc3", False),
    ("1.3.0rc1", ">=1.3,<1.3.0rc3", True),
]


@pytest.mark.parametrize(("version", "versions", "expected"), CASES)
def test_the_list_the_runbook_and_the_diagnosis_agree(version, versions, expected):
    body = f'```{{.bash risk=read-only vllm="{versions}"}}\ndf -h\n```'
    entry = parse_entry("spool", entry_text(body, versions={"vllm": versions}))
    log = f"INFO vLLM API server version {version}\n{KNOWN_LOG}"
    finding = diagnose([Source("a.log", BytesIO(log.encode()))], Knowledge([entry])).findings[0]
    assert finding.signature == "spool"
    answers = {
        "list": Filters(stack="vllm", version=version).admit(entry),
        "runbook": bool(fill_runbook(entry, facts={"vllm_version": version}).commands),
        "diagnosis": "The runbook is for" not in finding.why,
    }
    assert answers == dict.fromkeys(answers, expected)


@pytest.mark.parametrize("text", ["", "latest", "9" * 5000], ids=len)
def test_text_that_is_no_version_is_in_no_range(text):
    assert not in_range(text, "")


def test_an_empty_range_holds_every_version():
    assert in_range("0.12.0.dev1", "")
