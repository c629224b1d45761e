"""The live page's state, and the person who answers on it. The server only carries it to and fro."""

from __future__ import annotations

import asyncio
import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from orchestrator.domain.errors import WayfinderError
from orchestrator.domain.map import Map
from orchestrator.domain.prompt import CORRECT, Objection
from orchestrator.domain.text import Text, digest
from orchestrator.frontends.browser import desk
from orchestrator.frontends.browser.kept import Kept
from orchestrator.frontends.page import document
from orchestrator.frontends.page.changes import changes, lines_of
from orchestrator.frontends.page.markup import Html, Writer
from orchestrator.frontends.page.plan import Plan, Variant
from orchestrator.ports import Activity, Card, Event, Json, Notice, Passage, Spent, TicketShown, Typed

SETTLING, POLLING = 0.05, 2.0  # seconds: before the plan is read after an event, and between readings with none
LONGEST_PAST = 200  # happenings
DESK = ("past", "feed", "busy", "card")


class Status(Protocol):
    lang: str
    spent: Spent | None

    @property
    def activities(self) -> list[Activity]: ...


class LivePage:
    def __init__(self, status: Status, redact: Callable[[str], str]) -> None:
        self._status, self._redact, self._loop = status, redact, asyncio.get_running_loop()
        self.frames = os.urandom(12).hex()  # a prototype can read its own address, so that must not hold the secret
        self.kept = Kept()
        self._file: Path | None = None
        self.changed = asyncio.Event()  # set, and replaced, whenever a part changes
        self.ended, self.watchers = False, 0
        self._plan, self._plan_parts = Plan(Map("")), dict[str, Html]()
        self._drawn_as: object = None
        self._read: Callable[[], Plan] | None = None
        self._polls = False
        self._stale, self._reading = asyncio.Event(), asyncio.Lock()
        self._happenings: list[desk.Happening] = []
        self._card: Card | None = None
        self._card_id, self._card_html = "", Html()
        self._answer: asyncio.Future[Typed] | None = None

    def follow(self, read: Callable[[], Plan], kept_in: Path, polls: bool) -> None:
        """Once the effort is known. `read` blocks. With `polls`, edits by hand show without an event."""
        self._read, self._file, self._polls = read, kept_in, polls
        self.kept = Kept.read(kept_in) if kept_in.exists() else self.kept
        self._stale.set()

    def hear(self, event: Event) -> None:
        """From any thread."""
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._hear, event)

    def _hear(self, event: Event) -> None:
        if isinstance(event, TicketShown):
            event = Passage(event.ticket.answer or event.ticket.question, event.ticket.title)
        if isinstance(event, Notice | Passage):
            self._happenings = [*self._happenings[-LONGEST_PAST:], event]
            self._stale.set()
        self._tell()

    def _tell(self) -> None:
        changed, self.changed = self.changed, asyncio.Event()
        changed.set()

    async def keep_fresh(self) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(POLLING if self._polls else None):
                    await self._stale.wait()
            await asyncio.sleep(SETTLING)
            self._stale.clear()
            if self.watchers:
                await self.refresh()

    async def refresh(self) -> None:
        """A map that cannot be read just now stays as it was last shown. The run itself says why."""
        async with self._reading:
            try:
                plan = await asyncio.to_thread(self._read) if self._read else self._plan
            except WayfinderError:
                return
            if (wanted := (plan, self._status.lang, self.kept.before)) != self._drawn_as:
                self._plan, self._drawn_as = plan, wanted
                self._plan_parts = await asyncio.to_thread(self._draw, *wanted)
                self._tell()

    def _draw(self, plan: Plan, lang: str, before: dict[str, list[str]] | None) -> dict[str, Html]:
        parts = document.parts(plan, lang, lambda variant: {"src": f"/{self.frames}/{_name_of(variant)}"})
        html = Writer(lang, plan.map, {})
        differences = changes(html, before, lines_of(plan, lang)) if before is not None else Html()
        name = Text("What changed")
        parts = {
            "changes": differences and html.tag("section.changes", html.tag("h2", name), differences, id="changes"),
            **parts,
        }
        parts["links"] = html.join([differences and html.tag("a.new", name, href="#changes"), parts["links"]])
        return {name: Html(self._redact(part) if plan.map.location else "") for name, part in parts.items()}

    def parts(self) -> dict[str, Html]:
        status, happenings = self._status, self._happenings
        html = Writer(status.lang, Map(""), {})
        last = max((at for at, one in enumerate(happenings) if isinstance(one, str)), default=0)
        return self._plan_parts | {
            "past": desk.past(html, happenings[:last]),
            "feed": desk.feed(html, happenings[last:]),
            "busy": desk.busy(html, status.activities, status.spent, len(self.kept.sent)),
            "card": self._card_html,
        }

    @property
    def lang(self) -> str:
        return self._status.lang

    def document(self) -> str:
        html, parts = Writer(self.lang, Map(""), {}), self.parts()
        slots = {name: document.slot(html, name, parts.pop(name)) for name in DESK}
        beside = desk.desk(html, slots, json.dumps(self.kept.typing))
        body = html.join([document.laid_out(html, {"links": Html(), **parts}, beside), desk.objecting(html)])
        scripts = "".join(map(document.asset, ("page.js", "search.js")))
        scripts += "".join(document.asset(name, __file__) for name in ("live.js", "remarks.js"))
        style = document.asset("page.css") + document.asset("live.css", __file__)
        policy = f"script-src {document.hash_of(scripts)}; connect-src 'self'; frame-src 'self'"
        return document.whole(html, self._plan, body, style, scripts, policy)

    def variant(self, name: str) -> str | None:
        found = (variant for variant in self._plan.variants if variant.runs and _name_of(variant) == name)
        return next((self._redact(document.framed(variant)) for variant in found), None)

    async def ask(self, card: Card, *, again: bool = False) -> Typed:
        self._card = card
        return await self._await_answer(card.id, desk.card(Writer(self.lang, Map(""), {}), card))

    async def edit(self, text: str) -> str | None:
        id = os.urandom(8).hex()
        return (await self._await_answer(id, desk.editor(Writer(self.lang, Map(""), {}), id, text))).text or None

    async def _await_answer(self, id: str, shown: Html) -> Typed:
        self._card_id, self._card_html, self._answer = id, shown, self._loop.create_future()
        self._stale.set()
        self._hand_in_remarks()
        self._tell()
        try:
            return await self._answer
        finally:
            self._card, self._card_id, self._card_html, self._answer = None, "", Html(), None
            self._tell()

    def answer(self, card_id: str, text: str, typing: Json) -> bool:
        """False unless that is the card which waits. `typing` is what stays unsent."""
        if not self._answer or self._answer.done() or card_id != self._card_id or (self._card and not text.strip()):
            return False
        if self._card:
            self.note_answer(self._card, text)
        self._answer.set_result(Typed(card_id, text.strip() if self._card else text))
        self._loop.call_later(SETTLING, self.keep_typing, typing)
        return True

    def note_answer(self, card: Card, text: str) -> None:
        """Wherever it was given. Words about a finished plan are a correction, whose effect is to be shown."""
        labels = {str(number): option.label for number, option in enumerate(card.prompt.options, 1)}
        self._happenings.append(labels.get(text.strip()) or self._redact(text))
        map = self._plan.map
        is_finished = map.resolved and not map.frontier and not any(ticket.claim for ticket in map.tickets)
        if is_finished and text.strip() not in labels and not text.startswith("/"):
            self._note_lines()

    def keep_typing(self, typing: Json) -> None:
        self.kept.typing = typing
        self._save()

    def object_to(self, remarks: Sequence[Objection], typing: Json) -> None:
        if not self.kept.sent:
            self._note_lines()
        self.kept.sent += [remark._asdict() for remark in remarks]
        self.keep_typing(typing)
        self._hand_in_remarks()
        self._tell()

    def _note_lines(self) -> None:
        self.kept.before = lines_of(self._plan, self.lang)
        self._save()
        self._stale.set()

    def _hand_in_remarks(self) -> None:
        card, answer = self._card, self._answer
        if self.kept.sent and card and answer and not answer.done() and CORRECT in dict(card.prompt.commands):
            remarks = tuple(Objection(**remark) for remark in self.kept.sent)
            self._happenings.append(self._redact("\n".join(remark.words for remark in remarks)))
            answer.set_result(Typed(card.id, CORRECT, remarks))

    def strike_off(self, count: int) -> None:
        """Remarks that the run has saved."""
        self.kept.sent = self.kept.sent[count:]
        self._save()
        self._tell()

    def _save(self) -> None:
        if self._file:
            self.kept.write(self._file, self._redact)

    def end(self) -> None:
        self.ended = True
        self._tell()


def _name_of(variant: Variant) -> str:
    """It changes with the text, so that a frame is loaded again."""
    return digest(repr(variant))
