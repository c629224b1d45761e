"""What the commands that edit one ticket share. They need no model and no key."""

from __future__ import annotations

import sys
from argparse import Namespace
from dataclasses import dataclass

from orchestrator.adapters.project import user_name
from orchestrator.app.arguments import root_of, screen_for
from orchestrator.app.efforts import existing
from orchestrator.app.settings import load_settings
from orchestrator.domain.changes import Change
from orchestrator.domain.encoding import decode
from orchestrator.domain.errors import UsageError
from orchestrator.domain.limits import LARGEST_DOCUMENT, refusal, require_short
from orchestrator.domain.map import Map
from orchestrator.domain.quotations import typed_sentences
from orchestrator.domain.redaction import KeyWouldBeLost, keeping_keys
from orchestrator.domain.statements import gist_of, statements_in
from orchestrator.domain.text import Text, one_line, shorten
from orchestrator.domain.ticket import LONGEST_GIST
from orchestrator.ports import Notice, Tone, Tracker


@dataclass(frozen=True)
class OpenMap:
    args: Namespace
    tracker: Tracker
    map: Map

    @classmethod
    def open(cls, args: Namespace) -> OpenMap:
        tracker = existing(args)
        tracker.finish_writes()
        opened = cls(args, tracker, tracker.load().require_merged())
        return opened._with_shared_claims() if getattr(args, "push", False) else opened

    def _with_shared_claims(self) -> OpenMap:
        from orchestrator.app.wiring import with_shared_claims  # only --push waits for these imports
        from orchestrator.trackers.sharing import SharedClaims

        tracker = with_shared_claims(self.tracker, lambda text: self.say(text, "warning"))
        if isinstance(tracker, SharedClaims) and self.args.command == "release":
            return OpenMap(self.args, tracker, tracker.overrule(self.args.ticket))
        return OpenMap(self.args, tracker, self.map)

    @property
    def who(self) -> str:
        if getattr(self.args, "by", None) is None:
            return user_name(root_of(self.args))
        return one_line(given(self.args, self.args.by, "--by"))

    def reword(self, *changes: Change) -> None:
        """A key that was typed has been redacted, and nobody can tell whether it was the one that the text holds."""
        redact = load_settings(root_of(self.args)).redact
        if any(keeping_keys(change, self.map, redact) != change for change in changes):
            raise KeyWouldBeLost
        self.tracker.apply(*changes)

    def say(self, text: str, tone: Tone = "good") -> None:
        screen_for(self.args, self.map).emit(Notice(text, tone))


def given(args: Namespace, value: str, name: str) -> str:
    """Text that is fit for the map, where no key may go."""
    require_short(value, name)
    if not value.strip():
        raise UsageError(Text("{name} is empty.", name=name))
    if any("\ud800" <= char <= "\udfff" or char == "\0" for char in value):
        raise UsageError(Text("{name} is not readable text. Pass it as UTF-8.", name=name))
    return load_settings(root_of(args)).redact(value)


def prose(args: Namespace, value: str, name: str) -> str:
    """The same, from standard input if the value is -."""
    if value == "-":
        if len(data := sys.stdin.buffer.read(LARGEST_DOCUMENT)) == LARGEST_DOCUMENT:  # too long in any encoding
            raise UsageError(refusal(name))
        value = decode(data, "standard input").text
    return given(args, value, name)


def gist_for(args: Namespace, answer: str) -> str:
    if args.gist is not None:
        return one_line(given(args, args.gist, "--gist"))
    opening = next(iter(typed_sentences(answer)), answer)
    return gist_of(statements_in(answer)) or shorten(opening, LONGEST_GIST)
