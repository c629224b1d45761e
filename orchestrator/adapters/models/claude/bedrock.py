"""Claude on Amazon Bedrock."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import anthropic
import boto3
from botocore.eventstream import ParserError
from botocore.exceptions import BotoCoreError, ClientError

from orchestrator.adapters.models.catalog import Profile
from orchestrator.adapters.models.claude.cloud import (
    Cloud,
    checked_region,
    client_options,
    not_offered,
    own_url,
    variable,
)
from orchestrator.adapters.models.faults import NO_MODEL, ApiError, Transient
from orchestrator.adapters.models.provider import Access
from orchestrator.domain.errors import ModelUnavailable
from orchestrator.domain.text import Text

# What AWS's exceptions mean, as statuses of the Messages API. In mid-stream, the name is all there is.
STATUSES = {
    "validation": 400,
    "unrecognizedclient": 401,
    "invalidsignature": 401,
    "incompletesignature": 401,
    "expiredtoken": 401,
    "throttling": 429,
    "servicequotaexceeded": 429,
    "modelerror": 500,
    "modelstreamerror": 500,
    "serviceunavailable": 529,
}
BAD_KEY = r"api key|bearer token"  # these come as a want of permission


def connect(access: Access) -> Bedrock:
    try:
        configured = boto3.Session().region_name
    except BotoCoreError as error:
        raise _no_credentials(access.quoted(error)) from None
    region = checked_region(variable("AWS_REGION") or configured, "AWS_REGION", "us-east-1")
    url = own_url("ANTHROPIC_BEDROCK_BASE_URL") or f"https://bedrock-runtime.{region}.amazonaws.com"
    key = variable("AWS_BEARER_TOKEN_BEDROCK")
    if not re.fullmatch(r"[!-~]*", key):
        source = "AWS_BEARER_TOKEN_BEDROCK"
        raise ModelUnavailable(Text("{source} has spaces or characters that no key has. Copy it again.", source=source))
    sdk = anthropic.AsyncAnthropicBedrock(aws_region=region, **client_options(url, access))
    sdk.api_key = key or None  # the SDK would take an empty variable for a key
    return Bedrock(sdk, replace(access, key=key))


class Bedrock(Cloud):
    COUNT = "inputTokens"

    def __init__(self, sdk: anthropic.AsyncAnthropicBedrock, access: Access) -> None:
        super().__init__(sdk, access)
        self._region = sdk.aws_region

    def fitted(self, profile: Profile) -> Profile:
        return replace(profile, web=False)

    def _cannot_count(self, error: anthropic.APIStatusError, model: str) -> bool:
        """Counting needs a permission of its own, and takes no inference profile such as global.anthropic.…"""
        return error.status_code in (400, 403, 404, 405, 501)

    def _described(self, error: anthropic.APIStatusError) -> ApiError:
        described = super()._described(error)
        name = error.response.headers.get("x-amzn-errortype") or described.type
        body = error.body if isinstance(error.body, dict) else {}
        return replace(
            described,
            status=STATUSES.get(name.lower().partition("exception")[0], described.status),
            message=self._access.quoted(body.get("message") or body.get("Message") or described.message),
        )

    def _fault(self, error: ApiError, model: str) -> Exception:
        if error.status == 401 or (error.status == 403 and error.says(BAD_KEY)):
            return _no_credentials(error.message)
        if error.status in (400, 403) and error.says("data retention"):
            return ModelUnavailable(
                Text(
                    "Bedrock serves {model} only if AWS may keep prompts and replies for review. To allow that for the "
                    "whole account in this region, run `{command}`. Or choose another model with --model or "
                    "--research-model. It said: {detail}",
                    model=model,
                    command=f"aws bedrock put-account-data-retention --mode aws_review --region {self._region}",
                    detail=error.message,
                )
            )
        if error.status == 404 or (error.status == 400 and error.says(f"{NO_MODEL}|inference profile")):
            return not_offered("Bedrock", model, error.message, "AWS_REGION")
        return super()._fault(error, model)

    @contextmanager
    def _sorted_errors(self, model: str) -> Iterator[None]:
        try:
            with super()._sorted_errors(model):
                yield
        except ParserError:
            raise Transient(Text("the reply was malformed")) from None
        except (BotoCoreError, ClientError, RuntimeError) as error:  # the last is how the SDK says that it found none
            raise _no_credentials(self._access.quoted(error)) from None


def _no_credentials(detail: str) -> ModelUnavailable:
    return ModelUnavailable(
        Text(
            "There are no AWS credentials that Bedrock accepts. Run `aws sso login` or `aws configure`, or set "
            "AWS_PROFILE or AWS_BEARER_TOKEN_BEDROCK, then run again. The cause: {detail}",
            detail=detail,
        )
    )
