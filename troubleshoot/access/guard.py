"""Refusing requests by where they come from, before anything else looks at them."""

import ipaddress
import os

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse

from troubleshoot.access import sockets
from troubleshoot.http.middleware import Handler
from troubleshoot.http.refusals import problem

SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
_PROXY_HEADERS = ("HTTP_FORWARDED", "HTTP_VIA", "HTTP_X_REAL_IP", "HTTP_X_FORWARDED_")
_PERSONAL = "Without FIRSTFAULT_URL there is no login, so Firstfault serves only its own machine."
TURN_LOGIN_ON = (
    "To turn login on, set FIRSTFAULT_URL to the address that you open, such as"
    " http://localhost:8000, and run `firstfault user add NAME --role admin`."
)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return host == "localhost"


def guard(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        if settings.PUBLIC_URL and request.path == "/healthz":
            request.META["HTTP_HOST"] = "localhost"  # A probe names the pod, not the site.
        return (
            _foreign_host(request)
            or _stranger(request)
            or _another_account(request)
            or _foreign_page(request)
            or get_response(request)
        )

    return middleware


def _foreign_host(request: HttpRequest) -> HttpResponse | None:
    """A page that rebinds its own name to this address still sends that name as the Host."""
    try:
        request.get_host()
    except DisallowedHost:
        if not settings.PUBLIC_URL:
            return problem(400, f"The Host header is not localhost. {_PERSONAL}")
        return problem(
            400, "The Host header is not that of FIRSTFAULT_URL or in FIRSTFAULT_ALLOWED_HOSTS."
        )
    return None


def _stranger(request: HttpRequest) -> HttpResponse | None:
    if settings.PUBLIC_URL:
        return None
    if any(name.startswith(_PROXY_HEADERS) for name in request.META):
        return problem(403, f"The request came through a proxy. {_PERSONAL}")
    if not is_loopback(request.META.get("REMOTE_ADDR", "")):
        return problem(403, f"The request came from another machine. {_PERSONAL}")
    return None


def _another_account(request: HttpRequest) -> HttpResponse | None:
    """Root is refused too: a port forwarder that runs as root would bring everyone in."""
    if settings.PUBLIC_URL or _is_signed(request):
        return None
    if not {"REMOTE_PORT", "SERVER_SOFTWARE"} & request.META.keys():
        return None  # No web server made this request. It is a call from within this process.
    connection = request.META.get("gunicorn.socket")
    uid = sockets.owner(connection) if connection else None
    if uid == os.geteuid():
        return None
    sender = "an account that cannot be identified" if uid is None else f"uid {uid}"
    return problem(
        403,
        f"The request came from {sender}. Without login, Firstfault answers only the account"
        f" that ran `firstfault serve`, uid {os.geteuid()}. {TURN_LOGIN_ON}",
    )


def _is_signed(request: HttpRequest) -> bool:
    """A chat platform's callback is checked by its view, against the platform's secret."""
    return request.path.startswith("/chat/")


def _foreign_page(request: HttpRequest) -> HttpResponse | None:
    """Browsers name the page behind a request."""
    if _is_signed(request):
        return None
    origin = request.headers.get("Origin")
    if origin is not None:
        foreign = origin not in (
            settings.PUBLIC_URL or None,
            f"{request.scheme}://{request.get_host()}",
        )
    else:
        site = request.headers.get("Sec-Fetch-Site")
        foreign = request.method not in SAFE_METHODS and site in ("cross-site", "same-site")
    return problem(403, "The request's Origin is another site.") if foreign else None
