import pytest

from knowledgebase.runbook import first_fix
from knowledgebase.snippets import fill_runbook, lint_snippets
from knowledgebase.snippets.launch import Launch
from knowledgebase.snippets.log_lines import Log, LogLine

BRANCHES = """## Fix
Opening.

### If all else fails
```{.bash risk=restart}
echo last
```

### On a V100 {when="matches(gpu, 'V100')"}
```{.bash risk=restart}
echo volta
```

### If eager {when="has('--enforce-eager')"}
```{.bash risk=restart}
echo eager
```

## Verify
Done."""
SET = """## Fix
Name the backend:

```{.bash risk=restart set=--backend}
trtllm-serve {{ model }} --backend pytorch
```"""


def log(*texts, whole=True):
    return Log([LogLine("a.log", n, text) for n, text in enumerate(texts, 1)], whole)


@pytest.mark.parametrize(
    ("facts", "commands", "expected"),
    [
        ({}, [], "last volta eager"),
        ({}, ["vllm serve m --enforce-eager"], "eager last volta"),
        ({"gpu": "Tesla V100"}, ["vllm serve m"], "volta last"),
        ({"gpu": "NVIDIA A100"}, ["docker ps"], "last eager"),
    ],
)
def test_branches_that_fit_come_first_and_those_ruled_out_go(entry, facts, commands, expected):
    runbook = fill_runbook(entry(BRANCHES), {}, facts, [Launch(each) for each in commands])
    assert [command.text[5:] for command in runbook.commands] == expected.split()
    assert first_fix(runbook.commands) is runbook.commands[0]
    assert ("### On a V100\n" in runbook.markdown) == ("volta" in expected)
    assert runbook.markdown.startswith("## Fix\nOpening.")
    assert runbook.markdown.endswith("## Verify\nDone.")


@pytest.mark.parametrize(("backend", "shown"), [("pytorch", False), ("trt", True)])
def test_a_flag_that_the_launch_has_is_not_advised(entry, backend, shown):
    runbook = fill_runbook(entry(SET), {}, {}, [Launch(f"trtllm-serve m --backend {backend}")])
    assert bool(runbook.commands) == ("Name the backend" in runbook.markdown) == shown


def test_a_branch_goes_with_its_prose_when_its_release_is_not_the_readers(entry):
    body = '## Fix\n### Old\nWords.\n```{.bash risk=restart vllm="<0.9"}\nls\n```\n### New\nMore.'
    assert fill_runbook(entry(body), {}, {"vllm_version": "0.11"}).markdown == (
        "## Fix\n\n### New\nMore."
    )


@pytest.mark.parametrize(("family", "shown"), [("qwen", False), ("llama", True), ("other", True)])
def test_another_converters_flag_is_not_advised(snippet, family, shown):
    fix = snippet("python3 convert_checkpoint.py --model_dir m --load_by_shard")
    assert bool(fill_runbook(fix, {}, {"model_family": family}).commands) == shown


@pytest.mark.parametrize(("version", "marked"), [("0.8.5", False), ("0.11.0", True)])
def test_an_upgrade_that_the_reader_has_made_is_marked(entry, version, marked):
    runbook = fill_runbook(entry("Upgrade to 0.9."), {}, {"vllm_version": version})
    assert ("you already have 0.11" in runbook.markdown) == marked


def computed(snippet, expression):
    fix = snippet("echo {{ x }}").model_copy(update={"values": {"x": expression}})
    captures = {"n": "32,768", "path": "/models/a/model.py"}
    lines = log(
        "Uvicorn running on http://0.0.0.0:9001", "chose from { hermes,llama3_json,llama4 }"
    )
    launch = [Launch("vllm serve m --max-num-seqs 64 --port $PORT")]
    return fill_runbook(fix, captures, {"vllm_version": "0.11.0"}, launch, log=lines).commands[0]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("round_down(n * 0.9, 1024)", "28672"),
        ("round_down(0.95, 0.05)", "0.95"),
        ("round_up(n / 1000)", "33"),
        ("flag('--max-num-seqs') / 2", "32"),
        ("min(n, 8192) + max(-1, 0.5)", "8192.5"),
        ("f'{folder(path)}/1/{basename(path)}'", "/models/a/1/model.py"),
        ("closest('llama3', find('chose from (.+)'))", "llama3_json"),
        ("closest('hermez', find('chose from (.+)'))", "hermes"),
        (r"extract(path, '\.(\w+)$')", "py"),
        ("server_url", "http://localhost:9001"),
        ("first(heads, 7)", "7"),
        ("1 if version(vllm_version, '>=0.9') and n == 32768 else 2", "1"),
        ("1 if heads > 1 or logged('Uvicorn') else 2", "1"),
        ("1 if heads > 1 and known(heads) else 2", "2"),
    ],
)
def test_values_are_computed(snippet, expression, expected):
    assert computed(snippet, expression).text == f"echo {expected}"


@pytest.mark.parametrize(
    "expression",
    [
        "heads + 1",
        "n / 0",
        "path * 9",
        "n * n * n * n * n",
        "x + 1",
        "flag('--port')",
        "closest('llama', find('chose from (.+)'))",
        "closest('granite', find('chose from (.+)'))",
        "path.upper()",
    ],
)
def test_a_value_that_cannot_be_computed_is_asked_for(snippet, expression):
    assert computed(snippet, expression).unfilled == ["x"]


@pytest.mark.parametrize(
    ("heading", "fault"),
    [
        ('{when="tp >"}', "cannot be read"),
        ('{when="tp ** 2"}', "is not allowed"),
        ("{when=\"open('f')\"}", "not one of the functions"),
        ('{when="folder()"}', "missing a required argument"),
        ("{when=\"logged('(')\"}", "not an RE2 pattern"),
        ("{when=\"has('--enforce-eagre')\"}", "no tool in the catalog has"),
        ('{when="gpu_cuont > 1"}', "the nearest are gpu_count"),
        ("{when=tp}", "write a condition as"),
    ],
)
def test_lint_reports_a_faulty_condition(entry, heading, fault):
    [found] = lint_snippets(entry(f"## Fix\n### If so {heading}\nWords."))
    assert fault in found


@pytest.mark.parametrize(
    ("command", "fault"),
    [("ls {{ my_dir }}", "vocabulary"), ("grep x {{ log_file }}", "a .log fence")],
)
def test_only_bundled_entries_are_held_to_the_standard(entry, command, fault):
    checked = entry(f"## Check\n```{{.bash risk=read-only}}\n{command}\n```")
    assert lint_snippets(checked) == []
    [found] = lint_snippets(checked, bundled=True)
    assert fault in found


def test_fields_have_labels_and_a_default_is_put_in(snippet):
    runbook = fill_runbook(snippet("curl {{ server_url }}/v1 -d @{{ request_file }}"))
    [command] = runbook.commands
    assert command.text == "curl http://localhost:8000/v1 -d @{{ request_file }}"
    assert command.unfilled == ["request_file"]
    assert "{{ server_url }}" in command.template
    assert "File with the request's body, such as request.json" in runbook.markdown
    assert "address is assumed to be http://localhost:8000" in runbook.markdown


LINES = "## Check\n```{.log first=1 after=1}\n(?i)kv cache\n```"


def test_a_check_shows_the_logs_lines(entry):
    lines = log("start", "KV cache: ``` 1 GiB", "next", "later", "x" * 900 + " KV cache: 2 GiB")
    runbook = fill_runbook(entry(LINES), log=lines)
    assert runbook.commands == []
    assert runbook.markdown.endswith(
        "(1 of 2 matching lines):\n\n````text\n2: KV cache: ``` 1 GiB\n3: next\n````"
    )
    last = fill_runbook(entry(LINES.replace("first", "last")), log=lines).markdown
    assert f"\n5: … {'x' * 39} KV cache: 2 GiB\n" in last


def test_only_a_whole_log_is_said_to_lack_the_lines(entry):
    assert "no line matches" in fill_runbook(entry(LINES), log=log("start")).markdown
    for lines in (None, log("start", whole=False)):
        [command] = fill_runbook(entry(LINES), log=lines).commands
        assert command.text == "grep -niE -m1 -A1 'kv cache' {{ log_file }}"
