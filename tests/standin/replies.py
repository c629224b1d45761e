"""What a scenario can answer with. The server adds ids, the thinking block and the stop reason."""

import base64
from collections.abc import Callable
from dataclasses import dataclass

# kind: (status, error type, message, error code)
HTTP_FAULTS = {
    "rate_limit": (429, "rate_limit_error", "Too many requests for this minute.", None),
    "overloaded": (529, "overloaded_error", "Overloaded", None),
    "server_error": (500, "api_error", "Internal server error", None),
    "request_timeout": (408, "timeout_error", "The request took too long to arrive.", None),
    "bad_key": (401, "authentication_error", "The API key is invalid.", None),
    "forbidden": (403, "permission_error", "This key has no access to the resource.", None),
    "unknown_model": (404, "not_found_error", "model: not found", None),
    "billing": (402, "billing_error", "There is a problem with the payment method.", None),
    "spend_limit": (429, "rate_limit_error", "The tier's monthly cap is used up.", "enforced_spend_limit_reached"),
    "own_spend_limit": (400, "invalid_request_error", "The API usage limits you set have been reached.", None),
    "retention": (400, "invalid_request_error", "This model requires 30-day data retention.", None),
    "web_disabled": (400, "invalid_request_error", "Web search is not enabled for this organization.", None),
    "prompt_too_long": (400, "invalid_request_error", "prompt is too long: 1000001 tokens > 1000000 maximum", None),
    "too_large": (413, "request_too_large", "The request is too large.", None),
    "history_rejected": (400, "invalid_request_error", "Invalid `signature` in `thinking` block", None),
    "bad_request": (400, "invalid_request_error", "The request is not valid.", None),
}
# The response starts well and then goes wrong.
STREAM_FAULTS = ("mid_stream_error", "dropped", "early_eof", "silent", "garbled")
# kind: the stop reason of a response that arrives whole and is of no use
STOP_FAULTS = {
    "cut_tool_call": "max_tokens",
    "broken_tool_call": "tool_use",
    "refusal": "refusal",
    "context_full": "model_context_window_exceeded",
    "schema_enforcement_failed": "schema_enforcement_failed",
}
FAULTS = (*HTTP_FAULTS, *STREAM_FAULTS, *STOP_FAULTS)
# What --faults draws from. A silent stream is left out, as it costs the client five minutes.
PASSING_FAULTS = (
    *("rate_limit", "overloaded", "server_error", "mid_stream_error", "dropped", "early_eof"),
    *("cut_tool_call", "broken_tool_call", "schema_enforcement_failed"),
)


@dataclass(frozen=True)
class Reply:
    blocks: list
    stop_reason: str | None = None


@dataclass(frozen=True)
class Fault:
    kind: str
    retry_after: float | str | None = None
    message: str | None = None  # in place of the usual one

    def __post_init__(self):
        if self.kind not in FAULTS:
            raise ValueError(f"There is no fault {self.kind!r}. Choose from: {', '.join(FAULTS)}")


@dataclass(frozen=True)
class Pending:
    """A reply that is not ready. The response starts, and is kept alive until `poll` returns the blocks."""

    poll: Callable[[], list | None]


class Rejected(Exception):
    """The request gets an HTTP error."""

    def __init__(self, message, status=400, kind="invalid_request_error", code=None, retry_after=None):
        super().__init__(message)
        self.message, self.status, self.retry_after = message, status, retry_after
        error = {"type": kind, "message": message} | ({"details": {"error_code": code}} if code else {})
        self.body = {"type": "error", "error": error}


def call(name, /, **input):
    return {"type": "tool_use", "name": name, "input": input}


def text(words):
    return {"type": "text", "text": words}


def web_search(query, results):
    """A search and its results, each given as (url, title)."""
    found = [
        {
            "type": "web_search_result",
            "url": url,
            "title": title,
            "encrypted_content": base64.b64encode(f"{title} {url}".encode()).decode(),
            "page_age": None,
        }
        for url, title in results
    ]
    return _server_call("web_search", {"query": query}, found)


def web_fetch(url, text):
    document = {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": text}}
    return _server_call("web_fetch", {"url": url}, {"type": "web_fetch_result", "url": url, "content": document})


def web_failure(name, error_code, /, **input):
    """A use of web_search or web_fetch that failed, which the API reports inside a successful response."""
    return _server_call(name, input, {"type": f"{name}_tool_result_error", "error_code": error_code})


def _server_call(name, input, content):
    return [
        {"type": "server_tool_use", "name": name, "input": input},
        {"type": f"{name}_tool_result", "content": content},
    ]
