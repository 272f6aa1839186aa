"""Users, tokens and what guards them. They belong to the `troubleshoot` app."""

import unicodedata
from typing import Any

from django.conf import settings
from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone


class Role(models.TextChoices):
    VIEWER = "viewer"
    EDITOR = "editor"
    ADMIN = "admin"


class Admission(models.TextChoices):
    """What decides whether a person gets in."""

    ADMIN = "admin", "An admin"
    RULE = "rule", "A domain or group rule, at each sign-in"
    WAITING = "waiting", "Nothing yet"


def fold(name: str) -> str:
    """Spell alike the names that differ only in case. The two databases disagree beyond ASCII."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold())


class User(AbstractUser):
    """Someone who waits is not active. `email` is set only if the provider confirmed it."""

    role = models.CharField(max_length=10, choices=Role, default=Role.VIEWER)
    oidc_subject = models.TextField(blank=True, help_text="The issuer and its id for this person.")
    admission = models.CharField(max_length=10, choices=Admission, default=Admission.ADMIN)
    folded_name = models.TextField(
        blank=True, help_text="Empty if an older account has the same name in another case."
    )
    session_salt = models.CharField(
        max_length=32, blank=True, help_text="Changing it ends this user's sessions."
    )

    class Meta:
        ordering = ["username"]
        constraints = [
            models.UniqueConstraint(
                fields=["oidc_subject"], condition=~models.Q(oidc_subject=""), name="one_subject"
            ),
            models.UniqueConstraint(
                fields=["folded_name"], condition=~models.Q(folded_name=""), name="one_folded_name"
            ),
        ]

    def save(self, *args: Any, **kwargs: Any) -> None:
        if self._state.adding:
            self.folded_name = fold(self.username)
            if self.is_superuser:  # As `manage createsuperuser` makes them.
                self.role = Role.ADMIN
        super().save(*args, **kwargs)

    def get_session_auth_hash(self) -> str:
        return super().get_session_auth_hash() + self.session_salt

    @property
    def is_waiting(self) -> bool:
        return self.admission == Admission.WAITING

    @property
    def state(self) -> str:
        if self.is_active:
            return "active"
        return "waiting" if self.is_waiting else "disabled"


class Token(models.Model):
    """A bearer token. Only its digest is kept. One with no user belongs to the installation."""

    name = models.CharField(max_length=100)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, blank=True)
    digest = models.CharField(max_length=64, unique=True)
    hint = models.CharField(max_length=16, help_text="How the token starts.")
    scopes = models.JSONField(default=list)
    created = models.DateTimeField(default=timezone.now)
    expires = models.DateTimeField()
    revoked = models.DateTimeField(null=True, blank=True)
    last_used = models.DateTimeField(null=True, blank=True)
    submission = models.CharField(
        max_length=64, blank=True, help_text="A digest of the form that asked for it, if one did."
    )

    class Meta:
        ordering = ["-created"]
        constraints = [
            models.UniqueConstraint(
                fields=["submission"], condition=~models.Q(submission=""), name="one_per_submission"
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def state(self) -> str:
        if self.revoked:
            return "revoked"
        return "expired" if self.expires <= timezone.now() else "active"


class Counter(models.Model):
    """Requests or sign-in attempts in one window, shared by every web process."""

    key = models.CharField(max_length=64, primary_key=True)
    hits = models.IntegerField()
    ends = models.BigIntegerField(help_text="When the window ends, in Unix time.")

    def __str__(self) -> str:
        return self.key


class Secret(models.Model):
    """A generated key that every process of the installation must share."""

    name = models.CharField(max_length=50, primary_key=True)
    value = models.TextField()

    def __str__(self) -> str:
        return self.name
