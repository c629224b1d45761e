"""Every kind of journal entry. This is a stored format: a field that an earlier format lacks is `NotRequired`.

On disk each entry also has `at`, the time of its writing, which nothing reads back.
"""

from __future__ import annotations

from typing import Any, Literal, NotRequired, TypedDict, final

Json = dict[str, Any]


@final
class Opened(TypedDict):
    """A conversation begins, with the system prompt and tools that it keeps for life. A later one starts afresh."""

    kind: Literal["open"]
    step: str
    version: NotRequired[int]
    model: str
    dialect: NotRequired[str]
    web: bool
    system: list[str]
    tools: list[Json]
    content: list[Json]
    seen: list[str]  # the keys of the news that it holds
    notes: NotRequired[Json]


class Steering(TypedDict, total=False):
    """What a message to the model means for the conversation's course."""

    seen: list[str]
    notes: Json
    must_call: list[str]
    from_person: bool
    repair: bool
    warning: bool


@final
class Sent(Steering):
    """Our message to the model."""

    kind: Literal["user"]
    content: list[Json]


@final
class Replied(TypedDict):
    kind: Literal["reply"]
    content: list[Json]
    stop_reason: str
    tokens: int
    blind: NotRequired[bool]  # a picture in the request was left out


@final
class Moved(TypedDict):
    """A call in the last reply passed its checks."""

    kind: Literal["move"]
    id: str
    name: str
    input: Json
    results: list[Json]  # of the lookups beside it


@final
class Failed(TypedDict):
    kind: Literal["failed"]
    final: bool
    message: str


@final
class Forgot(TypedDict):
    """News that the conversation has itself outdated."""

    kind: Literal["forget"]
    keys: list[str]


@final
class Answered(TypedDict):
    """The person answered a card."""

    kind: Literal["answer"]
    key: str
    answer: Json  # an Answer's fields
    card_id: NotRequired[str]
    verbatim: NotRequired[str]  # a digest of the command or path that the card asked about
    sorted: NotRequired[bool]  # it replaces that card's earlier answer, less what was private


@final
class Exchanged(TypedDict):
    """A question with its answer, as the transcript has them."""

    kind: Literal["exchange"]
    exchange: Json  # an Exchange's fields
    card: NotRequired[Json | None]  # as the model wrote it
    statements: NotRequired[list[Json]]


@final
class Supplied(TypedDict):
    """Words that reached the conversation from outside it."""

    kind: Literal["supplied"]
    exchange: Json
    statements: NotRequired[list[Json]]
    notes: NotRequired[Json]


@final
class Done(TypedDict):
    """A move's side effect, which a replay must not repeat."""

    kind: Literal["done"]
    key: str
    result: Any


@final
class Noted(TypedDict):
    kind: Literal["note"]
    notes: Json  # fields of the flow's Memory


@final
class Offered(TypedDict):
    """What the model is to be told of the paths in the person's words."""

    kind: Literal["offered"]
    told: list[str]


@final
class Allowed(TypedDict):
    """The person let the model read a path outside the project."""

    kind: Literal["allowed"]
    path: str
    written: NotRequired[str]
    checkout: str


@final
class Added(TypedDict):
    """The folders of a run's --add-dir."""

    kind: Literal["added"]
    paths: list[str]
    checkout: str


@final
class Counted(TypedDict):
    """One prompt of those that the effort's depth allows."""

    kind: Literal["prompt"]
    own_words: bool
    seen: NotRequired[list[str]]  # the resolutions that have come since the answer before


Step = Opened | Sent | Replied | Moved  # what carries a conversation
# Spelled out, because mypy does not narrow a union within a union by its keys.
Entry = (
    Opened
    | Sent
    | Replied
    | Moved
    | Failed
    | Forgot
    | Answered
    | Exchanged
    | Supplied
    | Done
    | Noted
    | Offered
    | Allowed
    | Added
    | Counted
)
