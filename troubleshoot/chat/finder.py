"""Finding the log that a question is about: in its text, in its files, or in the thread above."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from troubleshoot.access.callers import Caller
from troubleshoot.chat import reading
from troubleshoot.chat.models import Reply
from troubleshoot.chat.platforms import Post, platform_named
from troubleshoot.engine import Source
from troubleshoot.engine.intake.folders import FoundFile
from troubleshoot.engine.intake.logs import NoLogError
from troubleshoot.engine.model.sources import Readable
from troubleshoot.incidents import analyses
from troubleshoot.models import Analysis

_POSTS_READ = 50


class LogFinder:
    """`notes` say what was passed over. `alive` is called often during slow work."""

    def __init__(self, reply: Reply, alive: Callable[[], None]) -> None:
        self.reply = reply
        self.alive = alive
        self.platform = platform_named(reply.platform)
        self.notes: list[str] = []

    def submit(self) -> Analysis | None:
        """Submit the first post that holds a log. Return None if there is only talk."""
        for post in self._candidates():
            if analysis := self._submit_post(post):
                return analysis
        text = self.reply.text
        may_be_log = reading.is_paste(text) if self.notes else not reading.reads_like_words(text)
        return self._submit([reading.as_source(text)]) if may_be_log else None

    def _candidates(self) -> Iterator[Post]:
        """The question; then the latest files or code blocks; then the latest failures."""
        reply = self.reply
        yield Post(reply.text, reply.files, reply.notes)
        if "asked_at" not in reply.address:
            return
        posts = self.platform.earlier_posts(reply.address)[::-1]
        yield from [post for post in posts if _has_attachment(post)][:_POSTS_READ]
        plain = [post for post in posts if not _has_attachment(post)]
        yield from plain[:_POSTS_READ] + plain[_POSTS_READ:][-1:]

    def _submit_post(self, post: Post) -> Analysis | None:
        self.alive()
        for note in post.notes:
            self._note(note)
        text_is_log = "```" in post.text or reading.shows_failure(post.text)
        opened = []

        def sources() -> Iterator[Source]:
            for file in self.platform.open_files(post.files, self._note) if post.files else ():
                opened.append(file.name)
                yield FoundFile(file.name, _Watched(file.stream, self.alive))
            if text_is_log or (opened and reading.is_paste(post.text)):
                yield reading.as_source(post.text)

        try:
            return self._submit(sources()) if post.files or text_is_log else None
        except NoLogError as error:
            if opened:
                self._note(str(error))
            return None

    def _submit(self, sources: Iterable[Source]) -> Analysis:
        return analyses.submit(sources, Caller(self.reply.author), self.reply.key)

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)


def _has_attachment(post: Post) -> bool:
    return bool(post.files or post.notes or "```" in post.text)


@dataclass
class _Watched:
    stream: Readable
    alive: Callable[[], None]

    def read(self, size: int, /) -> bytes:
        self.alive()
        return self.stream.read(size)
