from typing import Any

from django.db import migrations, models


def find_authors(apps: Any, schema_editor: Any) -> None:
    """Only the name was kept. Where several could have written under it, an editor decides."""
    feedback = apps.get_model("troubleshoot", "Feedback").objects.all()
    users = apps.get_model("troubleshoot", "User").objects.all()
    tokens = apps.get_model("troubleshoot", "Token").objects.filter(user=None)
    # Without login everyone is "local".
    for name in set(feedback.values_list("author", flat=True)) - {"", "local"}:
        keys = [f"user {user.pk}" for user in users.filter(username=name)]
        keys += [f"token {token.pk}" for token in tokens.filter(name=name)]
        if len(keys) == 1:
            feedback.filter(author=name).update(author_key=keys[0])


class Migration(migrations.Migration):
    dependencies = [("troubleshoot", "0002_admission_and_names")]

    operations = [
        migrations.AddField(
            model_name="feedback",
            name="author_key",
            field=models.CharField(blank=True, help_text="Who may remove it.", max_length=30),
        ),
        migrations.RunPython(find_authors, migrations.RunPython.noop),
    ]
