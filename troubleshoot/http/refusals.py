"""Refusals: an RFC 9457 problem document for a program, a page for a person."""

import errno
from http import HTTPStatus

from django.core.exceptions import RequestDataTooBig
from django.db import DataError, InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from troubleshoot.engine import InputError, LimitError
from troubleshoot.http.body import TOO_BIG_FOR_MEMORY
from troubleshoot.site.sqlite import space

PROBLEM_TYPE = "application/problem+json"


def problem(status: int, detail: str, **extra: object) -> HttpResponse:
    document = {
        "type": "about:blank",
        "title": HTTPStatus(status).phrase,
        "status": status,
        "detail": detail,
    }
    response = JsonResponse(document | extra, status=status, content_type=PROBLEM_TYPE)
    if status == 503:
        response["Retry-After"] = "5"
    return response


def is_for_programs(request: HttpRequest) -> bool:
    return request.path.startswith(("/api/", "/chat/", "/metrics", "/healthz"))


def refusal(request: HttpRequest, status: int, detail: str) -> HttpResponse:
    """Refuse a request. The page needs no session and no database, which may be what failed."""
    if is_for_programs(request) or "text/html" not in request.headers.get("Accept", ""):
        return problem(status, detail)
    context = {"title": HTTPStatus(status).phrase, "detail": detail}
    return HttpResponse(render_to_string("access/refusal.html", context), status=status)


def explain(error: BaseException) -> tuple[int, str] | None:
    """Return the status and the words for a failure that is not a fault in Firstfault."""
    if isinstance(error, InputError):
        return getattr(error, "status", 413 if isinstance(error, LimitError) else 400), str(error)
    if isinstance(error, RequestDataTooBig):
        return 413, TOO_BIG_FOR_MEMORY
    if isinstance(error, UnicodeEncodeError) or (
        isinstance(error, DataError) and "NUL" in str(error)
    ):
        return 400, "The text holds a NUL or a lone surrogate, which cannot be stored."
    if _is_disk_full(error):
        return 507, "The server's disk is full, so nothing was saved. Free some space and retry."
    if isinstance(error, OperationalError | InterfaceError):
        return 503, "The database is not answering. Try again shortly."
    return None


def _is_disk_full(error: BaseException) -> bool:
    cause = error.__cause__
    return (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(cause, "sqlstate", None) == "53100"
        or space.is_full(cause)
    )
