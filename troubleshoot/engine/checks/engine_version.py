"""The release that built an engine, against the one that is to load it."""

from collections.abc import Iterator

from knowledgebase.versions import parse_version
from troubleshoot.engine.checks import runbooks
from troubleshoot.engine.checks.deployment import Deployment, Result
from troubleshoot.engine.checks.report import Problem

_LOADERS = ("launch_triton_server.py", "run.py", "tritonserver", "trtllm-serve")


def check(deployment: Deployment) -> Iterator[Result]:
    loaders = [step.invocation.context for step in deployment.steps if step.tool in _LOADERS]
    images = [found for context in loaders if (found := context.versions.get("tensorrt-llm"))]
    runtime = parse_version(images[-1] if images else deployment.versions.get("tensorrt-llm", ""))
    for config in deployment.configs:
        built = parse_version(config.text("engine_version") or "")
        # Patch releases matter too, where the runtime's is known.
        if (
            built
            and runtime
            and any(a != b for a, b in zip(built.release, runtime.release, strict=False))
        ):
            yield Problem(
                severity="error",
                file=config.file,
                line=config.line("engine_version"),
                message=f"The engine was built by TensorRT-LLM {built} and is to be loaded by "
                f"{runtime}. Build it again with {runtime}, or serve it with {built}.",
                signature=runbooks.ENGINE_VERSION,
                values={"engine_version": str(built)},
            )
