"""The Markdown that runbooks are written in, and its HTML."""

import re
from functools import cache, lru_cache

import nh3
from markdown_it import MarkdownIt

_TAGS = "a blockquote br code em h2 h3 h4 hr li ol p pre strong table tbody td th thead tr ul"


@cache
def markdown_parser(images: bool) -> MarkdownIt:
    """Return the parser for pages and chat. Rich uses the same library in a terminal."""
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    return parser if images else parser.disable("image")


@lru_cache(maxsize=512)
def render_prose(text: str) -> str:
    """Render Markdown. HTML stays text, and an image becomes a link, so it is never fetched."""
    html = re.sub(r"<(/?)h1>", r"<\1h2>", markdown_parser(images=False).render(text)).strip()
    return nh3.clean(
        html,
        tags=set(_TAGS.split()),
        attributes={"a": {"href"}, "ol": {"start"}},
        url_schemes={"http", "https"},
        set_tag_attribute_values={"pre": {"tabindex": "0"}},
    )
