"""The first fix that TensorRT-LLM's runbooks give for a log. TensorRT-LLM itself is not run."""

import io
import os
import subprocess

import pytest

from knowledgebase.runbook import first_fix
from knowledgebase.snippets.fill import own_command
from troubleshoot.engine import Source, diagnose

BUILD = "+ trtllm-build --checkpoint_dir /w/ckpt --output_dir /w/engine --workers 2"
CONVERT = "+ python3 convert_checkpoint.py --model_dir /m --output_dir /w/ckpt --dtype bfloat16"
QUANTIZE = "+ python3 quantize.py --model_dir /m --output_dir /w/ckpt --qformat w4a8_awq"
SERVE = "+ trtllm-serve /m --port 9000"
RUN = "+ python3 run.py --engine_dir /w/engine --max_output_len 9"
TRITON = "+ python3 launch_triton_server.py --world_size 1 --model_repo /repo"
ASSERTION = "[TensorRT-LLM][ERROR] Assertion failed:"
HEADS = "AssertionError: num_attention_heads must be divisible by tp_size"
SMALL_CACHE = (
    f"{ASSERTION} maxTokensInPagedKvCache (9000) must be large enough to process at least 1 "
    "sequence to completion (i.e. must be larger than beam_width (2) * tokensPerBlock (64))"
)
NO_EXECUTOR = (
    "RuntimeError: Executor creation failed due to insufficient GPU memory.\n\n"
    "The following component could not be created:"
)


def fix_for(*lines, files=()):
    texts = [("run.log", "\n".join(lines) + "\n"), *files]
    diagnosis = diagnose(Source(name, io.BytesIO(text.encode())) for name, text in texts)
    return first_fix(diagnosis.findings[0].runbook.commands)


@pytest.mark.parametrize(
    ("launch", "error", "wanted"),
    [
        (f"{CONVERT} --tp_size 6", HEADS, ["convert_checkpoint", "--tp_size 4", "bfloat16"]),
        (f"{QUANTIZE} --tp_size 3", HEADS, ["quantize.py", "--tp_size 2", "w4a8_awq"]),
        (f"{SERVE} --tp_size 3", HEADS, ["trtllm-serve", "--tp_size 2", "--port 9000"]),
        (
            f"{QUANTIZE} --tp_size 8",
            f"{ASSERTION} Number of bytes for rows and cols must be a multiple of 32.",
            ["w4a8_awq", "--tp_size 4", "--pp_size 2"],
        ),
        (
            f"{BUILD} --max_batch_size 4",
            "[TRT] [E] 2: Error Code 2: OutOfMemory (no further information)",
            ["--max_batch_size 2", "--workers 2"],
        ),
        (
            f"{BUILD} --max_input_len 3000 --max_output_len 500",
            "trtllm-build: error: unrecognized arguments: --max_output_len 500",
            ["--max_seq_len 3500", "--workers 2"],
        ),
        (f"{BUILD}\n{RUN}", SMALL_CACHE, ["--max_seq_len 4480", "--workers 2"]),
        (
            f"{BUILD} --max_seq_len 32768",
            f"{ASSERTION} Prompt length (9000) exceeds maximum input length (8192)",
            ["--max_num_tokens 9216", "--max_seq_len 32768"],
        ),
        (
            BUILD,
            "[TRT] [E] Error Code 7: tensor volume exceeds 2147483647, dimensions are [n,152064]",
            ["--max_num_tokens 14080"],
        ),
        (
            BUILD,
            f"{ASSERTION} Return generation logit need to build engine with "
            "gather_generation_logits",
            ["--gather_generation_logits", "--workers 2"],
        ),
        (
            f"{SERVE} --kv_cache_free_gpu_memory_fraction 0.5",
            f"{NO_EXECUTOR} KV cache",
            ["--kv_cache_free_gpu_memory_fraction 0.4", "--port 9000"],
        ),
        (f"{SERVE} --tp_size 2", f"{NO_EXECUTOR} Model", ["--tp_size 4", "--port 9000"]),
        (
            "+ mpirun -n 2 python3 run.py --engine_dir /e --tokenizer_dir /m --max_output_len 9",
            f"{ASSERTION} MPI size 2 != TP size 4 * PP size 1",
            ["-n 4", "--max_output_len 9"],
        ),
    ],
)
def test_the_users_command_is_corrected_with_nothing_to_type(launch, error, wanted):
    fix = fix_for(launch, error)
    assert fix.unfilled == []
    assert [words for words in wanted if words not in own_command(fix)] == []


def test_a_cache_setting_is_a_patch_under_triton():
    config = (
        'name: "tensorrt_llm"\nparameters: {\n  key: "kv_cache_free_gpu_mem_fraction"\n'
        '  value: {\n    string_value: "0.2"\n  }\n}\n'
    )
    fix = fix_for(TRITON, SMALL_CACHE, files=[("config.pbtxt", config)])
    assert '-    string_value: "0.2"\n+    string_value: "0.9"' in fix.text


def test_ranks_come_from_the_engine_and_not_from_the_builds_flags(tmp_path):
    (tmp_path / "rank0.engine").touch()
    mpirun = tmp_path / "mpirun"
    mpirun.write_text("#!/bin/sh\necho ranks: $2\n")
    mpirun.chmod(0o755)
    fix = fix_for(
        f"{BUILD} --tp_size 4 --pp_size 4",
        "+ mpirun -n 16 python3 run.py --engine_dir . --tokenizer_dir /m --max_output_len 9",
        f"{ASSERTION} mpiSize == tp * pp",
    )
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    printed = subprocess.check_output(["bash", "-c", fix.text], cwd=tmp_path, env=environment)
    assert printed == b"ranks: 1\n"
