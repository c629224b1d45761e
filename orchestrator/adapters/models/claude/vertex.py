"""Claude on Google Cloud's Vertex AI."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from urllib.parse import urlsplit

import anthropic
import google.auth
from google.auth.exceptions import GoogleAuthError

from orchestrator.adapters.models.catalog import Profile
from orchestrator.adapters.models.claude.body import SEARCHES
from orchestrator.adapters.models.claude.cloud import (
    Cloud,
    checked_region,
    client_options,
    not_offered,
    own_url,
    variable,
)
from orchestrator.adapters.models.faults import ApiError, Transient
from orchestrator.adapters.models.provider import Access
from orchestrator.domain.errors import ModelUnavailable
from orchestrator.domain.text import Text
from orchestrator.ports import Json, ToolSpec

SCOPE = "https://www.googleapis.com/auth/cloud-platform"
HOSTS = {"global": "aiplatform", "us": "aiplatform.us.rep", "eu": "aiplatform.eu.rep"}
BASIC_SEARCH = {"type": "web_search_20250305", "name": "web_search", "max_uses": SEARCHES}


def connect(access: Access) -> Vertex:
    region = checked_region(variable("CLOUD_ML_REGION"), "CLOUD_ML_REGION", "global")
    url = own_url("ANTHROPIC_VERTEX_BASE_URL") or f"https://{HOSTS.get(region, f'{region}-aiplatform')}.googleapis.com"
    if not urlsplit(url).path.strip("/"):
        url = f"{url.rstrip('/')}/v1"
    logging.getLogger("google.auth").setLevel(logging.ERROR)  # it would write across the screen
    try:
        credentials, project = google.auth.default(scopes=[SCOPE])
    except (GoogleAuthError, OSError, ValueError, AttributeError) as error:  # the last three: a file that is no key
        raise _no_credentials(access.quoted(error)) from None
    if not (project := variable("ANTHROPIC_VERTEX_PROJECT_ID") or project):
        raise ModelUnavailable(Text("Set ANTHROPIC_VERTEX_PROJECT_ID in the environment to your Google Cloud project."))
    options = client_options(url, access)
    sdk = anthropic.AsyncAnthropicVertex(region=region, project_id=project, credentials=credentials, **options)
    return Vertex(sdk, access)


class Vertex(Cloud):
    def tools(self, profile: Profile, specs: Sequence[ToolSpec], web: bool) -> list[Json]:
        return super().tools(profile, specs, False) + ([dict(BASIC_SEARCH)] if web else [])

    def _cannot_count(self, error: anthropic.APIStatusError, model: str) -> bool:
        """Only some regions and models count."""
        return error.status_code in (400, 404, 405, 501)

    def _described(self, error: anthropic.APIStatusError) -> ApiError:
        described = super()._described(error)
        match error.body:
            case [{"error": {"message": message}}, *_]:  # Google's own errors come in a list on a streaming route
                return replace(described, message=self._access.quoted(message))
        return described

    def _fault(self, error: ApiError, model: str) -> Exception:
        if error.status == 401:
            return _no_credentials(error.message)
        if error.status == 404 or (error.status == 400 and error.says("not servable|not allowed to use publisher")):
            return not_offered("Vertex AI", model, error.message, "CLOUD_ML_REGION")
        return super()._fault(error, model)

    @contextmanager
    def _sorted_errors(self, model: str) -> Iterator[None]:
        with super()._sorted_errors(model):
            try:
                yield
            except GoogleAuthError as error:
                if getattr(error, "retryable", False):
                    raise Transient(Text("the connection failed")) from None
                raise _no_credentials(self._access.quoted(error.args[0] if error.args else error)) from None


def _no_credentials(detail: str) -> ModelUnavailable:
    return ModelUnavailable(
        Text(
            "There are no Google credentials that Vertex AI accepts. Run `gcloud auth application-default login`, or "
            "set GOOGLE_APPLICATION_CREDENTIALS to a key file, then run again. The cause: {detail}",
            detail=detail,
        )
    )
