"""The one limit on what a person says at once, wherever it comes in."""

from __future__ import annotations

from orchestrator.domain.errors import UsageError
from orchestrator.domain.text import Text

LONGEST_ANSWER = 100_000  # characters; it is sent with every later call of its conversation
LARGEST_DOCUMENT = 2 * 1024 * 1024  # bytes of a returned questionnaire or an edited draft


def too_long(text: str) -> bool:
    return len(text) > LONGEST_ANSWER


def refusal(what: str = Text("That answer")) -> Text:
    return Text(
        "{what} is over the limit of {limit} characters, and was not taken. Put the text in a file, and name the file.",
        what=what,
        limit=f"{LONGEST_ANSWER:,}",
    )


def require_short(text: str | None, what: str) -> None:
    if text and too_long(text):
        raise UsageError(refusal(what))


def require_small(data: bytes, name: str) -> None:
    if len(data) > LARGEST_DOCUMENT:
        raise UsageError(Text("{name} is over the limit of 2 MB, and was not taken.", name=name))
