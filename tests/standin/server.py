"""A strict stand-in for the Messages API, on the loopback interface."""

import importlib
import json
import random
import socketserver
import threading
import time
import traceback
from collections import Counter
from dataclasses import dataclass, field

from tests.standin import prompt, rules
from tests.standin.cache import Cache
from tests.standin.chat import Chat
from tests.standin.clouds import Clouds
from tests.standin.handler import Handler
from tests.standin.replies import PASSING_FAULTS, Fault, Rejected, Reply
from tests.standin.responses import Responses


@dataclass
class Exchange:
    """One call of /v1/messages. Times are seconds since the epoch."""

    body: dict
    headers: dict = field(repr=False)
    start: float
    end: float | None = None
    status: int | None = None
    usage: dict | None = None
    reply: list | None = None
    fault: str | None = None
    raw: dict | None = field(default=None, repr=False)  # what was sent, where `body` is a translation of it
    complete: bool = False  # a whole message was sent to a client that was still there


class Routes(Responses, Chat, Clouds, Handler):
    pass


class Listener(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = 512


class StandIn:
    """Serves while it is entered.

    `scenario(request)` runs on the request's own thread, before the response starts. It returns blocks, a Reply,
    a Fault, or None for the brain's answer. If it raises, the request gets a 400 and leaving the server raises too.
    """

    def __init__(
        self, scenario=None, delay=0, *, port=0, faults=0, seed=0, log_file=None, local_context=8192, tls=None
    ):
        self.scenario, self.delay = scenario, delay
        self.requests, self.log, self.rejections = [], [], []
        self.cache, self.counts_tokens = Cache(), True
        self.serves_responses = True  # if not, it is a gateway with Chat Completions only
        self.searches = {}  # of coding agents, by query: the hits, and the rest of the reply
        self.stopping = threading.Event()
        self._faults, self._seed, self._log_file, self._local_context = faults, seed, log_file, local_context
        self._sightings = Counter()
        self._crashes = []
        self._lock = threading.Lock()
        self._listener = Listener(("127.0.0.1", port), Routes)
        self._listener.standin = self
        if tls:
            self._listener.socket = tls.wrap_socket(self._listener.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self._listener.server_address[1]}"

    def __enter__(self):
        threading.Thread(target=self._listener.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self._listener.shutdown()
        self._listener.server_close()
        if self._crashes:
            raise self._crashes[0]

    def open(self, request, headers):
        exchange = Exchange(request, {name.lower(): value for name, value in headers.items()}, time.time())
        with self._lock:
            self.requests.append(request)
            self.log.append(exchange)
        return exchange

    def close(self, exchange, complete=False):
        with self._lock:
            if exchange is None or exchange.end is not None:
                return
            exchange.complete, exchange.end = complete, time.time()
            if self._log_file:
                entry = {name: value for name, value in vars(exchange).items() if name not in ("headers", "raw")}
                with open(self._log_file, "a", encoding="utf-8") as file:
                    file.write(json.dumps(entry) + "\n")

    def check(self, request, betas, counting=False):
        try:
            rules.check(request, betas, self._local_context, counting)
        except Rejected as rejection:
            if rejection.status == 400:
                self.rejections.append(rejection.message)
            raise

    def answer(self, request):
        try:
            answer = self._drawn_fault(request)
            if answer is None and self.scenario:
                answer = self.scenario(request)
            if answer is None:
                answer = importlib.import_module("tests.standin.brain").answer(request)
        except Exception as error:
            traceback.print_exc()
            self._crashes.append(error)
            raise Rejected(f"The stand-in failed: {error!r}") from error
        return Reply(answer) if isinstance(answer, list) else answer

    def _drawn_fault(self, request):
        """Depends on the request and how often it has come, and not on the order of concurrent ones."""
        if not self._faults:
            return None
        name = prompt.digest(request.get("system"), request["messages"])
        with self._lock:
            self._sightings[name] += 1
            dice = random.Random(f"{self._seed} {name} {self._sightings[name]}")
        return Fault(dice.choice(PASSING_FAULTS)) if dice.random() < self._faults else None
