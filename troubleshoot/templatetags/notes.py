"""The button beside a note."""

from typing import Any

from django import template

from troubleshoot.access.callers import caller_of
from troubleshoot.incidents import notes
from troubleshoot.models import Feedback

register = template.Library()


@register.inclusion_tag("incidents/remove_note.html", takes_context=True)
def remove_button(context: Any, feedback: Feedback) -> dict[str, object]:
    return {
        "feedback": feedback,
        "allowed": notes.may_remove(caller_of(context.request), feedback),
        "page": context.request.get_full_path(),
    }
