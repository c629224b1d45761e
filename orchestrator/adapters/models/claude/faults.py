"""Sorts the API's errors into those worth another attempt and those that need something else."""

from __future__ import annotations

import re
from dataclasses import dataclass

from orchestrator.domain.errors import ContextFull, HistoryRejected, ModelUnavailable, StepFailed, WayfinderError
from orchestrator.domain.text import Text

LONGEST_WAIT = 60.0

# An error in mid-stream comes with status 200, and only its type tells what it is.
STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
    "overloaded_error": 529,
}
# These causes have no stable code, so their wording is matched loosely. A miss still ends in a clear StepFailed.
SPENDING = r"usage limit|spend(ing)? (limit|cap)|credit balance"
FULL = r"prompt is too long|exceed\w*.{0,40}context|context (size|window|length|limit).{0,40}exceed"
NO_WEB = r"web.?(search|fetch).{0,60}(not enabled|disabled|turned off)|disabled.{0,30}web.?(search|fetch)"
EDITED = r"thinking.{0,120}(signature|modified|bound|binding|prefix)|signature.{0,60}thinking|encrypted_(content|index)"


class Transient(Exception):
    """The same request may well succeed next time."""

    def __init__(self, reason: str, *, wait: float = 0, crowded: bool = False) -> None:
        super().__init__(reason)
        self.reason = reason
        self.wait = wait  # what the server asked for
        self.crowded = crowded  # fewer calls at once would help


@dataclass(frozen=True)
class ApiError:
    status: int
    type: str
    code: str
    message: str
    retry_after: str = ""

    def says(self, pattern: str) -> bool:
        return re.search(pattern, self.message, re.IGNORECASE) is not None


def classify(error: ApiError, model: str) -> Transient | WayfinderError:
    status = STATUS_OF_TYPE.get(error.type, 500) if error.status == 200 else error.status
    if remedy := _remedy(error, status, model):
        return ModelUnavailable(remedy)
    if status == 413 or error.type == "exceed_context_size_error" or (status in (400, 500) and error.says(FULL)):
        return context_full(model)
    wait = _seconds(error.retry_after)
    if status == 429:
        return Transient(Text("the API's rate limit was reached"), wait=wait, crowded=True)
    if status == 529:
        return Transient(Text("the API is overloaded"), wait=wait, crowded=True)
    if status in (408, 409) or status >= 500:
        return Transient(Text("the API failed ({status}: {detail})", status=status, detail=error.message), wait=wait)
    if error.says(EDITED):
        return HistoryRejected(Text("The API no longer accepts this conversation: {detail}", detail=error.message))
    return StepFailed(Text("The API rejected the request ({status}): {detail}", status=status, detail=error.message))


def context_full(model: str) -> ContextFull:
    return ContextFull(Text("The conversation no longer fits in the context of {model}.", model=model))


def _remedy(error: ApiError, status: int, model: str) -> Text | None:
    """What the person must do, if no call can succeed until then."""
    refused = status in (400, 403)
    if status == 401:
        return Text("The API did not accept the key. Set ANTHROPIC_API_KEY to a valid one, then run again.")
    if status == 402 or re.search("spend_limit|billing", error.code) or (refused and error.says(SPENDING)):
        return Text(
            "The account has reached a spend limit or has a billing problem. Raise the limit or add credit in the "
            "Claude Console, then run again. The API said: {detail}",
            detail=error.message,
        )
    if error.code == "organization_url_fetch_disabled" or (refused and error.says(NO_WEB)):
        return Text("Web tools are turned off for this organization. Run again with --no-web, or ask its admin.")
    if refused and error.says("retention"):
        return Text(
            "{model} needs data retention, which this organization has turned off. Turn it on in the Claude "
            "Console, or choose another model with --model or --research-model.",
            model=model,
        )
    if status in (404, 405):
        return Text(
            "The endpoint does not know the model {model}. Check --model, --research-model and ANTHROPIC_BASE_URL.",
            model=model,
        )
    if status == 403 or error.code in ("organization_on_hold", "inference_geo_required", "region_not_supported"):
        return Text(
            "This key may not use {model}. Check its permissions in the Claude Console. The API said: {detail}",
            model=model,
            detail=error.message,
        )
    return None


def _seconds(retry_after: str) -> float:
    try:
        return min(LONGEST_WAIT, max(0.0, float(retry_after)))
    except ValueError:
        return 0
