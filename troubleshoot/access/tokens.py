"""Bearer tokens: shown once, kept as digests, scoped, expiring and revocable."""

import hashlib
import secrets
from collections.abc import Collection
from contextlib import suppress
from datetime import timedelta

from django.db import DatabaseError, IntegrityError, transaction
from django.utils import timezone

from troubleshoot.access import ROLE_SCOPES, TOKEN_SCOPES
from troubleshoot.access.callers import Caller
from troubleshoot.access.models import Token, User
from troubleshoot.http.text import storable

PREFIX = "fft_"
DEFAULT_DAYS = 90
MAX_DAYS = 3650


class TokenError(ValueError):
    """A token that cannot be made or used. The message is for its holder."""


class RepeatError(TokenError):
    """A form that has already made its token."""


def _digest(secret: str) -> str:
    # 192 random bits cannot be guessed, so a fast unsalted hash is enough.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def grantable(user: User | None) -> list[str]:
    return [scope for scope in TOKEN_SCOPES if user is None or scope in ROLE_SCOPES[user.role]]


def create(
    name: str, scopes: Collection[str], days: int, user: User | None, form_id: str | None = None
) -> tuple[Token, str]:
    """Make a token, and return it with the only copy of its secret.

    A form with one id and the same values makes one token, however often it is sent.
    """
    name = storable(name).strip()
    if user and not user.is_active:
        raise TokenError(f"{user} is {user.state}, and so cannot have a token.")
    if not 0 < len(name) <= 100:
        raise TokenError("A token needs a name of at most 100 characters.")
    if not scopes or not set(scopes) <= set(grantable(user)):
        raise TokenError(f"Choose scopes from {', '.join(grantable(user))}.")
    if not 1 <= days <= MAX_DAYS:
        raise TokenError(f"A token lasts from 1 to {MAX_DAYS} days.")
    secret = PREFIX + secrets.token_hex(24)
    submission = repr((form_id, user and user.pk, name, sorted(scopes), days))
    try:
        with transaction.atomic():
            token = Token.objects.create(
                name=name,
                user=user,
                digest=_digest(secret),
                hint=secret[:8],
                scopes=[scope for scope in TOKEN_SCOPES if scope in scopes],
                expires=timezone.now() + timedelta(days=days),
                submission="" if form_id is None else _digest(submission),
            )
    except IntegrityError:
        raise RepeatError(
            f"The token {name} was already created, and cannot be shown again."
            " If you did not copy it, revoke it and create another."
        ) from None
    return token, secret


def revoke(token: Token) -> None:
    Token.objects.filter(pk=token.pk, revoked=None).update(revoked=timezone.now())


def authenticate(secret: str) -> Caller:
    """A token never does more than its owner may do today."""
    token = Token.objects.select_related("user").filter(digest=_digest(secret)).first()
    if token is None:
        raise TokenError("This token is not known.")
    if token.user and not token.user.is_active:
        raise TokenError("This token's owner has been disabled.")
    if token.state != "active":
        raise TokenError(f"This token is {token.state}.")
    now = timezone.now()
    if token.last_used is None or now - token.last_used > timedelta(minutes=1):
        with suppress(DatabaseError):
            Token.objects.filter(pk=token.pk).update(last_used=now)
    scopes = tuple(scope for scope in token.scopes if scope in grantable(token.user))
    return Caller(token.user.username if token.user else token.name, scopes, token.user, token)
