"""What a provider's claims establish about a person. Each provider confirms an address its way."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from django.conf import settings

from troubleshoot.access.provider import Document
from troubleshoot.http.text import storable

GOOGLE = "https://accounts.google.com"
_MICROSOFT_PERSONAL_TENANT = "9188040d-6c67-4c5b-b112-36a304b66dad"
_TRUE = (True, "true", "1")


@dataclass(frozen=True)
class Person:
    subject: str
    name: str
    confirmed_email: str
    domain: str
    groups: tuple[str, ...]
    too_many_groups: bool


def read(issuer: str, token: Document, userinfo: Document) -> Person:
    """Read a verified ID token, and the same subject's details from the userinfo endpoint."""
    details = token | userinfo
    email = _confirmed_email(issuer, token, userinfo)
    domain = token.get("hd", "") if issuer == GOOGLE else email.rpartition("@")[2]
    claim = settings.OIDC_GROUPS_CLAIM
    groups = details.get(claim) or []
    return Person(
        subject=storable(f"{issuer} {token['sub']}"),
        name=str(details.get("email") or details.get("preferred_username") or token["sub"]),
        confirmed_email=email,
        domain=str(domain).lower() if email else "",
        groups=tuple(map(str, groups if isinstance(groups, list) else [groups])),
        too_many_groups=claim in token.get("_claim_names", ()) or "hasgroups" in token,
    )


def _confirmed_email(issuer: str, token: Document, userinfo: Document) -> str:
    # An address counts only beside the claim that confirms it. Okta's are in userinfo alone.
    source = userinfo if "email_verified" in userinfo else token
    email = storable(str(source.get("email") or ""))
    if "xms_edov" in source:  # Entra's optional claim that the domain's owner is verified.
        confirmed = source["xms_edov"] in _TRUE
    elif "email_verified" in source:
        confirmed = source["email_verified"] in _TRUE
    else:
        confirmed = _is_entra_member(issuer, token)
    if issuer == GOOGLE:
        # A personal account stays verified after its owner has lost the company's address.
        confirmed &= "hd" in token or email.endswith("@gmail.com")
    return email if confirmed and "@" in email and len(email) <= 254 else ""


def _is_entra_member(issuer: str, token: Document) -> bool:
    """A member's address is set in our own tenant. A guest's is not, and `idp` marks a guest."""
    tenant = token.get("tid")
    return (
        bool(tenant)
        and tenant != _MICROSOFT_PERSONAL_TENANT
        and all(
            tenant in urlsplit(url).path.split("/") for url in (issuer, token.get("idp", issuer))
        )
        and token.get("acct", 0) in (0, "0")
    )
