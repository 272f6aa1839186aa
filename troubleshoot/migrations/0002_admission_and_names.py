import secrets
import unicodedata
from typing import Any

from django.conf import settings
from django.db import migrations, models
from django.utils import timezone


def fold_names(apps: Any, schema_editor: Any) -> None:
    """Of names that differ only in case, the oldest holds the folded name. All keep working."""
    taken = set()
    for user in apps.get_model("troubleshoot", "User").objects.order_by("pk"):
        folded = unicodedata.normalize(
            "NFKC", unicodedata.normalize("NFKC", user.username).casefold()
        )
        if folded not in taken:
            taken.add(folded)
            user.folded_name = folded
            user.save(update_fields=["folded_name"])


def end_access_of_disabled_users(apps: Any, schema_editor: Any) -> None:
    disabled = apps.get_model("troubleshoot", "User").objects.filter(is_active=False)
    disabled.update(session_salt=secrets.token_hex(16))
    tokens = apps.get_model("troubleshoot", "Token").objects
    tokens.filter(user__in=disabled, revoked=None).update(revoked=timezone.now())


def keep_other_domains_under_the_rule(apps: Any, schema_editor: Any) -> None:
    """Existing accounts count as approved, except those that the domain rule was keeping out."""
    if not settings.OIDC_EMAIL_DOMAINS:
        return
    users = apps.get_model("troubleshoot", "User").objects
    outside = users.exclude(oidc_subject="").exclude(role="admin")
    for domain in settings.OIDC_EMAIL_DOMAINS:
        outside = outside.exclude(username__iendswith=f"@{domain}")
    outside.update(admission="rule")


class Migration(migrations.Migration):
    dependencies = [
        ("troubleshoot", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="token",
            name="submission",
            field=models.CharField(
                blank=True,
                help_text="A digest of the form that asked for it, if one did.",
                max_length=64,
            ),
        ),
        migrations.AddField(
            model_name="user",
            name="admission",
            field=models.CharField(
                choices=[
                    ("admin", "An admin"),
                    ("rule", "A domain or group rule, at each sign-in"),
                    ("waiting", "Nothing yet"),
                ],
                default="admin",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="user",
            name="folded_name",
            field=models.TextField(
                blank=True, help_text="Empty if an older account has the same name in another case."
            ),
        ),
        migrations.AddField(
            model_name="user",
            name="session_salt",
            field=models.CharField(
                blank=True, help_text="Changing it ends this user's sessions.", max_length=32
            ),
        ),
        migrations.AddConstraint(
            model_name="token",
            constraint=models.UniqueConstraint(
                condition=models.Q(("submission", ""), _negated=True),
                fields=("submission",),
                name="one_per_submission",
            ),
        ),
        migrations.AddConstraint(
            model_name="user",
            constraint=models.UniqueConstraint(
                condition=models.Q(("folded_name", ""), _negated=True),
                fields=("folded_name",),
                name="one_folded_name",
            ),
        ),
        migrations.RunPython(fold_names, migrations.RunPython.noop),
        migrations.RunPython(end_access_of_disabled_users, migrations.RunPython.noop),
        migrations.RunPython(keep_other_domains_under_the_rule, migrations.RunPython.noop),
    ]
