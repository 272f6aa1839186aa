"""Bundled runbooks, fitted to a log by the whole engine."""

import io

import pytest

from knowledgebase.runbook import first_fix
from knowledgebase.snippets import runbook_parts
from troubleshoot.engine import Source, diagnose
from troubleshoot.messages.steps import first_step

NO_BLOCKS = "ValueError: No available memory for the cache blocks."


def cause(*lines):
    return diagnose([Source("a.log", io.BytesIO("\n".join(lines).encode()))]).findings[0]


def test_the_setting_that_caused_the_failure_is_named_and_its_line_shown():
    finding = cause("non-default args: {'model': 'm', 'kv_cache_memory_bytes': 1000}", NO_BLOCKS)
    lead_in, command = first_step(finding, runbook_parts(finding.runbook))
    assert command is first_fix(finding.runbook.commands)
    assert "`--kv-cache-memory-bytes`" in lead_in
    assert command.unfilled == []
    assert "\n1: non-default args" in finding.runbook.markdown


def test_a_doubtful_cause_shows_the_logs_lines_before_the_fix():
    finding = cause("Model loading took 20 GiB", NO_BLOCKS).model_copy(update={"confidence": "low"})
    [check] = first_step(finding, runbook_parts(finding.runbook))
    assert "1: Model loading took 20 GiB" in check


def test_limits_are_never_raised_to_save_memory():
    finding = cause("$ vllm serve m --max-model-len 2048 --max-num-seqs 4", NO_BLOCKS)
    assert "--max-model-len 2048 --max-num-seqs 4" in first_fix(finding.runbook.commands).text


def test_a_misnamed_parser_gets_the_listed_name():
    finding = cause("KeyError: 'invalid tool call parser: llama3 (chose from { hf,llama3_json })'")
    assert first_fix(finding.runbook.commands).text.endswith("--tool-call-parser llama3_json")


UNSUPPORTED = "ValueError: Unsupported model architecture: NewForCausalLM"
NO_TENSOR = "RuntimeError: Required but not provided tensors:{'lm_head.weight'}"
KILLED = "build.sh: line 12:  4211 Killed    python3 convert_checkpoint.py --output_dir out"


@pytest.mark.parametrize(
    ("error", "advice", "first_line", "fits", "does_not_fit"),
    [
        (UNSUPPORTED, "needs it named", "$ trtllm-serve m --backend {}", "trt", "pytorch"),
        (
            NO_TENSOR,
            "Upgrade to 0.16",
            "[TensorRT-LLM] TensorRT-LLM version: {}",
            "0.15.0",
            "1.0.0",
        ),
        (KILLED, "--load_by_shard", "$ python3 {}/convert_checkpoint.py", "llama", "qwen"),
    ],
)
def test_advice_that_the_log_rules_out_is_hidden(error, advice, first_line, fits, does_not_fit):
    assert advice in cause(first_line.format(fits), error).runbook.markdown
    assert advice not in cause(first_line.format(does_not_fit), error).runbook.markdown
