import pytest

from knowledgebase.snippets import fill_runbook
from knowledgebase.snippets.launch import Launch

FACTS = {"model": "m", "tp": "2", "pp": "4"}
BOTH = "--tensor-parallel-size 2 --pipeline-parallel-size 4"
SGLANG = "python3 -m sglang.launch_server --model-path m"


def filled(snippet, text, attributes="", own=(), **facts):
    return fill_runbook(snippet(text, f".bash {attributes}"), {}, FACTS | facts, own).commands[0]


@pytest.mark.parametrize(
    ("text", "facts", "expected"),
    [
        ("vllm serve {{ model }}", {}, f"vllm serve m {BOTH}"),
        ("vllm serve m", {"pp": "1"}, "vllm serve m --tensor-parallel-size 2"),
        ("vllm serve m --tensor-parallel-size {{ tp }}", {}, f"vllm serve m {BOTH}"),
        (
            "ls m\nvllm serve \\\n  'm' 2>&1 | tee m",
            {},
            f"ls m\nvllm serve \\\n  'm' {BOTH} 2>&1 | tee m",
        ),
        ("trtllm-serve m", {}, "trtllm-serve m --tp_size 2 --pp_size 4"),
        ("text-generation-launcher", {}, "text-generation-launcher --num-shard 2"),
        (SGLANG, {"sglang_version": "0.5.5"}, f"{SGLANG} --tp-size 2 --pp-size 4"),
        (SGLANG, {"sglang_version": "0.4.0"}, f"{SGLANG} --tp-size 2"),
    ],
)
def test_a_server_keeps_the_sizes_of_the_failed_run(snippet, text, facts, expected):
    command = filled(snippet, text, **facts)
    assert (command.text, command.check.level != "syntax") == (expected, True)


@pytest.mark.parametrize(
    ("text", "attributes"),
    [
        ("vllm serve m -tp 8", ""),
        ("vllm serve m --pipeline-parallel-size 8", ""),
        ("vllm serve m", "drop=--tensor-parallel-size"),
        ("CUDA_VISIBLE_DEVICES=1 vllm serve m", ""),
        ("text-generation-launcher --sharded false", ""),
        ("trtllm-serve serve --help", ""),
        ("trtllm-build --checkpoint_dir c", ""),
    ],
)
def test_a_fix_that_chooses_its_own_gpus_or_starts_no_server_stays(snippet, text, attributes):
    assert filled(snippet, text, attributes).text == text


def test_without_the_own_command_the_reader_is_told_to_keep_the_other_flags(snippet):
    arguments = (snippet, "vllm serve m --seed 1", "set=--seed")
    assert filled(*arguments).check.label.endswith("; keep your other flags")
    assert "keep" not in filled(*arguments, own=[Launch("vllm serve m")]).check.label
