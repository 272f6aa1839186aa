"""The one place where a request is tied to a caller and checked against its view's scope."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode, urlsplit

from django.conf import settings
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect

from troubleshoot.access import ROLE_SCOPES, throttle, tokens
from troubleshoot.access.callers import LOCAL, NOBODY, Caller
from troubleshoot.access.guard import SAFE_METHODS
from troubleshoot.access.models import User
from troubleshoot.http.middleware import Handler, answer_failure
from troubleshoot.http.refusals import is_for_programs, problem, refusal
from troubleshoot.site.sqlite import disk


class AccessMiddleware:
    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if not settings.PUBLIC_URL:
            vars(request)["caller"] = LOCAL
        return self.get_response(request)

    def process_view(
        self, request: HttpRequest, view: Callable[..., Any], *arguments: Any
    ) -> HttpResponse | None:
        needs = getattr(view, "needs", "read" if request.method in SAFE_METHODS else "write")
        if needs == "nothing":
            return None
        try:
            caller = _identify(request)
        except tokens.TokenError as error:
            return _unauthorised(str(error))
        except DatabaseError as error:
            return answer_failure(request, error) or refusal(request, 503, "The database failed.")
        vars(request)["caller"] = caller
        if caller is NOBODY:
            return _ask_to_sign_in(request)
        if request.path.startswith("/api/"):
            if limited := _over_rate_limit(caller):
                return limited
            # An API address has one view for all its methods, and each of those names a scope.
            if view.__module__ == "ninja.operation":
                return None
        return None if needs in caller.scopes else refusal(request, 403, lacking(caller, needs))


def lacking(caller: Caller, scope: str) -> str:
    if caller.token:
        return f"This needs the {scope} scope, which this token, or its owner's role, lacks."
    role = next(role for role, scopes in ROLE_SCOPES.items() if scope in scopes)
    return f"This needs the {role} role. Ask an admin for it."


def _identify(request: HttpRequest) -> Caller:
    if not settings.PUBLIC_URL:
        return LOCAL
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    # Tokens do not open pages, or one could be used to mint a longer-lived one.
    if scheme.lower() == "bearer" and is_for_programs(request):
        return tokens.authenticate(secret.strip())
    user = request.user
    if isinstance(user, User):
        return Caller(user.username, ROLE_SCOPES[user.role], user)
    return NOBODY


def _unauthorised(detail: str) -> HttpResponse:
    response = problem(401, detail)
    response["WWW-Authenticate"] = 'Bearer realm="Firstfault"'
    return response


def _ask_to_sign_in(request: HttpRequest) -> HttpResponse:
    if is_for_programs(request) and "text/html" not in request.headers.get("Accept", ""):
        return _unauthorised("Send a token in the header `Authorization: Bearer TOKEN`.")
    if request.headers.get("HX-Request"):
        page = urlsplit(request.headers.get("HX-Current-URL", "/")).path
        return HttpResponseClientRedirect(
            f"{reverse('login')}?{urlencode({'next': page})}", status=401
        )
    page = request.get_full_path() if request.method in SAFE_METHODS else "/"
    return HttpResponseRedirect(f"{reverse('login')}?{urlencode({'next': page})}")


def _over_rate_limit(caller: Caller) -> HttpResponse | None:
    if not settings.RATE_LIMIT:
        return None
    try:
        with disk.unsynced():
            wait = throttle.hit(f"api {caller.identity}", settings.RATE_LIMIT, 60)
    except DatabaseError:
        return None  # On a full disk, reading and deleting must still work.
    if not wait:
        return None
    response = problem(
        429, f"More than {settings.RATE_LIMIT} requests in a minute (FIRSTFAULT_RATE_LIMIT)."
    )
    response["Retry-After"] = str(wait)
    return response
