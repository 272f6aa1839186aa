"""What is copied from a diagnosis to its analysis's row, for lists and charts."""

from collections.abc import Mapping, Sequence

from knowledgebase.schema import Entry
from troubleshoot.engine.model.diagnosis import Diagnosis
from troubleshoot.http.text import storable
from troubleshoot.models import Analysis, width

EMPTY = dict.fromkeys(
    ("verdict", "summary", "title", "message", "signature", "fingerprint", "stack", "model"), ""
)
# An engine comes before the server that hosts it, and both before the platform.
_INNERMOST_FIRST = ("tgi", "sglang", "vllm", "tensorrt-llm", "triton", "platform")


def _main_stack(diagnosis: Diagnosis, of_cause: Sequence[str]) -> str:
    seen = {fact.value for fact in diagnosis.facts if fact.name == "stack"}
    candidates = seen & set(of_cause) or seen or (of_cause if len(of_cause) == 1 else ())
    return next((stack for stack in _INNERMOST_FIRST if stack in candidates), "")


def of(diagnosis: Diagnosis, entries: Mapping[str, Entry]) -> dict[str, object]:
    families = (fact.value for fact in diagnosis.facts if fact.name == "model_family")
    values = {
        "verdict": diagnosis.verdict,
        "summary": diagnosis.summary,
        "model": next(families, ""),
    }
    if diagnosis.findings and diagnosis.verdict != "no_failure":
        best = diagnosis.findings[0]
        values |= {
            "title": best.title,
            "message": best.evidence.message,
            "fingerprint": best.fingerprint,
            "signature": (best.signature or "") if best.role == "root_cause" else "",
        }
    cause = entries.get(values.get("signature", ""))
    values["stack"] = _main_stack(diagnosis, cause.stacks if cause else ())
    return {name: storable(values.get(name, ""))[: width(Analysis, name)] for name in EMPTY}
