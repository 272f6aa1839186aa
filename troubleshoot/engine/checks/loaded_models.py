"""Which of the given Hugging Face configs is the model that a command loads."""

import posixpath

from troubleshoot.engine.checks.deployment import Deployment, Step
from troubleshoot.engine.checks.model_config import ModelConfig

_MODEL_FLAGS = (
    "--model_dir",
    "--model-dir",
    "--model",
    "--model-path",
    "--model-id",
    "--meta_ckpt_dir",
)
_LOADERS = (
    "build.py",
    "convert_checkpoint.py",
    "quantize.py",
    "sglang.launch_server",
    "text-generation-launcher",
    "trtllm-serve",
    "vllm",
    "vllm.entrypoints.openai.api_server",
)


def loaded_models(deployment: Deployment) -> list[tuple[Step, ModelConfig]]:
    """Pair commands and configs by folder name. A sole config goes with a sole model."""
    configs = [config for config in deployment.configs if config.kind == "model"]
    steps = [(step, _model_name(step)) for step in deployment.steps if step.tool in _LOADERS]
    if len(configs) == 1 and len({name for _, name in steps}) == 1:
        return [(step, configs[0]) for step, _ in steps]
    by_folder = {posixpath.basename(config.folder): config for config in configs if config.folder}
    return [(step, by_folder[name]) for step, name in steps if name in by_folder]


def _model_name(step: Step) -> str:
    positional = next((word.text for word in step.arguments.positionals), "")
    return posixpath.basename((step.text(*_MODEL_FLAGS) or positional).rstrip("/"))
