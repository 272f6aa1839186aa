"""A diagnosis as Markdown for an upstream issue, and a link that searches upstream for it."""

import re
from collections.abc import Sequence
from urllib.parse import urlencode

from knowledgebase.snippets.fences import fenced
from troubleshoot.engine.model.diagnosis import Diagnosis, Finding

_REPOSITORIES = {
    "tensorrt-llm": ("NVIDIA/TensorRT-LLM", "triton-inference-server/tensorrtllm_backend"),
    "triton": ("triton-inference-server/server", "triton-inference-server/tensorrtllm_backend"),
    "vllm": ("vllm-project/vllm",),
    "tgi": ("huggingface/text-generation-inference",),
    "sglang": ("sgl-project/sglang",),
}


def bug_report(diagnosis: Diagnosis, excerpt: Sequence[str]) -> str:
    """Log text stays inside fences, where it cannot mention people or embed images."""
    blocks = []
    if diagnosis.findings:
        first = diagnosis.findings[0]
        blocks += ["### Error", fenced(first.evidence.message, "text")]
    blocks += ["### Diagnosis", fenced(diagnosis.summary, "text")]
    if diagnosis.facts:
        facts = "\n".join(f"{fact.name}: {fact.value}" for fact in diagnosis.facts)
        blocks += ["### Environment", fenced(facts, "text")]
    fallout = [_counted(each) for each in diagnosis.findings[1:] if each.role == "consequence"]
    if fallout:
        blocks += ["### Errors that followed", fenced("\n".join(fallout), "text")]
    if excerpt:
        blocks += ["### Log around the error", fenced("\n".join(excerpt), "text")]
    return "\n\n".join(blocks) + "\n"


def upstream_search(message: str, stack: str) -> str:
    """Only plain words go into the address: paths, hosts and numbers are private or noise."""
    tokens = (token.strip("'\"`()[]{},.:;!") for token in message.split())
    words = [word for word in tokens if re.fullmatch(r"[A-Za-z][A-Za-z_]{1,39}", word)]
    words = [word for word in words if word not in ("AND", "OR", "NOT", "REDACTED")]
    scope = [f"repo:{name}" for name in _REPOSITORIES.get(stack, ())]
    query = urlencode({"type": "issues", "q": " ".join((*words[:10], *scope))})
    return f"https://github.com/search?{query}"


def _counted(finding: Finding) -> str:
    return finding.evidence.message[:300] + (f" (x{finding.count})" if finding.count > 1 else "")
