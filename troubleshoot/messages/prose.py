"""A runbook's Markdown as the parts of a message."""

from collections.abc import Iterator

from markdown_it.tree import SyntaxTreeNode

from knowledgebase.rendering.markdown import markdown_parser
from troubleshoot.messages.parts import (
    Code,
    Heading,
    Paragraph,
    Part,
    Span,
    clipped,
    defused,
    sentence,
)

_LONGEST_CODE = 2000
_LONGEST_PARAGRAPH = 2000
_LONGEST_OUTPUT = 800


def code(text: str, caption: str = "", language: str = "text") -> Part:
    """A command that was cut or defused would do something else, so it is whole or absent."""
    if len(text) > _LONGEST_CODE or defused(text) != text:
        return sentence("The command cannot be shown in a message. Copy it from the page.")
    return Code(text, caption, language)


def prose(markdown: str) -> list[Part]:
    return list(_blocks(SyntaxTreeNode(markdown_parser(images=True).parse(markdown))))


def _blocks(parent: SyntaxTreeNode, marker: str = "") -> Iterator[Part]:
    for node in parent.children:
        if node.type == "heading":
            yield Heading("".join(span.text for span in _spans(node)))
        elif node.type in ("fence", "code_block"):
            text = node.content.rstrip("\n")
            # Output, unlike a command, may be cut short.
            yield Code(clipped(text, _LONGEST_OUTPUT)) if node.info == "text" else code(text)
        elif node.type in ("paragraph", "tr"):
            yield Paragraph(list(_shortened([Span(marker), *_spans(node)])))
        elif node.type == "list_item":
            yield from _blocks(node, f"{node.info}. " if node.info else "• ")
        else:
            yield from _blocks(node)
        marker = ""


def _spans(parent: SyntaxTreeNode, url: str = "") -> Iterator[Span]:
    for node in parent.children:
        if node.type in ("text", "code_inline"):
            yield Span(node.content, node.type == "code_inline", url)
        elif node.type in ("softbreak", "hardbreak"):
            yield Span(" ")
        elif node.type in ("td", "th") and node.previous_sibling:
            yield from (Span(" · "), *_spans(node))
        else:
            address = str(node.attrs.get("href", ""))
            yield from _spans(node, address if address.startswith(("https:", "http:")) else url)


def _shortened(spans: list[Span]) -> Iterator[Span]:
    """Cut between spans: inline code may be a command."""
    length = 0
    for span in spans:
        length += len(span.text) + len(span.url)
        if length > _LONGEST_PARAGRAPH:
            yield Span("…")
            return
        if span.text:
            yield span
