"""What every request and response passes through, apart from access control."""

import logging
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from troubleshoot.http.body import limit_public_body, stream_body
from troubleshoot.http.refusals import PROBLEM_TYPE, explain, is_for_programs, problem, refusal
from troubleshoot.site.logs import describe

logger = logging.getLogger(__name__)

Handler = Callable[[HttpRequest], HttpResponse]

POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none';"
    " form-action 'self'; frame-ancestors 'none'"
)

# What Django itself answers on the API's paths, before or around a view.
_DETAILS = {
    400: "The request is malformed.",
    404: "There is nothing at this address. /api/v1/openapi.json lists the routes.",
    405: "This address does not take that method.",
    500: "Firstfault has a fault. The server's log says where.",
}


def content_security_policy(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.setdefault("Content-Security-Policy", POLICY)
        return response

    return middleware


class RequestMiddleware:
    """Makes every body readable, and turns bad input or an outage into an answer that says so."""

    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            return refusal(request, 400, "The address holds a NUL character.")
        stream_body(request)
        response = self.get_response(request)
        if (
            response.status_code not in _DETAILS
            or response.get("Content-Type") == PROBLEM_TYPE
            or not is_for_programs(request)
        ):
            return response
        document = problem(response.status_code, _DETAILS[response.status_code])
        if "Allow" in response:
            document["Allow"] = response["Allow"]
        return document

    def process_view(
        self, request: HttpRequest, view: Callable[..., Any], *arguments: Any
    ) -> HttpResponse | None:
        """Read a form before the CSRF check does, since a failure there would become a 500."""
        public = getattr(view, "needs", "") == "nothing"
        if public:
            limit_public_body(request)
        if request.method != "POST" or getattr(view, "csrf_exempt", False):
            return None
        try:
            if public or not settings.PUBLIC_URL or request.user.is_authenticated:
                request.POST  # noqa: B018
        except Exception as error:
            if response := answer_failure(request, error):
                return response
            raise
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return answer_failure(request, error)


def answer_failure(request: HttpRequest, error: Exception) -> HttpResponse | None:
    explained = explain(error)
    if explained is None:
        return None
    if explained[0] >= 500:
        logger.error("A request was refused: %s", describe(error))
    return refusal(request, *explained)
