"""An ensemble's steps and tensors, against the models that it joins."""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

from troubleshoot.engine.checks import runbooks
from troubleshoot.engine.checks.deployment import Deployment, Result
from troubleshoot.engine.checks.report import Problem
from troubleshoot.engine.checks.repository import Layout

if TYPE_CHECKING:
    from troubleshoot.engine.checks.triton_model import TritonModel


def check(deployment: Deployment) -> Iterator[Result]:
    layout = Layout(deployment.paths)
    for ensemble in deployment.models:
        if not ensemble.config or not ensemble.config.ensemble_scheduling.step:
            continue
        yield from _unconnected_tensors(ensemble)
        beside = [m for m in deployment.models if m.repository == ensemble.repository]
        for step in ensemble.config.ensemble_scheduling.step:
            model = next((each for each in beside if step.model_name in each.names), None)
            if model and model.config:
                yield from _step(ensemble, step, model.config)
            elif not model and step.model_name not in layout.subfolders[ensemble.repository]:
                yield from _missing_model(ensemble, step.model_name, beside, layout)


def _problem(ensemble: "TritonModel", signature: str, message: str, *near: str) -> Problem:
    return Problem(
        severity="error",
        file=ensemble.file,
        line=ensemble.line_of_names(*near),
        message=message,
        signature=signature,
    )


def _suggestion(name: str, names: set[str]) -> str:
    return "".join(
        f" Did you mean `{each}`?" for each in get_close_matches(name[:100], sorted(names)[:200], 1)
    )


def _missing_model(
    ensemble: "TritonModel", name: str, beside: list["TritonModel"], layout: Layout
) -> Iterator[Result]:
    if "${" in name:
        return
    complete = ensemble.repository in layout.complete and ensemble.folder != "."
    if not complete and len(beside) == 1:
        yield f"{ensemble.file}: give the whole repository to check the ensemble's steps as well."
        return
    place = "in the repository" if complete else "among the files given"
    others = {each for model in beside for each in model.names} - ensemble.names
    yield Problem(
        severity="error" if complete or ensemble.folder != "." else "warning",
        file=ensemble.file,
        line=ensemble.line_of_names(name),
        message=f"The ensemble's step `{name}` is not a model {place}.{_suggestion(name, others)}",
        signature=runbooks.MISSING_STEP,
        values={"step": name},
    )


def _unconnected_tensors(ensemble: "TritonModel") -> Iterator[Problem]:
    config = ensemble.config
    steps = config.ensemble_scheduling.step
    inputs = {tensor.name for tensor in config.input}
    written = inputs | {tensor for step in steps for tensor in step.output_map.values()}
    read = {tensor for step in steps for tensor in step.input_map.values()}
    for step in steps:
        for tensor in sorted(set(step.input_map.values()) - written):
            message = f"The step `{step.model_name}` reads `{tensor}`, which is no input of the "
            message += f"ensemble and no step's output.{_suggestion(tensor, written)}"
            yield _problem(ensemble, runbooks.ENSEMBLE_GRAPH, message, step.model_name, tensor)
    for tensor in sorted({tensor.name for tensor in config.output} - written):
        yield _problem(
            ensemble,
            runbooks.ENSEMBLE_GRAPH,
            f"No step writes the ensemble's output `{tensor}`.",
            tensor,
        )
    # A misspelt tensor leaves the right one unread as well, which is the same mistake.
    for tensor in sorted(inputs - read) if read <= written else ():
        yield _problem(
            ensemble,
            runbooks.ENSEMBLE_GRAPH,
            f"No step reads the ensemble's input `{tensor}`.",
            tensor,
        )


def _step(ensemble: "TritonModel", step: Any, config: Any) -> Iterator[Problem]:
    """A config that lists no tensors leaves Triton to complete them from the model."""
    name = step.model_name
    for side, mapped, tensors in (
        ("input", step.input_map, config.input),
        ("output", step.output_map, config.output),
    ):
        declared = {tensor.name for tensor in tensors}
        for tensor in sorted(set(mapped) - declared) if declared else ():
            message = f"The model `{name}` has no {side} `{tensor}`.{_suggestion(tensor, declared)}"
            yield _problem(ensemble, runbooks.STEP_TENSOR, message, name, tensor)
    if set(step.input_map) <= {tensor.name for tensor in config.input}:
        for tensor in config.input:
            if not tensor.optional and tensor.name not in step.input_map:
                message = f"The step `{name}` is not given its required input `{tensor.name}`."
                yield _problem(ensemble, runbooks.STEP_TENSOR, message, name)
    # A model that cannot batch has a max_batch_size of 0, and may be in any ensemble.
    if 0 < config.max_batch_size < ensemble.config.max_batch_size:
        message = f"The ensemble's max_batch_size, {ensemble.config.max_batch_size}, is above the "
        message += f"{config.max_batch_size} of its step `{name}`."
        yield _problem(ensemble, runbooks.STEP_BATCH_SIZE, message, name)
