"""Sorts any provider's errors into those worth another attempt and those that need something else."""

from __future__ import annotations

import re
import ssl
from dataclasses import dataclass, replace

from orchestrator.adapters.models.catalog import SMALL, Profile
from orchestrator.adapters.models.provider import Access
from orchestrator.domain.errors import (
    ContextFull,
    HistoryRejected,
    ModelRefused,
    ModelUnavailable,
    StepFailed,
    WayfinderError,
)
from orchestrator.domain.pictures import pictures_in
from orchestrator.domain.text import Text
from orchestrator.ports import Request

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
SPENDING = r"usage limit|spend(ing)? (limit|cap)|credit balance|insufficient.(quota|balance|credits)"
FULL = (
    r"(prompt|input) is too long|maximum context"
    r"|exceed\w*.{0,40}context|context (size|window|length|limit).{0,40}exceed"
)
WEB = r"web.?(search|fetch)|url_fetch|server.?tool"
PICTURES = r"image|vision|multi-?modal"
NO_PICTURES = r"image input|support.{0,12} images"  # said with a 404 by OpenRouter, and a 500 by local servers
LENGTH = r"max(imum)?[_ ]((completion|output|new)[_ ])?tokens|in the (completion|output)|output tokens"
NO_MODEL = r"invalid model|not a valid model|model (not|does not) exist|model identifier is invalid"
EDITED = r"thinking.{0,120}(signature|modified|bound|binding|prefix)|signature.{0,60}thinking|encrypted_(content|index)"

SHORTEST_REPLY = 4_000  # below this, a capable model's chart would be cut off
# Each switch of a profile, and the words by which an endpoint objects to it.
SIGNS = {
    "web": rf"{WEB}|max_tool_calls|tools\W+\d+\W+(?:type|input_schema)\b\W+(?:field required|missing)",
    "thinking": r"output_config|effort|support thinking|encrypted content is not supported",
    "streamed_tools": r"eager_input_streaming",
    "caching": r"cache_control|caching|cache.?point",
    "forced_tools": r"tool_choice",
    "strict_tools": r"strict|grammar|schema|structured.output",
}


class Transient(Exception):
    """The same request may well succeed next time."""

    def __init__(self, reason: str, *, wait: float = 0, crowded: bool = False) -> None:
        super().__init__(reason)
        self.reason = reason
        self.wait = wait  # what the server asked for
        self.crowded = crowded  # fewer calls at once would help


class Cut(Transient):
    """The reply ran into max_tokens."""

    def __init__(self, max_tokens: int) -> None:
        super().__init__(Text("the reply was cut off at {tokens} tokens", tokens=max_tokens))
        self.max_tokens = max_tokens


class NoConnection(Transient):
    """Nothing answered."""


class Rejected(Exception):
    """The endpoint will not take this request, but may take a plainer one. If not, `failure` is raised."""

    def __init__(self, said: str, failure: WayfinderError) -> None:
        super().__init__(said)
        self.said, self.failure = said, failure


class NoResponses(Exception):
    """The endpoint lacks the Responses API, but may have Chat Completions."""


@dataclass(frozen=True)
class ApiError:
    status: int
    type: str
    code: str
    message: str
    retry_after: str = ""

    def says(self, pattern: str) -> bool:
        return re.search(pattern, self.message, re.IGNORECASE) is not None


def classify(error: ApiError, model: str, access: Access) -> Transient | Rejected | WayfinderError:
    status = STATUS_OF_TYPE.get(error.type, 500) if error.status == 200 else error.status
    said = f"{error.code} {error.message}"
    failed = StepFailed(Text("The API rejected the request ({status}): {detail}", status=status, detail=error.message))
    if status in (400, 403, 404) and re.search(f"{WEB}|tool_choice", said, re.IGNORECASE) and not error.says(EDITED):
        return Rejected(said, failed)
    if error.says(NO_PICTURES) and status in (404, 500):
        return Rejected(said, failed)
    if remedy := _remedy(error, status, model, access):
        return ModelUnavailable(remedy)
    too_long = error.type == "exceed_context_size_error" or error.code == "context_length_exceeded"
    if status == 413 or too_long or (status in (400, 500) and error.says(FULL)):
        return Rejected(said, context_full(model))
    wait = _seconds(error.retry_after)
    if status == 429:
        return Transient(Text("the API's rate limit was reached"), wait=wait, crowded=True)
    if status == 529:
        return Transient(Text("the API is overloaded"), wait=wait, crowded=True)
    if status in (408, 409) or status >= 500:
        return Transient(Text("the API failed ({status}: {detail})", status=status, detail=error.message), wait=wait)
    if error.says(EDITED):
        return HistoryRejected(Text("The API no longer accepts this conversation: {detail}", detail=error.message))
    if re.search("content_(filter|policy)", error.code):
        return refused(model, error.message)
    return Rejected(said, failed)


def is_unknown_model(status: int, message: str) -> bool:
    return status in (404, 405) or (status == 400 and re.search(NO_MODEL, message, re.IGNORECASE) is not None)


def connection_failed(error: BaseException, host: str) -> NoConnection | ModelUnavailable:
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLCertVerificationError):
        cause = cause.__cause__ or cause.__context__
    if cause is None:
        return NoConnection(Text("the connection failed"))
    return ModelUnavailable(
        Text(
            "The certificate of {host} is not trusted ({reason}). If your network or gateway has its own certificate "
            "authority, set SSL_CERT_FILE to the path of its certificate, then run again.",
            host=host,
            reason=getattr(cause, "verify_message", "") or cause,
        )
    )


def context_full(model: str) -> ContextFull:
    return ContextFull(Text("The conversation no longer fits in the context of {model}.", model=model))


def refused(model: str, reason: str) -> ModelRefused:
    return ModelRefused(
        Text(
            "{model} declined to answer ({reason}). Reword the question, or choose another model with --model or "
            "--research-model.",
            model=model,
            reason=reason or Text("no reason given"),
        )
    )


def _remedy(error: ApiError, status: int, model: str, access: Access) -> Text | None:
    """What the person must do, if no call can succeed until then."""
    refusal = status in (400, 403)
    if status == 401:
        return Text("The API did not accept the key. Set {name} to a valid one, then run again.", name=access.key_name)
    if refusal and error.says("workspace.id"):
        return Text(
            "This key needs a workspace. Set ANTHROPIC_WORKSPACE_ID to its id from the Claude Console, then run again. "
            "The API said: {detail}",
            detail=error.message,
        )
    out_of_money = re.search("spend_limit|billing|insufficient_quota|exceeded_current_quota", error.code + error.type)
    if status == 402 or out_of_money or (refusal and error.says(SPENDING)):
        return Text(
            "The account has reached a spend limit or has a billing problem. Raise the limit or add credit with your "
            "provider, then run again. The API said: {detail}",
            detail=error.message,
        )
    if refusal and error.says("retention"):
        return Text(
            "{model} needs data retention, which this organization has turned off. Turn it on in the Claude "
            "Console, or choose another model with --model or --research-model.",
            model=model,
        )
    if is_unknown_model(status, error.message):
        return Text(
            "The endpoint does not know the model {model}. Check --model, --research-model and {name}.",
            model=model,
            name=access.url_name,
        )
    if status == 403 or error.code in ("organization_on_hold", "inference_geo_required", "region_not_supported"):
        return Text(
            "This key may not use {model}. Check its permissions with your provider. The API said: {detail}",
            model=model,
            detail=error.message,
        )
    return None


def _seconds(retry_after: str) -> float:
    try:
        return min(LONGEST_WAIT, max(0.0, float(retry_after)))
    except ValueError:
        return 0


def reduced_profile(
    request: Request, profile: Profile, rejected: Rejected, max_tokens: int, untried: bool
) -> Profile | None:
    """Where no reason is given, pictures go first, and then web tools.

    `untried`: the model may be a small one and has not answered yet, so everything else is worth giving up too.
    """
    pictured = profile.pictures and pictures_in(request.messages)
    searches = any("input_schema" not in tool for tool in request.tools)
    switched_on = [name for name in SIGNS if getattr(profile, name) and (name != "web" or searches)]
    if re.search(LENGTH, rejected.said, re.IGNORECASE):
        if (half := max_tokens // 2) >= SHORTEST_REPLY:
            return replace(profile, max_tokens=min(half, profile.max_tokens), max_tokens_limit=half)
    elif not isinstance(rejected.failure, ContextFull):
        named = [name for name in switched_on if re.search(SIGNS[name], rejected.said, re.IGNORECASE)][:1]
        if pictured and (not named or re.search(PICTURES, rejected.said, re.IGNORECASE)):
            return replace(profile, pictures=False)
        guessed = ["web"] if "web" in switched_on else switched_on if untried and not profile.small else []
        if lost := named or guessed:
            return replace(profile, **dict.fromkeys(lost, False))  # type: ignore[arg-type]
        if not untried:
            return None
    return replace(SMALL, price=profile.price, responses=profile.responses) if untried and not profile.small else None


def notices(model: str, before: Profile, after: Profile) -> list[Text]:
    if after.small and not before.small:
        text = Text(
            "The endpoint rejected a full-size request, so {model} is treated as a small model: short replies and few "
            "tickets. WAYFINDER_SMALL_MODEL=1 starts that way.",
            model=model,
        )
        return [text]
    features = {
        "web": Text("web search"),
        "caching": Text("prompt caching"),
        "thinking": Text("a level of thinking"),
        "responses": Text("the Responses API"),
        "forced_tools": Text("forced tool calls"),
        "strict_tools": Text("strict schemas"),
        "max_tokens_limit": Text("replies of more than {tokens} tokens", tokens=after.max_tokens_limit),
    }
    return [
        Text("The endpoint does not take {feature} for {model}. Going on without.", feature=feature, model=model)
        for name, feature in features.items()
        if getattr(before, name) != getattr(after, name)
    ]
