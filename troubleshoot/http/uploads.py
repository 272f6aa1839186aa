"""Finding the logs in a request, without holding them in memory or spooling them to disk."""

import io
import json
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote_to_bytes

from django.core.exceptions import SuspiciousMultipartForm
from django.http import HttpRequest, multipartparser

from troubleshoot.engine import InputError, LimitError, Source
from troubleshoot.http.body import CUT_OFF
from troubleshoot.http.text import storable

PASTE = "pasted.log"
_READ_BYTES = 1 << 18
_MAX_FIELD_BYTES = 1 << 16
_MAX_PARTS = 10_000
_MALFORMED = "The multipart body is malformed."


class Rewound:
    """A stream whose start has already been read."""

    def __init__(self, start: bytes, rest: Any) -> None:
        self.start = io.BytesIO(start)
        self.rest = rest

    def read(self, size: int = _READ_BYTES) -> bytes:
        try:
            return self.start.read(size) or self.rest.read(size)
        except SuspiciousMultipartForm:
            raise InputError(_MALFORMED) from None


class Upload:
    """Iterates, once, over the logs in a body of text, JSON or multipart.

    In multipart, every file and the field `log` are logs. The other fields are in `fields` once
    the iteration has ended. Nothing else may have read `request.body` or `request.POST`.
    """

    def __init__(self, request: HttpRequest, name: str = "") -> None:
        self.request = request
        self.name = name or PASTE
        self.fields: dict[str, str] = {}

    def __iter__(self) -> Iterator[Source]:
        if self.request.content_type == "multipart/form-data":
            try:
                yield from self._parts()
            except (multipartparser.MultiPartParserError, SuspiciousMultipartForm):
                raise InputError(_MALFORMED) from None
        elif self.request.content_type == "application/json":
            yield self._json()
        else:
            yield self._text()
        # An archive's reader stops before the end. Only the end shows whether all of it came.
        while self.request.read(_READ_BYTES):
            pass

    def _text(self) -> Source:
        start = self.request.read(4096)
        # curl labels any body as a form, so only one that also looks like a form is decoded.
        labelled = self.request.content_type == "application/x-www-form-urlencoded"
        if labelled and start.startswith(b"log=") and start.split() == [start]:
            value = (start + self.request.read()).removeprefix(b"log=").partition(b"&")[0]
            return Source(self.name, io.BytesIO(unquote_to_bytes(value.replace(b"+", b" "))))
        return Source(self.name, Rewound(start, self.request))

    def _json(self) -> Source:
        document = parse_json(self.request.read())
        log = document.get("log") if isinstance(document, dict) else None
        if not isinstance(log, str):
            raise InputError('The JSON body must be an object whose "log" is a string.')
        return text_source(self.name, log)

    def _parts(self) -> Iterator[Source]:
        boundary = (self.request.content_params or {}).get("boundary", "")
        if not boundary or not boundary.isascii():
            raise InputError("The multipart body has no boundary in its Content-Type.")
        # Django's own upload handlers are pushed to, and the engine pulls. This is the layer below.
        parsing: Any = multipartparser
        stream = parsing.LazyStream(parsing.ChunkIter(self.request, _READ_BYTES))
        closed = False
        for count, (kind, headers, part) in enumerate(parsing.Parser(stream, boundary.encode())):
            if count > _MAX_PARTS:
                raise LimitError(f"The form has more than {_MAX_PARTS:,} parts.")
            if kind != parsing.RAW:
                yield from self._part(headers["content-disposition"][1], part)
            closed = kind == parsing.RAW and part.read(2) == b"--"
            parsing.exhaust(part)
        if not closed:
            raise InputError(CUT_OFF)

    def _part(self, disposition: dict[str, bytes], part: Any) -> Iterator[Source]:
        field = _decode(disposition.get("name", b""))
        file_name = _decode(disposition.get("filename", b""))
        start = part.read(_MAX_FIELD_BYTES + 1)
        if file_name:
            yield Source(file_name, Rewound(start, part))
        elif field in ("log", "file"):
            # A browser sends the paste box and the file chooser even when they are empty.
            if start.strip() or len(start) > _MAX_FIELD_BYTES:
                yield Source(self.name, Rewound(start, part))
        elif len(start) + sum(map(len, self.fields.values())) > _MAX_FIELD_BYTES:
            raise LimitError("A form field is too long. Send a log as `log` or as a `file`.")
        else:
            self.fields[field] = _decode(start)


def text_source(name: str, text: str) -> Source:
    return Source(name, io.BytesIO(text.encode(errors="replace")))


def _decode(data: bytes) -> str:
    return storable(data.decode(errors="replace"))


def _storable_object(fields: dict[str, Any]) -> dict[str, Any]:
    """JSON can spell what no database stores. A log is left for the engine to judge."""
    return {
        storable(name): storable(value) if isinstance(value, str) and name != "log" else value
        for name, value in fields.items()
    }


def parse_json(body: bytes) -> Any:
    try:
        return json.loads(body, object_hook=_storable_object)
    except json.JSONDecodeError as error:
        reason = f"{error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}"
    except UnicodeDecodeError:
        reason = "it is not UTF-8"
    except (RecursionError, ValueError):
        reason = "it is nested too deeply, or a number is too long"
    raise InputError(f"The body is not valid JSON: {reason}.")
