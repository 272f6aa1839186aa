"""Signing in through OpenID Connect, on mozilla-django-oidc.

Added to the library: discovery, the checks of issuer and audience, and identity by subject. An
email address is never matched to an account, since some providers let a person choose theirs.
"""

import logging
from typing import Any
from urllib.parse import urlencode

import jwt
import requests
from django.conf import settings
from django.contrib import messages
from django.core.exceptions import SuspiciousOperation
from django.db import IntegrityError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from mozilla_django_oidc import auth, views

from troubleshoot.access import admission, claims, provider, public
from troubleshoot.access.models import Role, User
from troubleshoot.access.provider import Document, ProviderError

logger = logging.getLogger(__name__)

CLOCK_LEEWAY_SECONDS = 120
_WAITING = "waiting_user"
_ENDPOINTS = {
    "OIDC_OP_AUTHORIZATION_ENDPOINT": "authorization_endpoint",
    "OIDC_OP_TOKEN_ENDPOINT": "token_endpoint",
    "OIDC_OP_USER_ENDPOINT": "userinfo_endpoint",
    "OIDC_OP_JWKS_ENDPOINT": "jwks_uri",
}
_FAILURES = (
    ProviderError,
    SuspiciousOperation,
    requests.RequestException,
    jwt.PyJWTError,
    KeyError,  # A field that the provider left out.
    IntegrityError,  # Two first sign-ins at once, with one name.
)


def _setting(name: str, *default: Any) -> Any:
    offered = provider.configuration()
    if name in _ENDPOINTS:
        return offered[_ENDPOINTS[name]]
    if name == "OIDC_RP_SIGN_ALGO":
        algorithms = offered.get("id_token_signing_alg_values_supported", [])
        return next((each for each in ("RS256", "ES256") if each in algorithms), "RS256")
    if name == "OIDC_RP_SCOPES":
        # Okta lists groups only for this scope. A provider that lacks the scope refuses it.
        groups = settings.OIDC_GROUPS and "groups" in offered.get("scopes_supported", [])
        return "openid email groups" if groups else "openid email"
    return getattr(settings, name, *default)


class Backend(auth.OIDCAuthenticationBackend):  # type: ignore[misc]
    get_settings = staticmethod(_setting)
    get_token = staticmethod(provider.redeem)

    def __init__(self) -> None:
        """Django makes one for every request, so the provider is asked only in `authenticate`."""

    def authenticate(self, request: HttpRequest, **credentials: Any) -> Any:
        if not credentials.get("nonce"):
            return None
        super().__init__()
        return super().authenticate(request, **credentials)

    def get_user(self, user_id: int) -> User | None:
        return User.objects.filter(pk=user_id, is_active=True).first()

    def get_payload_data(self, token: str, key: jwt.PyJWK) -> Document:
        """Verify an ID token, or signed user details. The library allows no clock difference."""
        return jwt.decode(
            token,
            key,
            algorithms=[self.OIDC_RP_SIGN_ALGO],
            leeway=CLOCK_LEEWAY_SECONDS,
            options={"verify_aud": False},
        )

    def get_or_create_user(self, access_token: str, id_token: str, token: Document) -> User:
        issuer = provider.configuration()["issuer"]
        _check_id_token(token, issuer)
        userinfo = self.get_userinfo(access_token, id_token, token)
        if not isinstance(userinfo, dict) or userinfo.get("sub") != token["sub"]:
            raise ProviderError("the user's details are for another subject")
        return admission.account_of(claims.read(issuer, token, userinfo))


def _check_id_token(token: Document, issuer: str) -> None:
    if missing := [name for name in ("iss", "sub", "aud", "exp") if not token.get(name)]:
        raise ProviderError(f"the ID token lacks {', '.join(missing)}")
    # Google documents both spellings of its own name.
    if (claims.GOOGLE if token["iss"] == "accounts.google.com" else token["iss"]) != issuer:
        raise ProviderError(f"the ID token is from another issuer, {token['iss']}")
    audience = token["aud"] if isinstance(token["aud"], list) else [token["aud"]]
    if settings.OIDC_RP_CLIENT_ID not in audience:
        raise ProviderError("the ID token is for another client")


class _Start(views.OIDCAuthenticationRequestView):  # type: ignore[misc]
    get_settings = staticmethod(_setting)


class _Callback(views.OIDCAuthenticationCallbackView):  # type: ignore[misc]
    user: User | None = None

    def get(self, request: HttpRequest) -> Any:
        if request.GET.get("error"):
            raise ProviderError(f"the provider answered {provider.error_in(request.GET)}")
        return super().get(request)

    def login_failure(self) -> HttpResponse:
        if self.user is None:
            raise ProviderError("the browser came back with no code, or without its session cookie")
        if not self.user.is_waiting:
            raise ProviderError(f"{self.user} is disabled")
        self.request.session.cycle_key()
        self.request.session[_WAITING] = self.user.pk
        return redirect("waiting")


def _through_provider(request: HttpRequest, view: Any) -> HttpResponse:
    if not settings.OIDC_ISSUER:
        raise Http404
    try:
        response: HttpResponse = view.as_view()(request)
    except _FAILURES as error:
        # Quoted and cut short, since anyone can put text into the callback's address.
        logger.warning("Single sign-on failed: %s: %r", type(error).__name__, str(error)[:1000])
        messages.error(
            request, "Single sign-on failed. Try again, or ask an admin to read the log."
        )
        return redirect("login")
    return response


@public
def start(request: HttpRequest) -> HttpResponse:
    return _through_provider(request, _Start)


@public
def callback(request: HttpRequest) -> HttpResponse:
    return _through_provider(request, _Callback)


@public
@never_cache
def waiting(request: HttpRequest) -> HttpResponse:
    """Tell someone who waits what to do. Their session names them, but is not signed in."""
    person = User.objects.filter(pk=request.session.get(_WAITING, 0)).first()
    if person is None:
        return redirect("login")
    page = request.session.get("oidc_login_next") or "/"
    again = f"{reverse('oidc')}?{urlencode({'next': page})}"
    if not person.is_waiting:
        return redirect(again)
    context = {
        "person": person,
        "again": again,
        "users_page": settings.PUBLIC_URL + reverse("users"),
        "has_admin": User.objects.filter(role=Role.ADMIN, is_active=True).exists(),
    }
    return render(request, "access/waiting.html", context, status=403)
