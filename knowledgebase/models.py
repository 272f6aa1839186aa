"""Entries as the database holds them: what is in force, what was shipped, and every change."""

from django.db import models
from django.utils import timezone

from knowledgebase.schema import CHECKED, Entry


class Origin(models.TextChoices):
    BUNDLED = "bundled"
    TEAM = "team"
    OVERRIDE = "override"


class Signature(models.Model):
    """How one problem is recognised. Its runbook is the related `Fix`."""

    slug = models.SlugField(max_length=100, unique=True)
    origin = models.CharField(max_length=8, choices=Origin)
    enabled = models.BooleanField(default=True)
    # The entry's file as its author wrote it, and its front matter parsed.
    text = models.TextField()
    definition = models.JSONField()
    # The bundled file of this release, and the one that an override was written against.
    shipped_text = models.TextField(blank=True)
    overridden_text = models.TextField(blank=True)
    revision = models.PositiveIntegerField(default=1)
    updated = models.DateTimeField(default=timezone.now)

    class Meta:
        # Lets `active_stamp`, which most requests and every job call, read only the index.
        indexes = [models.Index(fields=["updated", "revision"], name="signature_stamp")]

    def __str__(self) -> str:
        return self.slug

    @property
    def entry(self) -> Entry:
        fields = {**self.definition, "slug": self.slug, "body": self.fix.markdown}
        return Entry.model_validate(fields, context=CHECKED)

    @property
    def original_changed(self) -> bool:
        """Whether an upgrade changed the bundled entry after the team overrode it."""
        return self.origin == Origin.OVERRIDE and self.overridden_text != self.shipped_text


class Fix(models.Model):
    signature = models.OneToOneField(Signature, models.CASCADE, primary_key=True)
    markdown = models.TextField()

    class Meta:
        verbose_name_plural = "fixes"

    def __str__(self) -> str:
        return f"Fix for {self.signature}"


class Revision(models.Model):
    """An entry as one change left it. A change that came with a release has no author."""

    signature = models.ForeignKey(Signature, models.CASCADE, related_name="revisions")
    number = models.PositiveIntegerField()
    text = models.TextField()
    enabled = models.BooleanField()
    author = models.CharField(max_length=200, blank=True)
    note = models.CharField(max_length=200, blank=True)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-number"]
        constraints = [
            models.UniqueConstraint(fields=["signature", "number"], name="one_revision_per_number")
        ]

    def __str__(self) -> str:
        return f"{self.signature} revision {self.number}"
