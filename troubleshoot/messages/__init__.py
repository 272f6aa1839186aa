"""Chat messages. compose.py says what one holds; markdown.py and slack.py spell it. No Django."""

from troubleshoot.engine.model.diagnosis import Diagnosis
from troubleshoot.messages.compose import of_diagnosis
from troubleshoot.messages.markdown import to_markdown
from troubleshoot.messages.slack import Json, to_slack

__all__ = ["markdown_message", "slack_message"]


def markdown_message(diagnosis: Diagnosis, url: str) -> str:
    return to_markdown(of_diagnosis(diagnosis, url))


def slack_message(diagnosis: Diagnosis, url: str, analysis_id: str) -> Json:
    return to_slack(of_diagnosis(diagnosis, url, analysis_id))
