import re

import pytest

from knowledgebase.rendering.markdown import render_prose


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "a <img src=x onerror=alert(1)> b",
        "![pixel](https://example.com/pixel.png)",
        "![pixel][1]\n\n[1]: https://example.com/pixel.png",
        "[click](javascript:alert(1))",
        "[click](data:text/html,x)",
        "<div hx-post='/analyses/1/delete' hx-trigger=load>x</div>",
        '```{.text #content onclick="x"}\n</pre><script>x</script>\n```',
    ],
)
def test_markdown_never_becomes_live_markup(text):
    tags = " ".join(re.findall(r"<[^>]*>", render_prose(text)))
    assert not re.search(r"script|img|div|src=|hx-|on\w+=|data:|id=", tags)


def test_angle_brackets_and_escapes_are_shown_as_written():
    assert (
        render_prose(r"Give <model>, a\_b \<c\> \&")
        == "<p>Give &lt;model&gt;, a_b &lt;c&gt; &amp;</p>"
    )


def test_a_list_that_a_command_interrupts_keeps_its_numbers():
    assert '<ol start="2">' in render_prose("2. Second\n3. Third")


def test_a_list_may_follow_a_paragraph_directly():
    assert render_prose("Either:\n- one\n- two").count("<li>") == 2
