"""Adding and changing users, for the page and the command alike."""

import secrets

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.utils import timezone

from troubleshoot.access.models import Admission, Role, Token, User


class AccountError(ValueError):
    """A change that is refused. The message is for the admin."""


def add(name: str, role: str, password: str) -> User:
    user = User(username=name.strip(), role=role)
    _hash_password(user, password)
    try:
        with transaction.atomic():
            _save(user)
    except IntegrityError:
        raise AccountError(
            f"The name {user} already exists, in the same or another case. Choose another."
        ) from None
    return user


def change(
    user: User, *, role: str | None = None, active: bool | None = None, password: str | None = None
) -> None:
    """Giving a role to someone who waits approves them. Disabling them refuses them."""
    with transaction.atomic():
        locked = User.objects.select_for_update()
        admins = list(locked.filter(role=Role.ADMIN, is_active=True))
        user.refresh_from_db(from_queryset=locked)
        if user.is_waiting and (role is not None or active is not None):
            user.admission = Admission.ADMIN
            active = active is not False
        user.role = user.role if role is None else role
        if active is not None:
            set_active(user, active)
        if admins == [user] and not (user.is_active and user.role == Role.ADMIN):
            raise AccountError(f"{user} is the only admin. Make another admin first.")
        if password is not None:
            if user.oidc_subject:
                raise AccountError(f"{user} signs in through the identity provider.")
            _hash_password(user, password)
        _save(user)


def set_active(user: User, active: bool) -> None:
    """Switch a user on or off. The caller saves the user, in the same transaction.

    Both end every session and token, so that one made during the switch-off cannot come back.
    """
    if user.is_active != active:
        user.is_active = active
        user.session_salt = secrets.token_hex(16)
        Token.objects.filter(user=user, revoked=None).update(revoked=timezone.now())


def _hash_password(user: User, password: str) -> None:
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise AccountError(" ".join(error.messages)) from None
    user.set_password(password)


def _save(user: User) -> None:
    try:
        user.full_clean(exclude=["email"])
    except ValidationError as error:
        reasons = (f"{field}: {' '.join(words)}" for field, words in error.message_dict.items())
        raise AccountError(" ".join(reasons)) from None
    user.save()
