"""Requests to the OpenID Connect provider: what it offers, and tokens in return for a code."""

import base64
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import quote_plus

import requests
from django.conf import settings

Document = dict[str, Any]


class ProviderError(Exception):
    """Why a sign-in failed. The message is for the server's log, and holds no secret."""


def configuration() -> Document:
    return _discover(settings.OIDC_ISSUER)


@lru_cache(maxsize=1)
def _discover(issuer: str) -> Document:
    address = f"{issuer.rstrip('/')}/.well-known/openid-configuration"
    offered = _document(requests.get(address, timeout=settings.OIDC_TIMEOUT))
    named = str(offered.get("issuer"))
    if "{tenantid}" in named:  # As Entra's `common` and `organizations` answer.
        raise ProviderError(
            "FIRSTFAULT_OIDC_ISSUER stands for every Microsoft tenant."
            f" Set it to {named}, with your own tenant's id in place of {{tenantid}}"
        )
    if named.rstrip("/") != issuer.rstrip("/"):
        raise ProviderError(f"the provider's issuer is {named}, not FIRSTFAULT_OIDC_ISSUER")
    return offered


def redeem(grant: Mapping[str, str]) -> Document:
    """Send the token request, with the client's credentials in the header or the form, not both."""
    form = dict(grant)
    client, secret = form["client_id"], form["client_secret"]
    # RFC 6749 2.3.1: each half is form-encoded before the two are joined.
    basic = base64.b64encode(f"{quote_plus(client)}:{quote_plus(secret)}".encode()).decode()
    methods = configuration().get("token_endpoint_auth_methods_supported", ["client_secret_basic"])
    headers = {"Accept": "application/json"}
    if "client_secret_basic" in methods:
        headers["Authorization"] = f"Basic {basic}"
        del form["client_id"], form["client_secret"]
    elif "client_secret_post" not in methods:
        raise ProviderError(f"the provider takes no client secret, only {methods}")
    response = requests.post(
        configuration()["token_endpoint"],
        form,
        headers=headers,
        auth=lambda request: request,  # Or requests would add credentials from ~/.netrc.
        allow_redirects=False,
        timeout=settings.OIDC_TIMEOUT,
    )
    sent = (basic, quote_plus(secret), secret, form["code"], form["code_verifier"])
    return _document(response, secrets=sent)


def _document(response: requests.Response, secrets: Iterable[str] = ()) -> Document:
    try:
        document = response.json()
    except ValueError:
        document = None
    if not isinstance(document, dict):
        reason = "not a JSON object"
    elif response.status_code != 200 or "error" in document:
        reason = error_in(document, secrets)
    else:
        return document
    raise ProviderError(f"{response.url} answered {response.status_code}: {reason}")


def error_in(answer: Mapping[str, Any], secrets: Iterable[str] = ()) -> str:
    """Word an OAuth error, or one of Okta's own. Either may quote what it was sent."""
    fields = ("error", "error_description", "errorCode", "errorSummary")
    words = ": ".join(str(answer[field]) for field in fields if field in answer)
    for secret in secrets:
        words = words.replace(secret, "[secret]")
    return words or "no reason given"
