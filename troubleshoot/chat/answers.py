"""Deciding what to say. This runs in a worker, and may read from the platform."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from django.urls import reverse

from knowledgebase.active import library
from knowledgebase.library import Filters
from troubleshoot import analyses
from troubleshoot.access.callers import Caller
from troubleshoot.chat import reading
from troubleshoot.chat.models import Reply
from troubleshoot.chat.platforms import Post, platform_named
from troubleshoot.engine import Source
from troubleshoot.engine.model.sources import Readable
from troubleshoot.messages.compose import notice, of_diagnosis, of_search
from troubleshoot.messages.parts import Message, Paragraph, Span, sentence
from troubleshoot.models import Analysis

_FOUND = 5
_POSTS_READ = 50
_USES = {
    " LOG": "finds the cause in a pasted log. Secrets are masked before it is stored.",
    " search WORDS": "finds runbooks.",
    " help": "shows this.",
}
_FOR_FILES = {
    "slack": "For a file, or to answer where the team can see it, mention the bot in the thread,"
    " or choose “Diagnose this log” in the message’s menu.",
}


def help_message(platform: str, site: str, command: str = "/firstfault") -> Message:
    uses = [Paragraph([Span(command + use, code=True), Span(f" {_USES[use]}")]) for use in _USES]
    files = sentence(_FOR_FILES.get(platform, "For a file or a long log, use the dashboard."))
    return Message([*uses, files], "How to ask Firstfault", Span("Open Firstfault", url=f"{site}/"))


def result_link(site: str, analysis: Analysis) -> Span:
    return Span("Open the full result", url=site + analysis.get_absolute_url())


def analysis_message(analysis: Analysis, site: str) -> Message:
    link = result_link(site, analysis)
    if analysis.diagnosis:
        return of_diagnosis(analysis.diagnosis, link.url, str(analysis.pk))
    if analysis.pending:
        return notice("Firstfault is still reading the log.", link)
    return notice(f"The log could not be analysed. {analysis.error}", link)


def answer(reply: Reply, alive: Callable[[], None]) -> Message | None:
    """Return the message, or None while an analysis has yet to finish. It may set `analysis_id`.

    `alive` is called often during slow work.
    """
    if reply.notice:
        return notice(reply.notice)
    if not reply.analysis_id and (message := _start(reply, alive)):
        return message
    analysis = analyses.find(reply.analysis_id or "")
    if analysis is None:
        return notice("The analysis was deleted before its result could be posted.")
    return None if analysis.pending else analysis_message(analysis, reply.site)


def _start(reply: Reply, alive: Callable[[], None]) -> Message | None:
    """Answer a search or a call for help. Otherwise find the log and submit it."""
    post = Post(reply.text, reply.files)
    if not post.files:
        if reading.asks_for_help(post.text):
            return help_message(reply.platform, reply.site)
        if words := reading.search_words(post.text):
            return _search(words, reply.site)
        if not reading.shows_failure(post.text):
            post = _log_in_thread(reply) or post
    if not (post.files or post.text):
        return help_message(reply.platform, reply.site)
    is_words = not post.files and reading.reads_like_words(post.text)
    if is_words and not reading.shows_failure(post.text):
        return _search(post.text, reply.site)
    sources = _sources(reply.platform, post, alive)
    reply.analysis_id = analyses.submit(sources, Caller(reply.author), reply.key).pk
    return None


def _log_in_thread(reply: Reply) -> Post | None:
    """The latest file or code block; failing that, the latest post that shows a failure."""
    if "asked_at" not in reply.address:
        return None
    posts = platform_named(reply.platform).earlier_posts(reply.address)[::-1]
    pasted = (post for post in posts if post.files or "```" in post.text)
    candidates = posts[:_POSTS_READ] + posts[_POSTS_READ:][-1:]
    failing = (post for post in candidates if reading.shows_failure(post.text))
    return next(pasted, None) or next(failing, None)


@dataclass
class _Watched:
    stream: Readable
    alive: Callable[[], None]

    def read(self, size: int, /) -> bytes:
        self.alive()
        return self.stream.read(size)


def _sources(platform: str, post: Post, alive: Callable[[], None]) -> Iterator[Source]:
    if post.files:
        for file in platform_named(platform).open_files(post.files):
            yield Source(file.name, _Watched(file.stream, alive))
    if not post.files or reading.is_paste(post.text) or reading.shows_failure(post.text):
        yield reading.as_source(post.text)


def _search(words: str, site: str) -> Message:
    entries = library().select(Filters(q=words))[:_FOUND]
    found = [(entry.title, site + reverse("runbook", args=[entry.slug])) for entry in entries]
    return of_search(found, site + reverse("runbooks"))
