"""/checks: scripts and configs, checked before they are run. Nothing is stored."""

from typing import Annotated, Any, TypeVar

from django.http import HttpRequest, HttpResponse
from ninja import Router
from ninja.errors import ValidationError
from pydantic import BaseModel, ConfigDict, Field
from pydantic import ValidationError as Invalid

from troubleshoot.api.common import FILES_SCHEMA, answer, needs
from troubleshoot.engine import InputError
from troubleshoot.engine.checks import Report, check_files, read_check_files
from troubleshoot.http.uploads import Upload, parse_json, text_source

router = Router(tags=["checks"])


class _File(BaseModel):
    name: str
    text: str


class _Options(BaseModel):
    model_config = ConfigDict(extra="forbid")

    versions: dict[str, str] | None = None
    gpu: str | None = None


class _Check(_Options):
    files: Annotated[list[_File], Field(min_length=1)]


Model = TypeVar("Model", bound=_Options)

_TEXT = {"type": "string"}
_JSON = {
    "type": "object",
    "properties": {
        "files": {
            "type": "array",
            "minItems": 1,
            "items": {
                "type": "object",
                "properties": {"name": _TEXT, "text": _TEXT},
                "required": ["name", "text"],
            },
        },
        "versions": {"type": "object", "additionalProperties": _TEXT},
        "gpu": {"type": ["string", "null"]},
    },
    "required": ["files"],
    "additionalProperties": False,
    "examples": [
        {"files": [{"name": "run.sh", "text": "vllm serve m -tp 2"}], "versions": {"vllm": "0.8.5"}}
    ],
}
_MULTIPART = {
    "type": "object",
    "properties": {
        "file": FILES_SCHEMA,
        "versions": _TEXT | {"description": 'As JSON: {"vllm": "0.8.5"}'},
        "gpu": _TEXT,
    },
    "required": ["file"],
}
_CONTENT = {"application/json": {"schema": _JSON}, "multipart/form-data": {"schema": _MULTIPART}}


@router.post(
    "",
    response=Report,
    openapi_extra={"requestBody": {"required": True, "content": _CONTENT}},
    **needs("analyse"),
)
def run_checks(request: HttpRequest) -> HttpResponse:
    """As `firstfault check`: the files are one deployment, and `versions` is by stack name."""
    options: _Options
    if request.content_type == "multipart/form-data":
        upload = Upload(request, "script.sh")
        files = read_check_files(upload)
        versions = parse_json(upload.fields.get("versions", "").encode() or b"null")
        options = _validated(_Options, upload.fields | {"versions": versions})
    else:
        options = _validated(_Check, parse_json(request.read()))
        files = read_check_files(text_source(file.name, file.text) for file in options.files)
    if not files:
        raise InputError("There is nothing to check: send at least one file.")
    return answer(check_files(files, options.versions or {}, options.gpu or None))


def _validated(model: type[Model], document: Any) -> Model:
    try:
        return model.model_validate(document)
    except Invalid as error:
        faults = [
            {"loc": ("body", "body", *each["loc"]), "msg": each["msg"]} for each in error.errors()
        ]
        raise ValidationError(faults) from None
