"""Bedrock's and Vertex's routes. A request is turned into a Messages one, and its answer back into the cloud's form."""

import base64
import hashlib
import hmac
import json
import re
import struct
import zlib
from urllib.parse import parse_qs, quote, unquote

from tests.standin import prompt
from tests.standin.replies import Rejected

AWS_SECRET, AWS_KEY, GOOGLE_TOKEN = "dummy-secret-for-tests", "dummy-bedrock-key", "dummy-google-token"
BEDROCK = re.compile(r"(?:/v1)?/model/(?P<model>[^/]+)/(?P<verb>invoke|invoke-with-response-stream|count-tokens)")
VERTEX = re.compile(
    r"(?:/v1)?/projects/[\w-]+/locations/[\w-]+/publishers/anthropic/models/"
    r"(?P<model>[^/:]+):(?P<verb>rawPredict|streamRawPredict)"
)
DEFAULT_RETENTION = "ap-south-1"  # the one region in which the account has not allowed AWS to keep data
NEEDS_RETENTION = "claude-opus-5-6"
SERVER_TOOLS = {"bedrock": (), "vertex": ("web_search_20250305",)}
# A status of the Messages API: how AWS says the same.
AWS_ERRORS = {
    401: (403, "UnrecognizedClientException"),
    403: (403, "AccessDeniedException"),
    404: (404, "ResourceNotFoundException"),
    408: (408, "ModelTimeoutException"),
    429: (429, "ThrottlingException"),
    500: (500, "InternalServerException"),
    529: (503, "ServiceUnavailableException"),
}
# These are answered by Google. The rest are Anthropic's, and pass through.
GOOGLE_ERRORS = {401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}


class Clouds:
    """Goes before Handler among a class's bases."""

    cloud = None

    def _route(self, path, body):
        self.cloud = None
        if self.command == "POST" and path == "/token":
            self._grant_token(parse_qs(body.decode()))
        elif self.command == "POST" and (found := BEDROCK.fullmatch(path)):
            self.cloud = "bedrock"
            self._bedrock(unquote(found["model"]), found["verb"], body)
        elif self.command == "POST" and (found := VERTEX.fullmatch(path)):
            self.cloud = "vertex"
            self._vertex(unquote(found["model"]), found["verb"], body)
        else:
            super()._route(path, body)

    def _grant_token(self, form):
        if form.get("assertion", [""])[0].count(".") == 2 or form.get("refresh_token") == ["dummy"]:
            self._send_json(200, {"access_token": GOOGLE_TOKEN, "expires_in": 3600, "token_type": "Bearer"})
        else:
            self._send_json(400, {"error": "invalid_grant", "error_description": "The grant has expired."})

    def _bedrock(self, model, verb, body):
        if self.headers.get("authorization") != f"Bearer {AWS_KEY}" and not self._is_signed(body):
            raise Rejected("The security token is not valid.", 401)
        request, counting = json.loads(body), verb == "count-tokens"
        if counting:
            if not model.startswith("anthropic."):
                raise Rejected("This model does not support counting tokens.")
            request = json.loads(base64.b64decode(request["input"]["invokeModel"]["body"]))
        if not re.match(r"(\w+\.)?anthropic\.", model):
            raise Rejected("The provided model identifier is invalid.")
        self._forbid(request, "model", "stream")
        if NEEDS_RETENTION in model and not counting and f"/{DEFAULT_RETENTION}/" in self.headers["authorization"]:
            said = "data retention mode 'default' is not available for this model"
            raise Rejected(f"The model returned the following errors: {said}")
        self._serve(request | {"model": model, "stream": verb.endswith("stream")}, counting)

    def _vertex(self, model, verb, body):
        if self.headers.get("authorization") != f"Bearer {GOOGLE_TOKEN}":
            raise Rejected("The request has no valid access token.", 401)
        request, counting = json.loads(body), model == "count-tokens"
        if not counting:
            self._forbid(request, "model")
            request["model"] = model
        if request["model"] not in prompt.HOSTED or (counting and not self.standin.counts_tokens):
            raise Rejected(f"Publisher model {model} was not found.", 404)
        self._serve(request, counting)

    def _serve(self, request, counting):
        if not re.fullmatch(rf"({self.cloud}-)?\d{{4}}-\d\d-\d\d", request.pop("anthropic_version", "")):
            self._refuse("anthropic_version: Field required")
        if request.get("messages") == []:  # a probe, which means to be refused
            raise Rejected("messages: at least one is needed")
        if not counting:
            self.exchange = self.standin.open(request, self.headers)
        self._forbid(request, "cache_control", "service_tier", "inference_geo", "container", "speed")
        for number, tool in enumerate(request.get("tools", [])):
            if tool.get("type", "custom") not in ("custom", *SERVER_TOOLS[self.cloud]):
                self._refuse(f"tools.{number}: the type {tool['type']} is not one of those expected")
        self.standin.check(request, ",".join(request.pop("anthropic_beta", [])), counting)
        if counting:
            name = "inputTokens" if self.cloud == "bedrock" else "input_tokens"
            self._send_json(200, {name: prompt.prompt_tokens(request)})
        else:
            self._answer(request)

    def _forbid(self, request, *fields):
        for field in request.keys() & fields:
            self._refuse(f"{field}: Extra inputs are not permitted")

    def _refuse(self, message):
        self.standin.rejections.append(message)
        raise Rejected(message)

    def _is_signed(self, body):
        """Signature Version 4."""
        form = r"AWS4-HMAC-SHA256 Credential=\w+/(\d+/[\w-]+/bedrock/aws4_request), SignedHeaders=(.+), Signature=(\w+)"
        if not (found := re.fullmatch(form, self.headers.get("authorization", ""))):
            return False
        scope, names, signature = found.groups()
        headers = "".join(f"{name}:{' '.join(self.headers.get(name, '').split())}\n" for name in names.split(";"))
        canonical = "\n".join(("POST", quote(self.path), "", headers, names, hashlib.sha256(body).hexdigest()))
        signed = ("AWS4-HMAC-SHA256", self.headers["x-amz-date"], scope, hashlib.sha256(canonical.encode()).hexdigest())
        key = f"AWS4{AWS_SECRET}".encode()
        for part in (*scope.split("/"), "\n".join(signed)):
            key = hmac.digest(key, part.encode(), "sha256")
        return key.hex() == signature

    def _reject(self, rejection):
        status, message = rejection.status, rejection.message
        if self.cloud == "bedrock":
            status, name = AWS_ERRORS.get(status, (400, "ValidationException"))
            self._send_json(status, {"message": message}, {"x-amzn-errortype": f"{name}:bedrock"})
        elif self.cloud == "vertex" and status in GOOGLE_ERRORS:
            error = {"error": {"code": status, "message": message, "status": GOOGLE_ERRORS[status]}}
            self._send_json(status, [error] if self.path.endswith("streamRawPredict") else error)
        else:
            super()._reject(rejection)

    def _start(self, status, content_type, headers=None):
        binary = self.cloud == "bedrock" and content_type == "text/event-stream"
        super()._start(status, "application/vnd.amazon.eventstream" if binary else content_type, headers)

    def _send_events(self, events):
        if self.cloud != "bedrock":
            super()._send_events(events)
        elif frames := b"".join(_frame(event) for event in events if event["type"] != "ping"):
            self._send(frames)


def _frame(event):
    """One message of AWS's event stream. An error's text may start with the exception to send, and a colon."""
    if event["type"] == "error":
        named = re.match(r"(\w+Exception):", message := event["error"]["message"])
        headers = {":message-type": "exception", ":exception-type": named[1] if named else "modelStreamErrorException"}
        payload = {"message": message}
    else:
        headers = {":message-type": "event", ":event-type": "chunk"}
        payload = {"bytes": base64.b64encode(json.dumps(event).encode()).decode()}
    head = b"".join(
        struct.pack(f">B{len(name)}sBH{len(value)}s", len(name), name.encode(), 7, len(value), value.encode())
        for name, value in (headers | {":content-type": "application/json"}).items()
    )
    data = json.dumps(payload).encode()
    return _with_checksum(_with_checksum(struct.pack(">II", 16 + len(head) + len(data), len(head))) + head + data)


def _with_checksum(data):
    return data + struct.pack(">I", zlib.crc32(data))
