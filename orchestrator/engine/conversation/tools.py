"""The two kinds of tool. Neither can write the map: a lookup reads, and a move hands a proposal to our code."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from orchestrator import assets
from orchestrator.assets import phrase
from orchestrator.domain.map import base, detect
from orchestrator.domain.prompt import Prompt
from orchestrator.domain.quotations import words
from orchestrator.domain.text import one_line
from orchestrator.engine.conversation.memory import Memory
from orchestrator.engine.conversation.turn import Finish, Tell, Turn
from orchestrator.ports import Json, ToolSpec


class Shape(BaseModel):
    """A tool's input. prompts/tools/ describes it and its fields, under the class's name."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _without_empty_extras(cls, given: Any) -> Any:
        """A move that an earlier release left pending may have a field that has since gone."""
        if not isinstance(given, dict) or cls.model_config["extra"] == "allow":
            return given
        return {name: value for name, value in given.items() if value or name in cls.model_fields}

    def in_full(self, memory: Memory) -> Self:
        """With whatever it only refers to written out, so that every check sees that too."""
        return self


def _text(change: Callable[[str], str]) -> BeforeValidator:
    return BeforeValidator(lambda value: change(value) if isinstance(value, str) else value)


def about(characters: int) -> Any:
    """A length to keep to. What is longer goes back to the model once, and is then taken as it is."""
    return Field(json_schema_extra={"maxLength": characters})


def few(items: int) -> Any:
    return Field(json_schema_extra={"maxItems": items})


ONE_LINE = _text(one_line)
ANY_CASE = _text(str.lower)  # some models change the case of an enum's value
Key = Annotated[str, Field(min_length=1, max_length=40), ONE_LINE]
Title = Annotated[str, Field(min_length=1), about(100), ONE_LINE]
Line = Annotated[str, Field(min_length=1), about(300), ONE_LINE]
MaybeLine = Annotated[str, about(400), ONE_LINE]
Gist = Annotated[str, Field(min_length=1), about(200), ONE_LINE]
Markdown = Annotated[str, Field(min_length=1), about(2000)]  # a sentence, a table or a block of code
Prose = Annotated[str, Field(min_length=1), about(1500)]


@dataclass(frozen=True)
class Lookup:
    name: str
    shape: type[Shape]
    run: Callable[[Any], Awaitable[str | list[Json]]]
    spec: ToolSpec | None = None  # of a tool that is not ours, and so not in prompts/tools/


def _nothing_wrong(_: Any) -> list[str]:
    return []


@dataclass(frozen=True)
class Move:
    """A tool that ends the model's turn. Its name and input are journalled, and so a stored format."""

    name: str
    shape: type[Shape]
    handle: Callable[[Any, Turn], Awaitable[Tell | Finish]] | None = None  # None: the caller takes the input as it is
    faults: Callable[[Any], list[str]] = _nothing_wrong
    warnings: Callable[[Any], list[str]] = _nothing_wrong  # sent back once, and then let through
    legwork: bool = False  # like a lookup, it is no way to finish
    preview: Callable[[Any, Json], Prompt] | None = None  # from the flow, and the input as far as it has arrived


def spec(tool: Lookup | Move) -> ToolSpec:
    if isinstance(tool, Lookup) and tool.spec:
        return tool.spec
    described = ToolSpec(tool.name, assets.table("tools")["tools"][tool.name].strip(), schema_of(tool.shape))
    return replace(described, ends_turn=True, streamed=bool(tool.preview)) if isinstance(tool, Move) else described


@cache
def schema_of(shape: type[Shape]) -> Json:
    schema, table = shape.model_json_schema(), assets.table("tools")
    for name, part in {shape.__name__: schema, **schema.get("$defs", {})}.items():
        owners = [base.__name__ for base in shape.__mro__] if part is schema else [name]
        part.pop("title", None)
        part.pop("description", None)
        for field, details in part.get("properties", {}).items():
            details.pop("title", None)
            if description := next(filter(None, (table.get(owner, {}).get(field) for owner in owners)), None):
                details["description"] = description
    return schema


def explain(error: ValidationError) -> list[str]:
    return [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:12]]


VERBATIM = {"content", "quote", "source", "key", "file", "command", "id", "tally"}
ENOUGH = 14  # words, to tell a language by


def style_warnings(given: Json, schema: Json, lang: str) -> list[str]:
    parts = list(_parts(given, schema, schema.get("$defs", {}), ""))
    warnings = [
        phrase("too_long", where=where, length=len(value), limit=limit)
        for where, value, limit in parts
        if len(value) > limit
    ]
    prose = " ".join(v for where, v, _ in parts if isinstance(v, str) and where.rpartition(".")[2] not in VERBATIM)
    expected = base(lang) in ("zh", "ja", "ko")
    if len(words(prose)) >= ENOUGH and expected != bool(detect(prose)):
        warnings.append(phrase("wrong_language"))
    return warnings


def _parts(value: Any, schema: Json, shared: Json, where: str) -> Iterator[tuple[str, Any, int]]:
    """Each text and list that has a limit."""
    schema = shared.get(schema.get("$ref", "").rpartition("/")[2], schema)
    if limit := schema.get("maxLength") or schema.get("maxItems"):
        yield where, value, limit
    if isinstance(value, dict):
        for name, part in value.items():
            yield from _parts(part, schema["properties"].get(name, {}), shared, f"{where}.{name}".lstrip("."))
    elif isinstance(value, list):
        for number, part in enumerate(value):
            yield from _parts(part, schema["items"], shared, f"{where}.{number}")
