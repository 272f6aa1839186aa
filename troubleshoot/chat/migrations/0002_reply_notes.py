from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("chat", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="reply",
            name="notes",
            field=models.JSONField(
                default=list, help_text="Why some files were not read. Redacted."
            ),
        ),
    ]
