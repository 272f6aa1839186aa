"""What the routes share: scopes, paging and JSON answers."""

from collections.abc import Sequence
from typing import Annotated, Any, Generic, TypeVar

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from ninja import Schema
from ninja.errors import HttpError
from ninja.security import HttpBearer
from pydantic import BaseModel, ConfigDict, Field

from knowledgebase.runbook import Model
from troubleshoot.access import Scope
from troubleshoot.access.callers import Caller, caller_of
from troubleshoot.access.middleware import lacking
from troubleshoot.http.links import absolute

Item = TypeVar("Item")

FILES_SCHEMA = {"type": "array", "items": {"type": "string", "format": "binary"}}


class Token(HttpBearer):
    """Requires a scope of the caller whom `AccessMiddleware` has already identified."""

    def __init__(self, scope: Scope) -> None:
        super().__init__()
        self.scope = scope

    def __call__(self, request: HttpRequest) -> Caller:
        return self.authenticate(request, "")

    def authenticate(self, request: HttpRequest, token: str) -> Caller:
        caller = caller_of(request)
        if self.scope not in caller.scopes:
            raise HttpError(403, lacking(caller, self.scope))
        return caller


def needs(scope: Scope) -> dict[str, Any]:
    """The options that every operation takes."""
    return {"auth": Token(scope), "by_alias": True}


class Request(Schema):
    """A JSON body. A misspelt field is refused, not ignored."""

    model_config = ConfigDict(extra="forbid")


class Paging(Schema):
    limit: Annotated[int, Field(ge=1, le=500)] = 50
    offset: Annotated[int, Field(ge=0, le=2**31)] = 0


class Page(Model, Generic[Item]):
    items: list[Item]
    count: int = Field(description="How many there are on all pages.")
    next: str | None = Field(description="The address of the next page.")


def page_of(
    request: HttpRequest, paging: Paging, rows: "Sequence[Any] | QuerySet[Any]"
) -> dict[str, Any]:
    count = rows.count() if isinstance(rows, QuerySet) else len(rows)
    end = paging.offset + paging.limit
    query = request.GET.copy()
    query["offset"] = str(end)
    following = absolute(request, f"{request.path}?{query.urlencode()}") if end < count else None
    return {"items": list(rows[paging.offset : end]), "count": count, "next": following}


def answer(document: BaseModel, status: int = 200) -> HttpResponse:
    return HttpResponse(document.model_dump_json(), status=status, content_type="application/json")
