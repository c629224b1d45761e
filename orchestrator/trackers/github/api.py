"""Requests to GitHub: one at a time, paced, and never to any address but the configured API's."""

from __future__ import annotations

import math
import re
import threading
import time
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from itertools import count
from typing import Any

import httpx2

from orchestrator.domain.errors import WayfinderError
from orchestrator.domain.text import Text, shorten
from orchestrator.network import transport
from orchestrator.ports import Json
from orchestrator.trackers.github.address import graphql_url, host_of

VERSION = "2026-03-10"
TRIES, LIMIT_TRIES = 3, 6


class GitHubFailed(WayfinderError):
    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class NoReply(GitHubFailed):
    """The connection or the server failed. A write may have been made all the same."""


@dataclass(frozen=True)
class Waits:
    pace: float = 1.0  # seconds between writes, as GitHub asks
    backoff: float = 0.5  # before the first retry
    hold: Callable[[float], None] = time.sleep  # sits out a rate limit, or raises
    between: Callable[[], None] = lambda: None  # called where a long series of writes can stop; raises to stop it
    tries: int = TRIES
    timeout: float = 30
    sleep: Callable[[float], None] = time.sleep
    clock: Callable[[], float] = time.monotonic


class Api:
    def __init__(self, url: str, token: str, waits: Waits) -> None:
        self._url, self.host, self.waits = url.rstrip("/"), host_of(url), waits
        headers = {
            "Authorization": f"Bearer {token}",
            "Accept": "application/vnd.github+json",
            "User-Agent": "wayfinder-orchestrator",
            "X-GitHub-Api-Version": VERSION,
        }
        self._client = httpx2.Client(headers=headers, follow_redirects=False, transport=transport(url))
        weakref.finalize(self, self._client.close)
        self._turn = threading.Lock()
        self._next_write = self._limited_until = -math.inf

    def query(self, query: str, **variables: object) -> Json:
        """What does not exist is None. Any other error fails the whole query, so that no map is read in part."""
        reply = self._send("POST", graphql_url(self._url), {"query": query, "variables": variables}, self.waits.tries)
        errors = [error for error in reply.get("errors") or () if error.get("type") != "NOT_FOUND"]
        if errors or not isinstance(data := reply.get("data"), dict):
            raise self._refused(200, " ".join(str(error.get("message")) for error in errors))
        return data

    def get(self, path: str) -> Json:
        return self._send("GET", self._url + path, None, self.waits.tries)

    def write(self, method: str, path: str, body: Json | None = None) -> Json:
        """For a write that can be repeated without harm."""
        return self._send(method, self._url + path, body, self.waits.tries, paced=True)

    def create(self, path: str, body: Json) -> Json:
        """After NoReply the caller must look for the thing before it tries again."""
        return self._send("POST", self._url + path, body, 1, paced=True)

    def await_turn(self) -> None:
        """Returns once a write could go at once."""
        if (left := self._next_write - self.waits.clock()) > 0:
            self.waits.sleep(left)

    def back_off(self, failures: int) -> None:
        self.waits.sleep(self.waits.backoff * 2 ** (failures - 1))

    def _send(self, method: str, url: str, body: Json | None, tries: int, paced: bool = False) -> Json:
        with self._turn:
            for attempt in count(1):
                try:
                    return self._read(self._within_limits(method, url, body, paced))
                except NoReply:
                    if attempt >= tries:
                        raise
                    self.back_off(attempt)
        raise AssertionError

    def _within_limits(self, method: str, url: str, body: Json | None, paced: bool) -> httpx2.Response:
        for refusals in range(LIMIT_TRIES):
            # The time is remembered, so that after an interrupted wait the next request does not go early either.
            if (left := self._limited_until - self.waits.clock()) > 0:
                self.waits.hold(left)
            self._limited_until = -math.inf
            response = self._request(method, url, body, paced)
            if (seconds := _limit(response, refusals)) is None:
                return response
            self._limited_until = self.waits.clock() + seconds
        raise GitHubFailed(Text("GitHub still refuses requests as too many. Run this again later."), 429)

    def _request(self, method: str, url: str, body: Json | None, paced: bool) -> httpx2.Response:
        if paced:
            self.await_turn()
        try:
            response = self._client.request(method, url, json=body, timeout=self.waits.timeout)
            too_new = response.status_code == 400 and "version" in response.text.lower()
            if too_new and "X-GitHub-Api-Version" in self._client.headers:  # an older Enterprise Server
                del self._client.headers["X-GitHub-Api-Version"]
                response = self._client.request(method, url, json=body, timeout=self.waits.timeout)
            return response
        except httpx2.HTTPError as error:
            raise self._no_reply(str(error) or type(error).__name__) from error
        finally:
            if paced:
                self._next_write = self.waits.clock() + self.waits.pace

    def _read(self, response: httpx2.Response) -> Json:
        status, reply = response.status_code, _json(response)
        if status >= 500:
            raise self._no_reply(f"HTTP {status}")
        if status == 401:
            text = Text("{host} does not accept the token. Set GITHUB_TOKEN to one that works.", host=self.host)
            raise GitHubFailed(text, status)
        if 300 <= status < 400:
            text = Text("{host} redirects this request, and we follow no redirect. Has it moved?", host=self.host)
            raise GitHubFailed(text, status)
        if status >= 400:
            details = (error.get("message", "") for error in reply.get("errors") or () if isinstance(error, dict))
            raise self._refused(status, " ".join(map(str, [reply.get("message", ""), *details])))
        if not reply and status != 204:
            raise self._no_reply(Text("the reply is not GitHub's"))
        return reply

    def _no_reply(self, reason: str) -> NoReply:
        return NoReply(Text("Could not reach {host}: {reason}. Run this again later.", host=self.host, reason=reason))

    def _refused(self, status: int, reason: str) -> GitHubFailed:
        said = Text("GitHub refused a request ({status}): {reason}", status=status, reason=shorten(reason, 500))
        if status in (403, 404):
            said = Text("{said}\nCheck that the token may read and write this repository's issues.", said=said)
        return GitHubFailed(said, status)


def _json(response: httpx2.Response) -> Json:
    try:
        reply: Any = response.json()
    except ValueError:
        return {}
    return reply if isinstance(reply, dict) else {}


def _limit(response: httpx2.Response, refusals: int) -> float | None:
    """How long to wait, if the reply is a rate limit. Any other 403 is about permissions."""
    status, headers = response.status_code, response.headers
    spent = headers.get("x-ratelimit-remaining") == "0"
    if status == 200:
        errors = _json(response).get("errors") if '"errors"' in response.text else None
        limited = bool(errors) and bool(re.search(r"(?i)rate.limit", str(errors)))
    else:
        worded = status == 403 and re.search(r"(?i)rate limit|abuse", response.text)
        limited = status == 429 or (status == 403 and bool(spent or "retry-after" in headers or worded))
    if not limited:
        return None
    if headers.get("retry-after", "").isdecimal():
        return float(headers["retry-after"])
    if spent and headers.get("x-ratelimit-reset", "").isdecimal():
        return max(int(headers["x-ratelimit-reset"]) - _server_time(response), 0) + 1
    return 60.0 * (1 << refusals)


def _server_time(response: httpx2.Response) -> float:
    """Our own clock may be minutes out."""
    try:
        return parsedate_to_datetime(response.headers.get("date", "")).timestamp()
    except ValueError:
        return time.time()
