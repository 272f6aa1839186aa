"""Removing what readers said about a fix."""

from troubleshoot.access.callers import Caller
from troubleshoot.models import Analysis, Feedback
from troubleshoot.site.sqlite import disk


def author_key(caller: Caller) -> str:
    """A name would not do: a token can be given any name, such as a user's."""
    if caller.user:
        return f"user {caller.user.pk}"
    return f"token {caller.token.pk}" if caller.token else ""


def may_remove(caller: Caller, feedback: Feedback) -> bool:
    """Editors remove any note, and an author their own."""
    own = bool(feedback.author_key) and feedback.author_key == author_key(caller)
    return caller.can_write or (caller.can_analyse and own)


def remove(feedback: Feedback) -> None:
    """Remove a note together with its vote."""
    disk.with_reserve(Feedback.objects.filter(pk=feedback.pk).delete)
    disk.overwrite_deleted()


def remove_all(analysis: Analysis) -> None:
    """Leave only the bare votes that a runbook counts. Call it in a transaction."""
    analysis.feedback.filter(signature="").delete()
    analysis.feedback.update(analysis=None, note="", author="", author_key="", fingerprint="")
