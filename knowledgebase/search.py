"""BM25 search over entries, in memory, so that the site, the API and the CLI rank alike."""

import difflib
import math
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from string import ascii_lowercase
from typing import TYPE_CHECKING

from knowledgebase.schema import Entry
from knowledgebase.vocabulary import STACK_NAMES

if TYPE_CHECKING:
    from tantivy import Query

_WEIGHTS = {"title": 2.0, "symptoms": 2.0, "messages": 1.5, "tags": 1.0, "body": 1.0, "names": 1.5}
_PHRASE_FIELDS = ("title", "symptoms", "messages")
_MAX_QUERY = 2000
_MAX_WORDS = 60

# Half of the entries mention Triton, so BM25 gives a stack's name too little weight.
_NAMED_STACK = 1.25
# A result far below the best one shares only a common word with the query.
_SHARE_OF_BEST = 0.2
# A suggestion must hold this share of an error's words, weighted by how rare they are.
_SHARE_OF_ERROR = 0.5

_STOP_WORDS = (
    "a an and any are as at be been but by can could did do does for from get gets got had has "
    "have how i if in into is it its me my of on or our s should so t that the their then there "
    "this to us was we were what when which while why will with would you your"
)
# Words that any error has. They say nothing about which one it is.
_BOILERPLATE = (
    "error errors exception failed failure fail fatal assertion runtime value type key attribute "
    "internal invalid unexpected unknown not no cannot unable please expected found object"
)
_SYNONYMS = (
    ("oom", "out of memory"),
    ("vram", "gpu memory"),
    ("hang", "stuck", "freeze", "frozen", "stall", "deadlock"),
    ("slow", "sluggish", "latency", "throughput"),
    ("garbage", "gibberish", "nonsense", "garbled"),
    ("segfault", "segmentation fault", "sigsegv"),
    ("trtllm", "tensorrt llm"),
    ("k8s", "kubernetes"),
    ("hf", "hugging face", "huggingface"),
    ("shm", "shared memory"),
    ("tp", "tensor parallel"),
    ("card", "gpu"),
    ("bf16", "bfloat16"),
    ("fp16", "float16"),
)

# What a pasted line carries besides its message: clock times, addresses and source positions.
_ENVELOPE = re.compile(
    r"\b[IWEF]\d{4} |\d{2,4}[-/]\d\d(?:[-/]\d{2,4})?[T -]|\d\d:\d\d:\d\d[.,\d]*Z?|\b0x[0-9a-f]+"
    r"|[\w/.-]{1,200}\.(?:py|cc|cpp|cu|h|rs):\d+|\bpid=\d+|\[rank\d+\]"
)
# A flag or an identifier.
#   max-model-len    max_model_len    maxModelLen
_NAME = re.compile(r"\b[A-Za-z][A-Za-z0-9]*(?:(?:[-_][A-Za-z0-9]+)+|[A-Z][a-z][A-Za-z0-9]*)")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_PATH = re.compile(r"(?<![\w.])/[\w.-]+/\S*")


class SearchIndex:
    """Finds entries by words. Each index is built on first use."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self._entries = list(entries)

    def search(self, words: str, limit: int = 10) -> list[Entry]:
        """Rank entries for an error line, a flag or a description, best first."""
        text = _ENVELOPE.sub(" ", words[:_MAX_QUERY])
        hits = self._everything.rank(self._everything.tolerant_queries(text), len(self._entries))
        named = {stack for stack, name in STACK_NAMES.items() if name.lower() in text.lower()}
        scores = {
            at: score * (_NAMED_STACK if self._entries[at].stacks[0] in named else 1)
            for score, at in hits
        }
        enough = max(scores.values(), default=0) * _SHARE_OF_BEST
        ranked = sorted((at for at in scores if scores[at] >= enough), key=lambda at: -scores[at])
        return [self._entries[at] for at in ranked[:limit]]

    def nearest(self, error_message: str, limit: int = 3) -> list[Entry]:
        """Return the entries whose messages share most of this one's rare words, if any do."""
        index = self._messages_only
        text = _PATH.sub(" ", _ENVELOPE.sub(" ", error_message[:_MAX_QUERY]))
        terms = index.terms(text)
        distinctive = {term for term in terms if term.isalpha()} - set(index.terms(_BOILERPLATE))
        rarity = {term: index.rarity(term) for term in distinctive}
        needed = sum(rarity.values()) * _SHARE_OF_ERROR
        near = []
        for _, at in index.rank(index.exact_queries(terms), limit * 5):
            entry = self._entries[at]
            # Words that are scattered over an entry's messages are a coincidence.
            overlaps = (distinctive.intersection(index.terms(each)) for each in _messages(entry))
            if any(len(both) >= 2 and sum(rarity[t] for t in both) >= needed for both in overlaps):
                near.append(entry)
        return near[:limit]

    @cached_property
    def _everything(self) -> "_Index":
        return _Index([_fields(entry) for entry in self._entries])

    @cached_property
    def _messages_only(self) -> "_Index":
        """Titles and samples only: a tenth of the text, so `firstfault diagnose` starts fast."""
        return _Index(
            [{"messages": _split_camel("\n".join(_messages(entry)))} for entry in self._entries]
        )


def _messages(entry: Entry) -> tuple[str, ...]:
    """Only a cause is worth suggesting: fallout would explain nothing."""
    return (entry.title, *entry.samples.match) if entry.role == "cause" else ()


def _fields(entry: Entry) -> dict[str, str]:
    stacks = [STACK_NAMES[stack] for stack in entry.stacks]
    messages = _ENVELOPE.sub(" ", "\n".join(entry.samples.match))
    fields = {
        "title": entry.title,
        "symptoms": "\n".join(entry.symptoms),
        "messages": messages,
        "tags": " ".join((entry.slug, *stacks, *entry.models, *entry.gpus, entry.stage)),
        "body": entry.body,
    }
    names = " ".join(_names("\n".join((entry.slug, *fields.values()))))
    return {field: _split_camel(text) for field, text in fields.items()} | {"names": names}


def _names(text: str) -> list[str]:
    """Flags and identifiers as single words: `--max-model-len` is `max_model_len` too."""
    return [re.sub("[-_]", "", name).lower() for name in _NAME.findall(text)]


def _typo_corrections(word: str) -> list[str]:
    """Return the spellings with a letter swapped, added, removed or changed, in that order."""
    splits = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    return [
        " ".join(start + rest[1:2] + rest[:1] + rest[2:] for start, rest in splits),
        " ".join(start + letter + rest for start, rest in splits for letter in ascii_lowercase),
        " ".join(start + rest[1:] for start, rest in splits),
        " ".join(start + letter + rest[1:] for start, rest in splits for letter in ascii_lowercase),
    ]


def _split_camel(text: str) -> str:
    return _CAMEL.sub(" ", text)


class _Index:
    def __init__(self, documents: list[dict[str, str]]) -> None:
        import tantivy

        self._query = tantivy.Query
        self._fields = list(documents[0]) if documents else []
        self._analyzer = (
            tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
            .filter(tantivy.Filter.lowercase())
            .filter(tantivy.Filter.custom_stopword(_STOP_WORDS.split()))
            .filter(tantivy.Filter.stemmer("english"))
            .build()
        )
        builder = tantivy.SchemaBuilder().add_unsigned_field("at", stored=True)
        for field in self._fields:
            builder.add_text_field(field, tokenizer_name="words")
        self._schema = builder.build()
        index = tantivy.Index(self._schema)
        index.config_reader("manual")
        index.register_tokenizer("words", self._analyzer)
        writer = index.writer(heap_size=15_000_000, num_threads=1)
        for at, document in enumerate(documents):
            writer.add_document(tantivy.Document.from_dict({"at": at, **document}, self._schema))
        writer.commit()
        writer.wait_merging_threads()
        index.reload()
        self._searcher = index.searcher()

    def terms(self, text: str, limit: int | None = _MAX_WORDS) -> list[str]:
        encodable = text.encode(errors="replace").decode()  # A command line may hold any bytes.
        return self._analyzer.analyze(_split_camel(encodable))[:limit]

    def rarity(self, term: str) -> float:
        return math.log(1 + self._searcher.num_docs / (1 + self._frequency(term)))

    def rank(self, queries: Iterable["Query"], limit: int) -> list[tuple[float, int]]:
        """Return (score, position of the entry), best first."""
        if not self._fields or limit < 1:
            return []
        query = self._query.empty_query().or_should_match(*queries)
        hits = self._searcher.search(query, min(limit, self._searcher.num_docs)).hits
        return [(score, self._searcher.doc(address)["at"][0]) for score, address in hits]

    def exact_queries(self, terms: list[str]) -> Iterator["Query"]:
        for term in dict.fromkeys(terms):
            yield self._anywhere([term])
        for pair in dict.fromkeys(pairwise(terms)):
            yield self._query.boost_query(self._anywhere(list(pair), _PHRASE_FIELDS), 0.4)

    def tolerant_queries(self, text: str) -> Iterator["Query"]:
        """Also try whole flags, synonyms, and the likely spelling of a word that no entry has."""
        words = re.findall(r"[^\W_]+", _split_camel(text))[:_MAX_WORDS]
        terms = [term for word in words for term in self._respelt(word, word is words[-1])]
        yield from self.exact_queries(terms)
        for name in list(dict.fromkeys(_names(text)))[:_MAX_WORDS]:
            for term in self._respelt(name):
                yield self._query.boost_query(self._anywhere([term], ("names",)), 1.5)
        query_terms = f" {' '.join(terms)} "
        for group in _SYNONYMS:
            forms = [self.terms(form) for form in group]
            others = [form for form in forms if f" {' '.join(form)} " not in query_terms]
            if others and len(others) < len(forms):
                best = self._query.disjunction_max_query([self._anywhere(form) for form in others])
                yield self._query.boost_query(best, 0.5)

    def _anywhere(self, terms: list[str], fields: Iterable[str] = _WEIGHTS) -> "Query":
        """Score a word or phrase by its best field, so that one word cannot count six times."""
        queries = [
            self._query.boost_query(
                self._query.phrase_query(self._schema, field, list(terms), slop=1)
                if len(terms) > 1
                else self._query.term_query(self._schema, field, terms[0]),
                _WEIGHTS[field],
            )
            for field in fields
            if field in self._fields
        ]
        return self._query.disjunction_max_query(queries, tie_breaker=0.3)

    def _frequency(self, term: str) -> int:
        return max((self._searcher.doc_freq(field, term) for field in self._fields), default=0)

    def _respelt(self, word: str, unfinished: bool = False) -> list[str]:
        """Return a word's terms. One that no entry has is completed or corrected first."""
        terms = self.terms(word)
        if len(terms) != 1 or not word.isalpha() or len(word) < 3 or self._frequency(terms[0]):
            return terms
        known = self._vocabulary
        likely = [term for term in known if term.startswith(word.lower())] if unfinished else []
        if not likely and 4 <= len(word) <= 30:
            # The typo is corrected before stemming, because a misspelt word stems differently.
            for corrections in _typo_corrections(word.lower()):
                likely = likely or [term for term in self.terms(corrections, None) if term in known]
            likely = likely or difflib.get_close_matches(terms[0], known, n=1, cutoff=0.85)
        return [max(likely, key=known.__getitem__)] if likely else terms

    @cached_property
    def _vocabulary(self) -> dict[str, int]:
        counts: dict[str, int] = {}
        for field in self._fields:
            for term, count in self._searcher.terms_with_prefix(field, ""):
                counts[term] = counts.get(term, 0) + count
        return counts
