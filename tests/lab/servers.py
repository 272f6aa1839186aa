"""What the lab knows of each server: a sound launch and request, and the lines that it logs."""

from typing import NamedTuple


class Server(NamedTuple):
    launch: str
    request: str
    answer: str  # What the reply to the sound request holds.
    ready: str  # A pattern for the log of a server that listens. Its group is the port.
    release: str  # A pattern whose group is the release.
    ports: tuple[int, ...]
    start_limit: float


SERVERS = {
    "triton": Server(
        launch='tritonserver --model-repository="$PWD/models"',
        request="curl -sS localhost:$PORT/v2/models/score/infer -d @request.json",
        answer='"outputs"',
        ready=r"Started HTTPService at \S+:(\d+)",
        release=r"server_version +\| (\d[\w.]*)",
        ports=(8000, 8001, 8002),
        start_limit=90,
    ),
    "vllm": Server(
        launch='vllm serve "$PWD/model"',
        request="curl -sS localhost:$PORT/v1/chat/completions --json @request.json",
        answer='"choices"',
        ready=r"(?s)Starting vLLM .{0,20}on https?://\S+:(\d+).*Application startup complete",
        release=r"version (\d+\.\d+\.\d+)",
        ports=(8000,),
        start_limit=600,
    ),
}
