"""The layout of a Triton model repository."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from knowledgebase.snippets.flag_problems import ProblemSeverity
from troubleshoot.engine.checks import runbooks
from troubleshoot.engine.checks.deployment import Deployment, Result
from troubleshoot.engine.checks.report import Problem

if TYPE_CHECKING:
    from troubleshoot.engine.checks.triton_model import TritonModel


class Layout:
    """The folders that the given paths reveal."""

    def __init__(self, paths: list[str]) -> None:
        # Folders that were given whole, so that what they lack is really missing.
        self.complete = {posixpath.normpath(path) for path in paths if path.endswith("/")}
        self.subfolders: dict[str, set[str]] = defaultdict(set)
        for path in paths:
            folder = posixpath.normpath(posixpath.dirname(path))
            while name := posixpath.basename(folder).strip("."):
                folder = posixpath.dirname(folder) or "."
                self.subfolders[folder].add(name)

    def versions(self, model: "TritonModel") -> set[int]:
        """Return a model's version numbers. Triton ignores a folder with a leading zero."""
        names = self.subfolders[model.folder]
        return {int(n) for n in names if n.isdecimal() and len(n) < 19 and n == str(int(n))}


def check(deployment: Deployment) -> Iterator[Result]:
    layout = Layout(deployment.paths)
    # A plain list of files cannot show an empty folder.
    lists_versions = any(layout.versions(model) for model in deployment.models)
    for model in deployment.models:
        if model.folder in layout.complete:
            yield from _missing_versions(model, layout.versions(model), "error")
            yield from _misnamed(model)
        elif lists_versions:
            yield from _missing_versions(model, layout.versions(model), "warning")


def _missing_versions(
    model: "TritonModel", found: set[int], severity: ProblemSeverity
) -> Iterator[Problem]:
    wanted = set(model.config.version_policy.specific.versions) if model.config else set()
    if found and wanted <= found:
        return
    absent = min(wanted - found, default=1)
    yield Problem(
        severity=severity,
        file=model.file,
        line=model.line_of("version_policy"),
        message=f"The version folder {posixpath.join(model.folder, str(absent))} is missing. "
        "Triton needs one for every model, even an empty one for an ensemble.",
        signature=runbooks.NO_VERSION_FOLDER,
        values={"model_name": posixpath.basename(model.folder)},
    )


def _misnamed(model: "TritonModel") -> Iterator[Problem]:
    folder, name = posixpath.basename(model.folder), model.config.name if model.config else ""
    if name and folder.strip(".") and name != folder and "${" not in name:
        yield Problem(
            severity="error",
            file=model.file,
            line=model.line_of(r"\bname\s*:"),
            message=f"The model is named `{name}` but its folder is `{folder}`. They must agree.",
            signature=runbooks.FOLDER_NAME,
            values={"model_name": name},
        )
