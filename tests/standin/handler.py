"""One connection to the stand-in: routes, authentication, and responses sent well or badly."""

import json
import select
import socket
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

from tests.standin import agents, prompt, wire
from tests.standin.replies import HTTP_FAULTS, STREAM_FAULTS, Fault, Pending, Rejected, Reply

TICK = 0.05


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        """The server keeps its own log."""

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        self.standin, self.exchange, self.started = self.server.standin, None, False
        body = self.rfile.read(length := int(self.headers.get("content-length", 0)))
        if len(body) < length:  # the client died while sending, so there is no request
            return
        try:
            try:
                self._route(urlsplit(self.path).path, body)
            except Rejected as rejection:
                self._reject(rejection)
        finally:
            self.standin.close(self.exchange)

    do_POST = do_GET

    def _route(self, path, body):
        route = f"{self.command} {path}"
        try:
            request = json.loads(body)
        except ValueError:
            request = None
        if agents.serve(self, route, request):
            return
        if route == "POST /v1/messages":
            self.exchange = self.standin.open(request, self.headers)
        if not (self.headers.get("x-api-key") or self.headers.get("authorization", "").removeprefix("Bearer").strip()):
            raise Rejected("An API key is required.", 401, "authentication_error")
        betas = self.headers.get("anthropic-beta", "")
        if route == "POST /v1/messages":
            self.standin.check(request, betas)
            self._answer(request)
        elif route == "POST /v1/messages/count_tokens" and self.standin.counts_tokens:
            self.standin.check(request, betas, counting=True)
            self._send_json(200, {"input_tokens": prompt.prompt_tokens(request)})
        elif (model := route.removeprefix("GET /v1/models/")) in prompt.HOSTED:
            limits = {"max_input_tokens": prompt.CONTEXT, "max_tokens": prompt.MOST_OUTPUT}
            about = {"display_name": model, "created_at": "2026-01-01T00:00:00Z", "lifecycle": "active"}
            self._send_json(200, {"type": "model", "id": model, **about, **limits})
        else:
            raise Rejected(f"Not found: {path}", 404, "not_found_error")

    def _answer(self, request):
        usage, entries = self.standin.cache.look_up(request)
        answer = self.standin.answer(request)
        fault = answer if isinstance(answer, Fault) else None
        if fault:
            self.exchange.fault = fault.kind
            if fault.kind in HTTP_FAULTS:
                status, kind, message, code = HTTP_FAULTS[fault.kind]
                raise Rejected(fault.message or message, status, kind, code, fault.retry_after)
            answer = wire.spoiled(request, fault.kind)
        self.standin.cache.store(entries)
        opening = wire.opening(request, usage)
        self.exchange.usage = opening["usage"]
        if request.get("stream"):
            self._start(200, "text/event-stream")
            self._send_events([{"type": "message_start", "message": opening}])
        whole = wire.message(request, self._when_ready(answer), usage)
        if fault and fault.kind in STREAM_FAULTS:
            self._break_off(whole, fault)
            return
        self.exchange.usage, self.exchange.reply = whole["usage"], whole["content"]
        if self.started:
            self._send_events(wire.events(whole))
            self._finish(complete=True)
        else:
            self._send_json(200, wire.unstreamed(whole))

    def _when_ready(self, answer):
        """The delay stands for the time spent writing, so a stream has begun by now and gets pings meanwhile."""
        due = time.monotonic() + self.standin.delay
        while True:
            if isinstance(answer, Pending) and (blocks := answer.poll()) is not None:
                answer = Reply(blocks)
            left = TICK if isinstance(answer, Pending) else due - time.monotonic()
            if left <= 0:
                return answer
            self._pause(min(left, TICK))
            if self.started:
                self._send_events([{"type": "ping"}])

    def _break_off(self, whole, fault):
        if self.started:
            self._send_events(list(wire.events(whole))[:-3])
        while fault.kind == "silent":
            self._pause(TICK)
        if fault.kind == "dropped" or not self.started:
            raise ConnectionAbortedError
        if fault.kind == "mid_stream_error":
            self._send_events([Rejected(fault.message or "Overloaded", kind="overloaded_error").body])
        elif fault.kind == "garbled":
            self._send(b'event: content_block_delta\ndata: {"type": \n\n')
        self._finish(complete=False)

    def _pause(self, seconds):
        """Raises if the client has hung up or the server is stopping."""
        readable, _, _ = select.select([self.connection], [], [], seconds)
        if self.standin.stopping.is_set() or (readable and not self.connection.recv(1, socket.MSG_PEEK)):
            raise ConnectionAbortedError

    def _reject(self, rejection):
        wait = {} if rejection.retry_after is None else {"retry-after": str(rejection.retry_after)}
        self._send_json(rejection.status, rejection.body, wait)

    def _send_json(self, status, value, headers=None):
        self._start(status, "application/json", headers)
        self._send(json.dumps(value).encode())
        self._finish(complete=status == 200)

    def _start(self, status, content_type, headers=None):
        self.started = True
        if self.exchange:
            self.exchange.status = status
        self.send_response(status)
        for name, value in {"content-type": content_type, "transfer-encoding": "chunked", **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()

    def _send_events(self, events):
        self._send("".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events).encode())

    def _send(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def _finish(self, complete):
        # The log is written before the last chunk, so a client that has its reply finds the entry finished.
        self._pause(0)
        self.standin.close(self.exchange, complete)
        self.wfile.write(b"0\r\n\r\n")
