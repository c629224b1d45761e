"""Sorts the errors of OpenAI and of the services that follow it."""

from __future__ import annotations

import re
from dataclasses import replace

import openai

from orchestrator.adapters.models.faults import ApiError, Transient, classify
from orchestrator.adapters.models.provider import Access
from orchestrator.domain.errors import HistoryRejected, ModelUnavailable
from orchestrator.domain.text import Text

BAD_KEY = r"api key (is )?not valid|valid api key|incorrect api key"  # Gemini and xAI say so with a 400
NO_TOOLS = r"not support tools|support tool use|enable-auto-tool-choice|--jinja|(tool|function) calling.{0,20}not supp"
REASONING = r"reasoning_(content|details)|thought.signature"
ITEMS = r"encrypted content.{0,200}(verified|decrypted)|item with id|without its required"
NO_ROUTE = r"not implemented|responses (api|endpoint) is not supported|use \S*chat/completions"
FILTERED = r"data_inspection_failed|invalid_prompt|policy"
# An error in mid-stream has no status of its own.
STATUS_OF_CODE = {"rate_limit": 429, "context_length|image|invalid_(prompt|encrypted)|policy": 400}


def sort(error: openai.APIError, model: str, access: Access) -> Exception:
    """What to raise in its place."""
    said = _described(error, access)
    if said.says(NO_TOOLS):
        return ModelUnavailable(
            Text(
                "{model} cannot call tools at this endpoint, and planning needs that. Turn on tool calling in the "
                "server, or choose another model with --model or --research-model. The API said: {detail}",
                model=model,
                detail=said.message,
            )
        )
    if said.code == "tool_use_failed":
        return Transient(Text("a tool call arrived incomplete"))
    if said.status in (400, 404, 422) and said.says(f"{REASONING}|{ITEMS}"):
        return HistoryRejected(Text("The API no longer accepts this conversation: {detail}", detail=said.message))
    if re.search(FILTERED, said.code) or said.says("content exists risk"):  # Qwen's, OpenAI's and DeepSeek's filters
        said = replace(said, code="content_filter")
    return classify(replace(said, status=401) if said.says(BAD_KEY) else said, model, access)


def _described(error: openai.APIError, access: Access) -> ApiError:
    body = error.body[0] if isinstance(error.body, list) and error.body else error.body  # Gemini's is in a list
    body = body.get("error", body) if isinstance(body, dict) else body
    fields = body if isinstance(body, dict) else {"message": body}
    message = fields.get("message") or fields.get("detail") or error.message
    if isinstance(about := fields.get("metadata"), dict) and about.get("raw"):  # what OpenRouter's supplier said
        message = f"{message}: {about['raw']}"
    code = str(fields.get("code") or "")
    if isinstance(error, openai.APIStatusError):
        status, wait = error.status_code, error.response.headers.get("retry-after", "")
    else:  # in mid-stream
        status, wait = _status_of(code), ""
    return ApiError(status, str(fields.get("type") or ""), code, access.quoted(message), wait)


def _status_of(code: str) -> int:
    if code.isdecimal() and 400 <= int(code) < 600:
        return int(code)
    return next((status for sign, status in STATUS_OF_CODE.items() if re.search(sign, code)), 200)


def lacks_route(error: openai.APIStatusError) -> bool:
    lacks = error.status_code in (404, 405, 501) or re.search(NO_ROUTE, error.message, re.IGNORECASE)
    return bool(lacks) and not re.search(ITEMS, error.message, re.IGNORECASE)


def needs_responses(model: str, detail: str) -> ModelUnavailable:
    return ModelUnavailable(
        Text(
            "{model} calls tools only on the Responses API. If this endpoint has no /responses, use one that has, or "
            'choose another model with --model or --research-model. If it has, set "responses": true for the model in '
            "the model table. The API said: {detail}",
            model=model,
            detail=detail,
        )
    )
