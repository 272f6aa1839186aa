from io import BytesIO

import pytest

from troubleshoot.engine import Source, diagnose
from troubleshoot.engine.checks import CheckFile, check_files

COMMAND = "vllm serve m --prot 1"


@pytest.mark.parametrize(
    "prompt", ["$", "❯", "(venv) me@gpu-1:~/work$", "me@laptop work %", "[root@gpu-1 work]#"]
)
def test_a_script_and_a_log_lose_the_same_prompts(prompt):
    text = f"{prompt} {COMMAND}\n"
    (problem,) = check_files([CheckFile("paste", text)], {"vllm": "0.8.5"}).problems
    assert problem.values == {"flag": "--prot"}
    facts = diagnose([Source("a.log", BytesIO(text.encode()))]).facts
    assert [fact.value for fact in facts if fact.name == "command"] == [COMMAND]
