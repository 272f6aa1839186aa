"""A runbook as its reader gets it: filled in, with each command's risk and check level."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from knowledgebase.vocabulary import Risk

Value = int | float | str


class Model(BaseModel):
    """Base of the models that are sent as JSON. Schemas are built on first use, to start fast."""

    model_config = ConfigDict(
        defer_build=True,
        populate_by_name=True,
        serialize_by_alias=True,
        json_schema_serialization_defaults_required=True,
    )


class Check(Model):
    """How far a command was checked. No level means that it was run."""

    level: Literal["flags", "inferred", "syntax"]
    tool: str | None = None
    version: str | None = None
    label: str = "syntax only"


class Command(Model):
    """One snippet. Each name in `unfilled` stands in `text` or `diff` as `{{ name }}`."""

    text: str
    risk: Risk
    unfilled: list[str] = []
    check: Check
    language: str = "bash"
    section: str = ""
    diff: str | None = None
    # Where the command in `diff` comes from and what it may lack, or where a config snippet goes.
    diff_note: str = Field(default="", exclude_if=lambda note: not note)


class Proof(Model):
    """Where the failure was reproduced and the runbook's first fix mended it."""

    server: str
    release: str
    hardware: str
    stand_in_kernels: bool
    label: str


class Runbook(Model):
    slug: str
    markdown: str
    commands: list[Command] = []
    proof: Proof | None = Field(default=None, exclude_if=lambda proof: proof is None)
