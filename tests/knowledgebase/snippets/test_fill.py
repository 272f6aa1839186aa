import subprocess
import sys

import pytest

from knowledgebase.runbook import Runbook
from knowledgebase.snippets import fill_parts, fill_runbook, runbook_parts, runbook_versions

ALTERNATIVES = """\
## Fix
Build again.

```{.bash risk=rebuild tensorrt-llm=">=0.9,<0.12"}
trtllm-build --checkpoint_dir {{ checkpoint_dir }} --max_output_len 512
```

```{.bash risk=rebuild tensorrt-llm=">=0.12,<1"}
trtllm-build --checkpoint_dir {{ checkpoint_dir }} --max_seq_len 2048
```
Done.
"""


def test_without_a_version_every_alternative_is_kept(entry):
    old, new = fill_runbook(entry(ALTERNATIVES)).commands
    assert old.check.model_dump() == {
        "level": "flags",
        "tool": "trtllm-build",
        "version": "0.9 to 0.11",
        "label": "flags checked for TensorRT-LLM 0.9 to 0.11",
    }
    assert (old.risk, old.section, old.unfilled) == ("rebuild", "Fix", ["checkpoint_dir"])
    assert new.check.level == "inferred"


@pytest.mark.parametrize(
    ("version", "flag", "level"),
    [
        ("0.10.0", "--max_output_len", "flags"),
        ("0.11.0.dev2024052800", "--max_output_len", "inferred"),
        ("0.12.0.dev2024080600", "--max_seq_len", "inferred"),
    ],
)
def test_the_version_picks_an_alternative(entry, version, flag, level):
    [command] = fill_runbook(entry(ALTERNATIVES), {}, {"tensorrt_llm_version": version}).commands
    assert flag in command.text
    assert (command.check.level, command.check.version) == (level, version)


def test_a_version_that_no_alternative_is_for_gets_no_command(entry):
    runbook = fill_runbook(entry(ALTERNATIVES), {}, {"tensorrt_llm_version": "0.8.0"})
    assert runbook.commands == []
    assert "not for your 0.8" in runbook.markdown


def test_a_command_that_the_readers_release_refuses_is_withheld(snippet):
    stale = snippet("vllm serve m --worker-use-ray", vllm="<0.7")
    runbook = fill_runbook(stale, {}, {"vllm_version": "0.11.0"})
    assert runbook.commands == []
    assert "`--worker-use-ray` of vllm serve was removed" in runbook.markdown


def test_an_unreadable_version_counts_as_none(entry):
    assert len(fill_runbook(entry(ALTERNATIVES), {}, {"tensorrt_llm_version": "dev"}).commands) == 2


def test_a_tool_outside_the_catalog_is_syntax_only(snippet):
    [command] = fill_runbook(snippet("df -h /dev/shm")).commands
    assert (command.check.level, command.check.label) == ("syntax", "syntax only")


def test_the_level_names_the_tool_and_not_its_launcher(snippet):
    text = "docker run --gpus all vllm/vllm-openai:v0.8.5 --model m"
    [command] = fill_runbook(snippet(text)).commands
    assert command.check.label == "flags checked for vLLM 0.8.5"


def test_parts_are_recovered_from_a_stored_runbook(entry):
    parts = fill_parts(entry(ALTERNATIVES))
    stored = Runbook.model_validate_json(fill_runbook(entry(ALTERNATIVES)).model_dump_json())
    assert runbook_parts(stored) == parts
    assert [parts[0], parts[-1]] == ["## Fix\nBuild again.", "Done."]


def test_the_selector_offers_the_entrys_releases(entry, snippet):
    offered = runbook_versions(entry(ALTERNATIVES, tensorrt_llm=">=0.9,<0.12"))
    assert offered == {"tensorrt-llm": ["0.9.0", "0.10.0", "0.11.0"]}
    assert runbook_versions(snippet("nvidia-smi -L")) == {}


@pytest.mark.parametrize(
    ("name", "captures", "facts", "expected"),
    [
        ("model", {"model": "a"}, {"model": "b"}, "a"),
        ("world_size", {"tp": 4, "pp": 2}, {"tp": "1", "world_size": "16"}, "8"),
        ("world_size", {"tp": 2, "pp": 1, "cp": 2}, {}, "4"),
        ("world_size", {}, {"world_size": "16"}, "{{ world_size }}"),
        ("world_size", {"tp": "many"}, {}, "{{ world_size }}"),
        ("valid_tp", {"heads": 64}, {"tp": "3"}, "2"),
        ("valid_tp", {"heads": 28, "kv_heads": 4, "tp": 8}, {}, "4"),
        ("valid_tp", {"heads": 28, "tp": 8}, {}, "4"),
        ("valid_tp", {"heads": 64}, {}, "{{ valid_tp }}"),
        ("valid_tp_sizes", {"heads": 40, "kv_heads": 10}, {"tp": "4"}, "'1, 2, 5'"),
        ("fitting_max_model_len", {"kv_tokens": "26,064"}, {}, "25600"),
        ("fitting_max_model_len", {"kv_tokens": 0}, {}, "{{ fitting_max_model_len }}"),
        ("compute_capability", {}, {"gpu": "Tesla T4"}, "7.5"),
        ("module_package", {"module": "yaml"}, {}, "PyYAML"),
        ("expected_torch", {}, {"vllm_version": "0.11.0"}, "2.8.0"),
        (
            "engine_container",
            {"engine_version": "0.11.0"},
            {},
            "nvcr.io/nvidia/tritonserver:24.07-trtllm-python-py3",
        ),
    ],
)
def test_values(snippet, name, captures, facts, expected):
    [command] = fill_runbook(snippet(f"echo {{{{ {name} }}}}"), captures, facts).commands
    assert command.text.lower() == f"echo {expected}".lower()


def test_prose_reads_well_with_and_without_values(entry):
    body = entry("Use {{ valid_tp }} for {{ model_dir }}, not \\{{ this }}.")
    assert fill_runbook(body).markdown == (
        "Use a size that divides the head count for *model dir*, not {{ this }}."
    )
    filled = fill_runbook(body, {"heads": 64, "tp": 3, "model_dir": "/a_b"})
    assert filled.markdown == "Use 2 for `/a_b`, not {{ this }}."


def test_flag_history_names_only_catalogued_flags(entry):
    body = entry("{{ flag_history }}")
    told = fill_runbook(body, {"flag": "--use_custom_all_reduce <b>"}).markdown
    assert told.startswith("`--use_custom_all_reduce` is a flag of `trtllm-build` in TensorRT-LLM")
    assert "<b>" not in told
    assert "--help" in fill_runbook(body, {"flag": "--made-up"}).markdown


def test_importing_loads_no_parser():
    code = (
        "import sys, knowledgebase.snippets, troubleshoot.engine.checks;"
        "print(*(m for m in ('tree_sitter', 'google.protobuf', 'rich') if m in sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


@pytest.mark.parametrize(
    "text", ["{{ new_venv }}/bin/pip list", "source {{ new_venv }}/bin/activate"]
)
def test_a_default_may_name_the_program_but_a_log_may_not(snippet, text):
    [command] = fill_runbook(snippet(text)).commands
    assert (command.text, command.unfilled) == (text.replace("{{ new_venv }}", "new-venv"), [])
    assert [(each.name, each.default) for each in command.fields] == [("new_venv", "new-venv")]
    [command] = fill_runbook(snippet(text), {"new_venv": "/tmp/other"}).commands
    assert (command.text, command.unfilled) == (text, ["new_venv"])
