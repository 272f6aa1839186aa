import pytest

from tests.support.engine import run


def facts(*logs, **options):
    return {fact.name: fact.value for fact in reversed(run(*logs, **options).facts)}


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        (
            "INFO 03-01 09:00:00 [core.py:7] Initializing a V1 LLM engine (v0.11.0) with config: "
            "model='org/Qwen2.5-7B-AWQ', dtype=torch.bfloat16, max_seq_len=4096, "
            "tensor_parallel_size=4, pipeline_parallel_size=2, quantization=awq, "
            "kv_cache_dtype=auto",
            {
                "stack": "vllm",
                "vllm_version": "0.11.0",
                "model": "org/Qwen2.5-7B-AWQ",
                "model_family": "qwen",
                "dtype": "bfloat16",
                "max_model_len": "4096",
                "tp": "4",
                "pp": "2",
                "quantization": "awq",
            },
        ),
        (
            "NVIDIA Release 24.07 (build 1)\nTriton Server Version 2.48.0\n"
            "[TensorRT-LLM][INFO] MPI size: 2, rank: 0\n"
            "[TensorRT-LLM] TensorRT-LLM version: 0.11.0\n"
            'I0301 09:00:00.000000 1 metrics.cc:8] "Collecting metrics for GPU 0: Tesla T4"\n'
            'I0301 09:00:00.000000 1 metrics.cc:8] "Collecting metrics for GPU 1: Tesla T4"',
            {
                "stack": "triton",
                "container_tag": "24.07",
                "triton_version": "2.48.0",
                "tensorrt_llm_version": "0.11.0",
                "world_size": "2",
                "gpu": "Tesla T4",
                "gpu_count": "2",
            },
        ),
        (
            "| NVIDIA-SMI 535.104.05    Driver Version: 535.104.05   CUDA Version: 12.2 |\n"
            "|   0  NVIDIA A100-SXM4-80GB     On  | 00000000:07:00.0 Off |       0 |\n"
            "|   1  NVIDIA A100-SXM4-80GB     On  | 00000000:08:00.0 Off |       0 |",
            {
                "driver_version": "535.104.05",
                "cuda_version": "12.2",
                "gpu": "NVIDIA A100-SXM4-80GB",
                "gpu_count": "2",
            },
        ),
        (
            "2025-03-01T09:00:00.000000Z  INFO text_generation_launcher: Args {\n"
            '    model_id: "org/gemma-2b",\n    num_shard: Some(\n        2,\n    ),\n'
            "    quantize: Some(\n        Awq,\n    ),",
            {
                "stack": "tgi",
                "model": "org/gemma-2b",
                "model_family": "gemma",
                "tp": "2",
                "quantization": "awq",
            },
        ),
        (
            "[2025-03-01 09:00:00] server_args=ServerArgs(model_path='/llama/Mixtral', tp_size=8, "
            "quantization=None)",
            {"stack": "sglang", "model": "/llama/Mixtral", "model_family": "mixtral", "tp": "8"},
        ),
        ("ValueError: use float16, for example: --dtype=half or --tp_size 2", {}),
    ],
    ids=["vllm", "triton", "nvidia-smi", "tgi", "sglang", "advice"],
)
def test_facts(log, expected):
    assert facts(log) == expected


def test_a_launch_command_gives_its_flags_and_its_images_version():
    diagnosis = run(
        "starting\nann@gpu-1:~$ docker run vllm/vllm-openai:v0.8.5 \\\n"
        "    --model org/Phi-3-mini \\\n    --tensor-parallel-size=2\n"
    )
    assert {(fact.name, fact.value, fact.line) for fact in diagnosis.facts} == {
        ("stack", "vllm", 2),
        ("container", "vllm/vllm-openai:v0.8.5", 2),
        ("container_tag", "v0.8.5", 2),
        ("vllm_version", "0.8.5", 2),
        ("model", "org/Phi-3-mini", 3),
        ("model_family", "phi", 3),
        ("tp", "2", 4),
        (
            "command",
            "docker run vllm/vllm-openai:v0.8.5 \\\n  --model org/Phi-3-mini \\\n"
            "  --tensor-parallel-size=2",
            2,
        ),
    }


def test_facts_in_the_middle_of_a_large_log_are_found():
    log = (
        "ok\n" * 1900
        + "trtllm-build --checkpoint_dir /c \\\n --dtype x\nGPU 0: NVIDIA L4\n"
        + "ok\n" * 1900
    )
    assert facts(log).items() >= {"checkpoint_dir": "/c", "gpu": "NVIDIA L4"}.items()


def test_what_the_reader_says_wins():
    assert facts("GPU 0: Tesla T4", facts={"gpu": "H100"})["gpu"] == "H100"


def test_facts_in_a_banner_a_file_name_and_a_logged_command():
    found = facts(
        "SGLang Version 0.5.5\ncommand=python3 -m sglang.launch_server --tp-size 4\n"
        "Using configuration from /c/E=8,device_name=NVIDIA_H100_80GB_HBM3.json for MoE layer.\n"
    )
    wanted = {"sglang_version": "0.5.5", "tp": "4", "gpu": "NVIDIA H100 80GB HBM3"}
    assert wanted.items() <= found.items()
    assert facts("docker container run vllm/vllm-openai:v0.11.0 --dtype half")["dtype"] == "half"


def test_an_image_that_is_only_recommended_is_not_in_use():
    advice = "Use the official Docker image (ghcr.io/huggingface/text-generation-inference:latest)"
    assert "container" not in facts(advice)


def test_a_described_pod_states_its_arguments_one_to_a_line():
    log = (
        "Containers:\n  server:\n    Command:\n      vllm\n      serve\n"
        "    Args:\n      org/Qwen2.5-7B\n      --tensor-parallel-size\n      4\n"
        "      --max-model-len=8192\n      --quantization\n    State:  Waiting\n"
    )
    found = {fact.name: (fact.value, fact.line) for fact in run(log).facts}
    assert found["model"] == ("org/Qwen2.5-7B", 7)
    assert (found["tp"], found["max_model_len"]) == (("4", 9), ("8192", 10))
    assert "quantization" not in found
