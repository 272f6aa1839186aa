"""Whether someone whom the provider knows gets in: by a rule, by an admin, or not yet."""

import hashlib
import logging
import re

from django.conf import settings
from django.db import transaction

from troubleshoot.access import accounts
from troubleshoot.access.claims import Person
from troubleshoot.access.models import Admission, User, fold

logger = logging.getLogger(__name__)


def account_of(person: Person) -> User:
    """Find or make the account, and apply the rules unless an admin has decided."""
    with transaction.atomic():
        known = User.objects.select_for_update().filter(oidc_subject=person.subject).first()
        user = known or _new_account(person)
        user.email = person.confirmed_email
        if user.is_waiting or (user.is_active and user.admission == Admission.RULE):
            admitted = _meets_a_rule(person)
            user.admission = Admission.RULE if admitted else Admission.WAITING
            accounts.set_active(user, admitted)
        user.save()
    if user.is_waiting:
        logger.warning("%s waits for approval at /users: %s.", user, _why_not(person))
    return user


def _meets_a_rule(person: Person) -> bool:
    in_a_group = not set(person.groups).isdisjoint(settings.OIDC_GROUPS)
    return in_a_group or person.domain in settings.OIDC_EMAIL_DOMAINS


def _why_not(person: Person) -> str:
    reasons = []
    if settings.OIDC_EMAIL_DOMAINS:
        reasons.append(
            f"{person.domain!r} is not in FIRSTFAULT_OIDC_EMAIL_DOMAINS"
            if person.domain
            else "the provider confirmed no domain"
        )
    if settings.OIDC_GROUPS:
        reasons.append(
            "they have too many groups for the provider to list"
            if person.too_many_groups
            else f"the claim {settings.OIDC_GROUPS_CLAIM} lists {len(person.groups)} groups,"
            " none of them in FIRSTFAULT_OIDC_GROUPS"
        )
    return "; ".join(reasons) or "no domain or group rule is set"


def _new_account(person: Person) -> User:
    name = re.sub(r"[^\w.@+-]", "_", User.normalize_username(person.name))[:140]
    holder = User.objects.select_for_update().filter(folded_name=fold(name)).first()
    if holder and person.confirmed_email == person.name and _only_claimed_its_name(holder):
        # Or an admin who approves this address would let the other person in.
        holder.username = _with_suffix(holder.username, holder.oidc_subject)
        holder.folded_name = fold(holder.username)
        holder.save()
    elif holder:
        name = _with_suffix(name, person.subject)
    return User.objects.create_user(
        name,
        oidc_subject=person.subject,
        role=settings.OIDC_ROLE,
        admission=Admission.WAITING,
        is_active=False,
    )


def _only_claimed_its_name(user: User) -> bool:
    return user.is_waiting and not user.email and user.last_login is None


def _with_suffix(name: str, subject: str) -> str:
    return f"{name[:140]}-{hashlib.sha256(subject.encode()).hexdigest()[:8]}"
