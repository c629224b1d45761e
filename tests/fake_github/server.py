"""A fake of GitHub's issue APIs on the loopback interface, with their quirks and with faults on demand."""

import json
import socketserver
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

from tests.fake_github import graph, rest
from tests.fake_github.call import Response
from tests.fake_github.state import ROLES, Refusal, Site

DROP = Response(0)  # closes the connection without a reply
VERSIONS = ("2022-11-28", "2026-03-10")
NOT_JSON = object()


@dataclass
class Request:
    method: str
    prefix: str  # "/api/v3" or "/api" on Enterprise, and not part of the path
    path: str
    query: dict
    headers: dict = field(repr=False)  # lower-case names, and no token
    body: object
    login: str | None
    status: int | None = None  # 0 if the connection was dropped

    @property
    def is_write(self):
        return self.method not in ("GET", "HEAD") and self.path != "/graphql"


@dataclass(eq=False)
class Fault:
    applies: Callable
    respond: Callable
    skip: int = 0
    times: float = 1
    after: bool = False


class FakeGitHub(Site):
    """Serves while it is entered.

    Seed and assert through `repo` (`repo.add_issue(...)`, `repo.issues[number]`) and `add_repo(name)`; hold `lock` to
    do so while requests are in flight. `references`, `mentions` and `pull_request_attempts` say what the writes would
    have set off. `page_size` caps every list. `parent_issue_id`, `sub_issues` and `dependencies` can be switched
    off, as on an older Enterprise Server.

    `before(request)` and `after(request)` run on the request's thread without the lock, so they may wait or change
    the state. Either may return a Response, or DROP, to be sent instead. If one raises, so does leaving the server.
    """

    def __init__(self, repo="acme/plans", *, port=0, accept_all=False, web_url=None):
        self._listener = Listener(("127.0.0.1", port), Handler)
        self._listener.github = self
        url = f"http://127.0.0.1:{self._listener.server_address[1]}"
        super().__init__(url, web_url or url)
        self.repo, self.accept_all = self.add_repo(repo), accept_all
        self.log, self.faults = [], []
        self.before = self.after = None
        self.lock = threading.RLock()
        self._logins, self._crashes = {}, []

    def __enter__(self):
        threading.Thread(target=self._listener.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._listener.shutdown()
        self._listener.server_close()
        if self._crashes:
            raise self._crashes[0]

    @property
    def writes(self):
        return [request for request in self.log if request.is_write]

    def token(self, login, permission="write"):
        if permission not in ROLES:
            raise ValueError(f"permission is one of {ROLES}")
        token = f"fake-token-of-{login}"
        self.roles[login], self._logins[token] = permission, login
        return token

    def fail_write(self, nth=1, *, after=False, drop=False, status=502, times=1):
        """Fails the nth write from now, before or after it takes effect."""
        response = DROP if drop else Response(status, {"message": "Server Error"})
        self.faults.append(Fault(lambda request: request.is_write, lambda _: response, nth - 1, times, after))

    def limit(self, kind="secondary", *, status=403, wait=1, times=1, skip=0, writes_only=False):
        """Refuses requests as rate-limited. A secondary limit with `wait=None` does not say for how long."""
        if kind not in ("primary", "secondary"):
            raise ValueError("kind is primary or secondary")

        def respond(request):
            if kind == "secondary":
                headers = {} if wait is None else {"retry-after": wait}
                return Response(status, {"message": "You have exceeded a secondary rate limit."}, headers)
            body = {"message": f"API rate limit exceeded for user {request.login}."}
            if request.path == "/graphql" and status == 200:
                body = {"errors": [{"type": "RATE_LIMITED", **body}]}
            return Response(status, body, quota(request, 0, wait))

        def applies(request):
            return request.path == "/graphql" if status == 200 else request.is_write or not writes_only

        self.faults.append(Fault(applies, respond, skip, times))

    def fail_query(self, kind="INTERNAL", message="Something went wrong.", *, data=None, times=1, skip=0):
        """Answers GraphQL queries with an error inside a 200. For its rate limit, `limit("primary", status=200)`."""
        response = Response(200, {"data": data, "errors": [{"type": kind, "message": message}]})
        self.faults.append(Fault(lambda request: request.path == "/graphql", lambda _: response, skip, times))

    def login_of(self, authorization):
        scheme, _, token = authorization.partition(" ")
        if scheme.lower() not in ("bearer", "token") or not token:
            return None
        with self.lock:
            if self.accept_all and token not in self._logins:
                login = f"user-{len(self._logins) + 1}"
                self._logins[token], self.roles[login] = login, "write"
            return self._logins.get(token)

    def serve(self, request):
        self.log.append(request)
        try:
            response = (self.before and self.before(request)) or self._faulty_answer(request)
            request.status = response.status
            response = (self.after and self.after(request)) or response
        except Exception as error:
            traceback.print_exc()
            self._crashes.append(error)
            response = Response(500, {"message": f"The fake failed: {error!r}"})
        request.status = response.status
        return response

    def _faulty_answer(self, request):
        with self.lock:
            applying = [fault for fault in self.faults if fault.times > 0 and fault.applies(request)]
            due = next((fault for fault in applying if fault.skip <= 0), None)
            for fault in applying:
                fault.skip -= 1
            if due is None:
                return self._answer(request)
            due.times -= 1
            if due.after:
                self._answer(request)
            return due.respond(request)

    def _answer(self, request):
        try:
            if request.login is None:
                raise Refusal(401, "Bad credentials")
            if "user-agent" not in request.headers:
                raise Refusal(403, "A request needs a User-Agent header")
            if request.headers.get("x-github-api-version", VERSIONS[0]) not in VERSIONS:
                raise Refusal(400, "That API version is not supported")
            if request.body is NOT_JSON:
                raise Refusal(400, "Problems parsing JSON")
            if (request.method, request.path) == ("POST", "/graphql") and request.prefix != "/api/v3":
                return Response(200, graph.answer(self, request))
            return rest.answer(self, request)
        except Refusal as refusal:
            return Response(refusal.status, refusal.body, refusal.headers)


def quota(request, remaining=4999, wait=3600):
    return {
        "x-ratelimit-limit": 5000,
        "x-ratelimit-remaining": remaining,
        "x-ratelimit-used": 5000 - remaining,
        "x-ratelimit-reset": int(time.time() + (wait or 0)),
        "x-ratelimit-resource": "graphql" if request.path == "/graphql" else "core",
    }


class Listener(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = 128


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # tests kill clients in mid-request
            super().handle()

    def serve(self):
        request = self.read()
        response = self.server.github.serve(request)
        if response is DROP:
            self.close_connection = True
            return
        payload = b"" if response.body is None else json.dumps(response.body).encode()
        headers = {"Content-Type": "application/json; charset=utf-8", "Content-Length": len(payload)}
        self.send_response(response.status)
        for name, value in (headers | quota(request) | response.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = serve

    def read(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        login = self.server.github.login_of(headers.pop("authorization", ""))
        try:
            body = json.loads(self.rfile.read(int(headers.get("content-length", 0))) or "null")
        except ValueError:
            body = NOT_JSON
        url = urlsplit(self.path)
        prefix = "/api" if url.path == "/api/graphql" else "/api/v3" if url.path.startswith("/api/v3/") else ""
        path, query = url.path.removeprefix(prefix), dict(parse_qsl(url.query))
        return Request(self.command, prefix, path, query, headers, body, login)

    def log_message(self, *_):
        """Requests are in FakeGitHub.log instead."""
