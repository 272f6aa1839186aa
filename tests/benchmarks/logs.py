"""Synthetic vLLM logs of any size: a start-up, traffic, then an out-of-memory crash."""

import random
import string
from collections.abc import Callable, Iterator

CAUSE = "CUDA out of memory"
_API, _CORE = "(APIServer pid=1)", "(EngineCore pid=88)"
_SETTINGS = ", ".join(f"option_{number}=None" for number in range(150))
_START_UP = [
    f"{_API} INFO 03-01 09:00:00 [api_server.py:18] vLLM API server version 0.11.0",
    f"{_API} INFO 03-01 09:00:01 [model.py:54] Resolved architecture: LlamaForCausalLM",
    f"{_CORE} INFO 03-01 09:00:05 [core.py:77] Initializing a V1 LLM engine (v0.11.0) with config: "
    f"model='org/example-8b', dtype=torch.bfloat16, tensor_parallel_size=2, {_SETTINGS}",
    f"{_CORE} WARNING 03-01 09:00:06 [ops.py:9] An optional kernel is not supported; falling back.",
    *(f"{_CORE} INFO 03-01 09:00:{n:02} [runner.py:26] Loaded shard {n}" for n in range(10, 60)),
    f"{_API} INFO:     Application startup complete.",
]
_CRASH = [
    "EngineCore encountered a fatal error.",
    "Traceback (most recent call last):",
    *(
        line
        for depth in range(12)
        for line in (f'  File "/venv/vllm/v1/layer.py", line {depth}, in step', "    return f(x)")
    ),
    f"torch.OutOfMemoryError: {CAUSE}. Tried to allocate 1.50 GiB. GPU 0 has a total capacity "
    "of 79.19 GiB of which 312.00 MiB is free.",
]


Traffic = Callable[[random.Random], str]


def _clock(rng: random.Random) -> str:
    return f"03-01 {rng.randrange(10, 24)}:{rng.randrange(60):02}:{rng.randrange(60):02}"


def _word(rng: random.Random, length: int) -> str:
    return "".join(rng.choices(string.ascii_letters, k=length))


def routine(rng: random.Random) -> str:
    clock, request = _clock(rng), f"cmpl-{rng.getrandbits(128):032x}"
    return rng.choice(
        [
            f'{_API} INFO:     192.0.2.7:{rng.randrange(60000)} - "POST /v1/completions '
            'HTTP/1.1" 200 OK\n',
            f"{_API} INFO {clock} [async_llm.py:31] Added request {request}.\n",
            f"{_API} INFO {clock} [loggers.py:27] Engine 000: Avg generation throughput: "
            f"{rng.uniform(1, 900):.1f} tokens/s, GPU KV cache usage: {rng.uniform(0, 99):.1f}%\n",
        ]
    )


def storm(rng: random.Random) -> str:
    return (
        f"{_API} ERROR {_clock(rng)} [serving.py:31] Request cmpl-{rng.getrandbits(128):032x} "
        "failed: ValueError: This model's maximum context length is 4096 tokens, not "
        f"{rng.randrange(4097, 99999)}.\n"
    )


def distinct_errors(rng: random.Random) -> str:
    """Errors that differ in their words, which no shape folds."""
    return storm(rng).replace("cmpl-", _word(rng, 12))


def coloured(rng: random.Random) -> str:
    """A request as TGI's router logs it, with a field that is named like a secret."""
    times = ("total_time", "queue_time", "time_per_token")
    fields = " ".join(f'\x1b[3m{t}\x1b[0m\x1b[2m=\x1b[0m"{rng.random():.3f}s"' for t in times)
    return (
        "\x1b[2m2025-03-01T10:00:00.000000Z\x1b[0m \x1b[32m INFO\x1b[0m "
        f"\x1b[1mgenerate{{\x1b[0m{fields}\x1b[1m}}\x1b[0m: \x1b[2mtext_generation_router::server"
        "\x1b[0m\x1b[2m:\x1b[0m Success\n"
    )


def secrets(rng: random.Random) -> str:
    return f"{routine(rng).rstrip()} Authorization: Bearer {_word(rng, 32)}\n"


def prompts(rng: random.Random) -> str:
    words = " ".join(_word(rng, rng.randrange(2, 9)) for _ in range(rng.randrange(20, 200)))
    ids = rng.choices(range(128_000), k=len(words) // 4)
    return (
        f"{_API} INFO {_clock(rng)} [logger.py:41] Received request cmpl-{rng.getrandbits(64):x}: "
        f"prompt: {words!r}, params: SamplingParams(n=1, temperature=0.7, stop_token_ids=[], "
        f"max_tokens=256), prompt_token_ids: {ids}, lora_request: None.\n"
    )


def generate(size: int, traffic: Traffic = routine, ranks: int = 1) -> Iterator[bytes]:
    """Yield about `size` bytes, in which each rank prints the crash."""
    rng = random.Random(0)
    start = "\n".join([*_START_UP, ""]).encode()
    crash = "".join(
        f"(Worker_TP{rank} pid={88 + rank}) ERROR 03-01 23:59:59 [core.py:9] {line}\n"
        for line in _CRASH
        for rank in range(ranks)
    ).encode()
    size -= len(start) + len(crash)
    yield start
    lines = min(20_000, size // 1000)
    batches = ["".join(traffic(rng) for _ in range(lines)).encode() for _ in range(8)]
    while size > 0:
        yield (batch := rng.choice(batches))
        size -= len(batch)
    yield crash
