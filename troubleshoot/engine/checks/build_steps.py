"""Following a TensorRT-LLM checkpoint and engine along convert, build and launch."""

import posixpath
from dataclasses import dataclass, field, replace

from knowledgebase.snippets.flag_problems import splits_phi
from troubleshoot.engine.checks.deployment import Deployment, Step
from troubleshoot.engine.checks.model_config import ModelConfig

TP_FLAGS = ("--tp_size", "--tp-size")
PP_FLAGS = ("--pp_size", "--pp-size")


@dataclass(frozen=True)
class Artifact:
    """A checkpoint or an engine. A number is None where it depends on the run."""

    origin: str
    # As the script wrote it, and from the script's first folder. Empty when not given.
    paths: frozenset[str]
    tp: int | None
    pp: int | None
    max_batch_size: int | None = None
    # The ranks, where context or automatic parallelism makes them more than tp * pp.
    world: int | None = None
    # The split that trtllm-build was asked for, and ignored.
    asked: tuple[int, int] | None = None

    @property
    def ranks(self) -> int | None:
        return self.world or (self.tp * self.pp if self.tp and self.pp else None)


@dataclass
class Builds:
    """`built` pairs each trtllm-build with its engine, `before` each step with earlier engines."""

    engines: list[Artifact] = field(default_factory=list)
    built: list[tuple[Step, Artifact]] = field(default_factory=list)
    before: list[tuple[Step, list[Artifact]]] = field(default_factory=list)


def follow_builds(deployment: Deployment) -> Builds:
    given = deployment.configs
    checkpoints = [_from_config(config) for config in given if config.kind == "checkpoint"]
    builds = Builds([_from_config(config) for config in given if config.kind == "engine"])
    for step in deployment.steps:
        builds.before.append((step, list(builds.engines)))
        if step.tool in ("convert_checkpoint.py", "quantize.py"):
            checkpoints.append(_written_by(step, "the checkpoint converted"))
        elif step.tool == "build.py":
            builds.engines.append(_old_engine(step))
        elif step.tool == "trtllm-build":
            engine = _engine(step, checkpoints)
            builds.engines.append(engine)
            builds.built.append((step, engine))
    return builds


def paths_of(step: Step, path: str | None) -> frozenset[str]:
    if not path:
        return frozenset()
    spellings = (path, posixpath.join(step.invocation.context.folder, path))
    return frozenset(map(posixpath.normpath, spellings))


def artifact_at(paths: frozenset[str], artifacts: list[Artifact]) -> Artifact | None:
    """Return the latest artifact at a path. One whose path is unknown matches any."""
    named = [each for each in artifacts if each.paths & paths]
    ends = [
        each
        for each in artifacts
        if any(
            f"/{a}".endswith(f"/{b}") or f"/{b}".endswith(f"/{a}")
            for a in paths
            for b in each.paths
        )
    ]
    unnamed = [each for each in artifacts if not each.paths or not paths]
    return next(reversed(named or ends or unnamed), None)


def template_values(step: Step) -> dict[str, str]:
    """Return what a fill_template.py step writes into the TensorRT-LLM model's config."""
    words = step.arguments.positionals
    if step.tool != "fill_template.py" or len(words) != 2 or "tensorrt_llm/" not in words[0].text:
        return {}
    pairs = (pair.partition(":") for pair in words[1].text.split(","))
    return {key: value for key, _, value in pairs}


def _from_config(config: ModelConfig) -> Artifact:
    return Artifact(
        origin=config.file,
        paths=frozenset([posixpath.normpath(config.folder)] if config.folder else []),
        tp=config.count("tp"),
        pp=config.count("pp") or 1,
        max_batch_size=config.count("max_batch_size"),
        world=config.count("ranks"),
    )


def _written_by(step: Step, what: str) -> Artifact:
    other_splits = step.arguments.use("--cp_size", "--world-size", "--auto_parallel")
    return Artifact(
        origin=f"{what} at {step.file}:{step.line}",
        paths=paths_of(step, step.text("--output_dir", "--output-dir", "--output-model-dir", "-o")),
        tp=None if other_splits else step.count(*TP_FLAGS, default=1),
        pp=step.count(*PP_FLAGS, default=1),
    )


def _old_engine(step: Step) -> Artifact:
    """Before checkpoints, each model's build.py split the weights itself."""
    engine = _written_by(step, "the engine built")
    world = step.count("--world_size")
    tp = (
        engine.tp
        if step.arguments.use(*TP_FLAGS, *PP_FLAGS)
        else step.count("--world_size", default=1)
    )
    return replace(engine, tp=tp, world=world, max_batch_size=step.count("--max_batch_size"))


def _engine(step: Step, checkpoints: list[Artifact]) -> Artifact:
    own = _written_by(step, "the engine built")
    own = replace(own, max_batch_size=step.count("--max_batch_size"))
    source = step.text("--checkpoint_dir")
    checkpoint = artifact_at(paths_of(step, source), checkpoints)
    elsewhere = step.arguments.use("--auto_parallel", "--model_config", "--cp_size")
    is_phi = any(splits_phi(step.invocation, u.spelling, step.version) for u in step.arguments.uses)
    if not checkpoint or elsewhere or step.arguments.open or is_phi:
        return replace(own, tp=None, pp=None)
    tp = step.count(*TP_FLAGS, default=checkpoint.tp)
    pp = step.count(*PP_FLAGS, default=checkpoint.pp)
    differs = checkpoint.ranks and (tp, pp) != (checkpoint.tp, checkpoint.pp)
    asked = (tp, pp) if tp and pp and differs else None
    return replace(checkpoint, paths=own.paths, max_batch_size=own.max_batch_size, asked=asked)
