"""Waiting for GitHub in a way that the person can see, and can stop."""

from __future__ import annotations

import asyncio
import math
import sys
import time
from argparse import Namespace
from contextlib import suppress

from orchestrator.app.arguments import current_language, current_screen
from orchestrator.domain.errors import WayfinderError
from orchestrator.domain.text import Text
from orchestrator.frontends.messages import translate
from orchestrator.ports import Notice
from orchestrator.trackers.github.api import GitHubFailed

BRIEF = 3  # seconds that pass without a word
POLL = 0.05


class RateLimitWait:
    """Under asyncio, Ctrl-C only cancels the main task, so a tracker's thread has to watch for that."""

    def __init__(self, args: Namespace) -> None:
        self._args, self._main = args, _current_task()

    def check(self) -> None:
        if not (self._main and self._main.cancelling()):
            return
        if _current_task():
            raise asyncio.CancelledError
        raise WayfinderError(Text("Stopped. Every answer given so far is kept."))

    def hold(self, seconds: float) -> None:
        self.check()
        if seconds > BRIEF:
            self._announce(seconds)
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            time.sleep(min(left, POLL))
            self.check()

    def _announce(self, seconds: float) -> None:
        screen = current_screen()
        if screen and not screen.plain and _current_task():  # the loop reads the keys, so Ctrl-C would go unheard
            refuse_to_wait(seconds)
        text = Text("GitHub's rate limit is reached. Waiting {seconds} s; Ctrl-C stops.", seconds=math.ceil(seconds))
        if screen and self._main:
            screen.emit(Notice(text, "warning"))
        else:  # standard output may be for JSON
            with suppress(OSError):
                print(translate(text, current_language(self._args)), file=sys.stderr, flush=True)


def refuse_to_wait(seconds: float) -> None:
    text = Text("GitHub's rate limit is reached. Run this again in {seconds} s.", seconds=math.ceil(seconds))
    raise GitHubFailed(text, 429)


def _current_task() -> asyncio.Task[object] | None:
    try:
        return asyncio.current_task()
    except RuntimeError:  # no loop runs on this thread
        return None
