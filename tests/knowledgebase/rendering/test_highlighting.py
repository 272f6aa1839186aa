import html
import re

import pytest

from knowledgebase.rendering.highlighting import highlight


@pytest.mark.parametrize("language", ["bash", "json", "yaml", "pbtxt", "python", "text", "other"])
def test_highlighting_keeps_the_text_and_marks_the_slots(language):
    text = "\n run \"<b>\" {{ a }}/x '{{ b }}' {{ .Go }} {{ a }} # é\n"
    markup = highlight(text, language, ["a"])
    assert html.unescape(re.sub(r"<[^>]*>", "", markup)) == text
    assert re.findall(r'data-slot="(\w+)"', markup) == ["a", "a"]


def test_shell_is_highlighted():
    assert '<span class="t-nb">export</span>' in highlight("export A=1", "bash")
