"""/runbooks: searching and reading what is in force."""

from typing import Annotated, Any, Literal

from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from ninja import Query, Router
from ninja.errors import HttpError
from pydantic import Field

from knowledgebase.active import library
from knowledgebase.library import Filters
from knowledgebase.proof import proof_of
from knowledgebase.runbook import Command, Model, Proof
from knowledgebase.schema import Entry
from knowledgebase.snippets import fill_runbook
from knowledgebase.vocabulary import Basis, Role, Stack, Stage, family_of, version_fact
from troubleshoot.api.common import Page, Paging, answer, needs, page_of
from troubleshoot.api.messages import Format, SlackMessage, as_message, or_markdown
from troubleshoot.http.links import absolute
from troubleshoot.incidents.analyses import require_version
from troubleshoot.messages.compose import of_runbook, of_search
from troubleshoot.models import Feedback

router = Router(tags=["runbooks"])


class RunbookSummary(Model):
    slug: str
    title: str
    url: str
    stacks: list[Stack]
    stage: Stage
    models: list[str] = Field(description="Model families. None means any.")
    gpus: list[str]
    versions: dict[str, str]
    role: Role
    symptoms: list[str]
    proof: Proof | None = Field(default=None, exclude_if=lambda proof: proof is None)


class RunbookDocument(RunbookSummary):
    markdown: str
    commands: list[Command]
    basis: Basis
    sources: list[str]
    related: list[str]
    worked: int
    did_not_work: int


class RunbookPage(Page[RunbookSummary]):
    pass


class RunbookFilters(Paging):
    q: Annotated[str, Field(description="Words, or an error message. The best match is first.")] = (
        ""
    )
    stack: Stack | Literal[""] = ""
    model: Annotated[str, Field(description="A family, or a model's id.")] = ""
    stage: Stage | Literal[""] = ""
    gpu: str = ""
    version: Annotated[str, Field(max_length=100, description="A release of `stack`.")] = ""
    proved: Annotated[
        Literal["true", "false", ""], Field(description="Whether the fix was run on a real server.")
    ] = ""


def _summary(request: HttpRequest, entry: Entry) -> dict[str, Any]:
    url = absolute(request, reverse("runbook", args=[entry.slug]))
    return vars(entry) | {"url": url, "proof": proof_of(entry)}


@router.get(
    "", response=RunbookPage | SlackMessage, openapi_extra=or_markdown(200), **needs("read")
)
def list_runbooks(
    request: HttpRequest, filters: Query[RunbookFilters], format: Format = "json"
) -> HttpResponse:
    """With `model`, that family's own runbooks come first, then those for any model."""
    require_version("version", filters.version)
    shelf = library()
    model = filters.model.lower()
    if not any(model in entry.models for entry in shelf.entries):
        model = family_of(model) or model
    chosen = filters.model_dump(exclude={"limit", "offset"}) | {"model": model}
    page = page_of(request, filters, shelf.select(Filters(**chosen)))
    page["items"] = [_summary(request, entry) for entry in page["items"]]
    if format != "json":
        found = [(item["title"], item["url"]) for item in page["items"]]
        return as_message(of_search(found, absolute(request, reverse("runbooks"))), format)
    return answer(RunbookPage(**page))


@router.get(
    "/{slug}",
    response=RunbookDocument | SlackMessage,
    openapi_extra=or_markdown(200),
    **needs("read"),
)
def get_runbook(
    request: HttpRequest,
    slug: str,
    stack: Stack | Literal[""] = "",
    version: Annotated[str, Field(max_length=100)] = "",
    format: Format = "json",
) -> HttpResponse:
    """`version` keeps only the commands for that release of `stack`, or of the first stack."""
    require_version("version", version)
    shelf = library()
    entry = shelf.get(slug)
    if entry is None:
        raise HttpError(404, "There is no runbook with this slug. Search with /runbooks?q=WORDS.")
    facts = {version_fact(stack or entry.stacks[0]): version} if version else {}
    runbook = fill_runbook(entry, facts=facts)
    if format != "json":
        url = _summary(request, entry)["url"]
        return as_message(of_runbook(entry.title, runbook, url), format)
    feedback = Feedback.objects.filter(signature__in=[entry.slug, *entry.aliases])
    votes = dict(feedback.order_by().values_list("worked").annotate(Count("pk")))
    details = {
        "markdown": runbook.markdown,
        "commands": runbook.commands,
        "related": [other.slug for other in shelf.related(entry)],
        "worked": votes.get(True, 0),
        "did_not_work": votes.get(False, 0),
    }
    return answer(RunbookDocument.model_validate(_summary(request, entry) | details))
