"""Leaving out what a line only repeats: a user's prompt, or the program's settings."""

from troubleshoot.engine.model.lines import Kind, Level, Line
from troubleshoot.engine.rules import markers


def without_prompt(line: Line) -> str:
    """Return a line up to the prompt that it echoes. Settings stay, because they state facts."""
    prompt = markers.PROMPT.on(line)
    return line.text[: prompt.start()] if prompt and not markers.SETTINGS.on(line) else line.text


def without_echo(line: Line) -> str:
    """Return a line up to the prompt or the settings that it echoes. An error stays whole."""
    if line.kind is Kind.EXCEPTION or line.level is Level.ERROR:
        return line.text
    echo = markers.PROMPT.on(line) or markers.SETTINGS.on(line)
    if not echo or markers.ERROR_FORM.search(line.text[: echo.start()]):
        return line.text
    return line.text[: echo.start()]
