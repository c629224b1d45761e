"""The live page's state, and the person who answers on it. The server only carries it to and fro."""

from __future__ import annotations

import asyncio
import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Protocol

from orchestrator.domain.errors import WayfinderError
from orchestrator.domain.limits import LONGEST_ANSWER
from orchestrator.domain.map import Map
from orchestrator.domain.prompt import CORRECT, Objection, Prompt
from orchestrator.domain.text import Text, digest
from orchestrator.frontends.browser import desk
from orchestrator.frontends.browser.kept import Edits, Kept
from orchestrator.frontends.page import document
from orchestrator.frontends.page.changes import changes, lines_of
from orchestrator.frontends.page.markup import Html, Writer
from orchestrator.frontends.page.plan import Plan, Variant
from orchestrator.ports import (
    Activity,
    Card,
    Event,
    Json,
    Notice,
    Overview,
    Passage,
    Preview,
    Spent,
    TicketShown,
    Typed,
)

SETTLING, POLLING = 0.05, 2.0  # seconds: before the plan is read after an event, and between readings with none
LONGEST_PAST = 200  # happenings
DESK = ("title", "past", "feed", "busy", "card", "preview")
# For a browser that ignores `Connection-Allowlist`. It stops a careless use of WebRTC, not one from a nested frame.
PRELUDE = "<!doctype html><script>delete window.RTCPeerConnection; delete window.webkitRTCPeerConnection</script>"


class Status(Protocol):
    lang: str
    spent: Spent | None

    @property
    def activities(self) -> list[Activity]: ...


class LivePage:
    def __init__(self, status: Status, redact: Callable[[str], str], announce: Callable[[], None]) -> None:
        self._announce: Callable[[], None] | None = announce
        self._status, self._redact, self._loop = status, redact, asyncio.get_running_loop()
        self.frames = os.urandom(12).hex()  # a prototype can read its own address, so that must not hold the secret
        self.kept, self.revision = Kept(), 0  # it counts the changes to what is typed
        self._file: Path | None = None
        self.changed = asyncio.Event()  # set, and replaced, whenever a part changes
        self.ended, self.watchers = False, 0
        self._plan, self._plan_parts = Plan(Map("")), dict[str, Html]()
        self._drawn_as: object = None
        self._read: Callable[[], Plan] | None = None
        self._polls = False
        self._stale, self._reading = asyncio.Event(), asyncio.Lock()
        self._happenings: list[desk.Happening] = []
        self._told: tuple[str, dict[str, Html]] | None = None  # those as they were last drawn, after the language
        self._preview: Prompt | None = None
        self._card: Card | None = None
        self._card_id, self._card_html = "", Html()
        self._answer: asyncio.Future[Typed] | None = None

    def open(self) -> None:
        """Gives the address, once there is a question or work to see. A run that is refused before that gives none."""
        announce, self._announce = self._announce, None
        if announce:
            announce()

    def follow(self, read: Callable[[], Plan], kept_in: Path, polls: bool) -> None:
        """Once the effort is known. `read` blocks. With `polls`, edits by hand show without an event."""
        self._read, self._file, self._polls = read, kept_in, polls
        self.kept = Kept.read(kept_in) if kept_in.exists() else self.kept
        self._edit_typing({})
        self._stale.set()

    def hear(self, event: Event) -> None:
        """From any thread."""
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._hear, event)

    def _hear(self, event: Event) -> None:
        if isinstance(event, TicketShown):
            event = Passage(event.ticket.answer or event.ticket.question, event.ticket.title)
        if isinstance(event, Notice | Passage) or (
            isinstance(event, Overview) and not (event.at_start or event.at_end)
        ):
            self._note(event)
            self._stale.set()
        if isinstance(event, Preview) and not self._card_id:
            self._preview = event.prompt
        self._tell()

    def _note(self, happening: desk.Happening) -> None:
        self._happenings, self._told = [*self._happenings[-LONGEST_PAST:], happening], None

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
        parts = document.parts(replace(plan, in_a_run=True), lang, lambda one: f"/{self.frames}/{_name_of(one)}")
        html = Writer(lang, plan.map, {})
        differences = changes(html, before, lines_of(plan, lang)) if before is not None else Html()
        name = Text("What changed")
        parts = {
            "changes": differences and html.tag("section.changes", html.tag("h2", name), differences, id="changes"),
            **parts,
        }
        parts["title"] = html.tag("a.effort", plan.map.title or plan.map.effort, href="#plan")
        parts["links"] = html.join([differences and html.tag("a.new", name, href="#changes"), parts["links"]])
        return {name: Html(self._redact(part) if plan.map.location else "") for name, part in parts.items()}

    def parts(self) -> dict[str, Html]:
        """It is asked at every key and every preview, so what has happened is drawn only when there is more."""
        status, happenings, html = self._status, self._happenings, _writer(self.lang)
        if not self._told or self._told[0] != html.lang:
            last = max((at for at, one in enumerate(happenings) if isinstance(one, str)), default=0)
            told = {"past": desk.past(html, happenings[:last]), "feed": desk.feed(html, happenings[last:])}
            self._told = html.lang, told
        return {
            "title": Html(),
            **self._plan_parts,
            **self._told[1],
            "busy": desk.busy(html, status.activities, status.spent, len(self.kept.sent)),
            "card": self._card_html,
            "preview": Html(self._redact(desk.preview(html, self._preview)) if self._preview else ""),
        }

    @property
    def unsent(self) -> Json:
        return {"revision": self.revision, "typing": self.kept.typing}

    @property
    def lang(self) -> str:
        return self._status.lang

    def document(self) -> str:
        html, parts = _writer(self.lang), self.parts()
        slots = {name: document.slot(html, name, parts.pop(name)) for name in DESK}
        beside = desk.desk(html, slots, json.dumps(self.unsent))
        body = html.join([document.laid_out(html, {"links": Html(), **parts}, beside), desk.objecting(html)])
        scripts = "".join(map(document.asset, ("page.js", "search.js")))
        scripts += "".join(document.asset(name, __file__) for name in ("typing.js", "live.js", "remarks.js"))
        style = document.asset("page.css") + document.asset("live.css", __file__)
        policy = f"script-src {document.hash_of(scripts)}; connect-src 'self'; frame-src 'self'"
        return document.whole(html, self._plan, body, style, scripts, policy)

    def variant(self, name: str) -> str | None:
        found = (variant for variant in self._plan.variants if variant.runs and _name_of(variant) == name)
        return next((self._redact(PRELUDE + variant.text) for variant in found), None)

    async def ask(self, card: Card, *, again: bool = False) -> Typed:
        self._card = card
        return await self._await_answer(card.id, desk.card(_writer(self.lang), card))

    async def edit(self, text: str) -> str | None:
        id = os.urandom(8).hex()
        return (await self._await_answer(id, desk.editor(_writer(self.lang), id, text))).text or None

    async def _await_answer(self, id: str, shown: Html) -> Typed:
        self._card_id, self._card_html, self._answer = id, shown, self._loop.create_future()
        self._preview = None
        self.open()
        self._stale.set()
        self._hand_in_remarks()
        self._tell()
        try:
            return await self._answer
        finally:
            self._card, self._card_id, self._card_html, self._answer = None, "", Html(), None
            self._tell()

    def answer(self, card_id: str, text: str, edits: Edits) -> bool:
        """False unless that is the card which waits. The `edits` are saved after the run has saved the answer."""
        if not self._answer or self._answer.done() or card_id != self._card_id or (self._card and not text.strip()):
            return False
        if self._card:
            self.note_answer(self._card, text)
        self._answer.set_result(Typed(card_id, text.strip() if self._card else text))
        self._edit_typing(edits)
        self._loop.call_later(SETTLING, self._save)
        return True

    def note_answer(self, card: Card, text: str) -> None:
        """Wherever it was given. Words about a finished plan are a correction, whose effect is to be shown."""
        labels = {str(number): option.label for number, option in enumerate(card.prompt.options, 1)}
        self._note(labels.get(text.strip()) or self._redact(text))
        map = self._plan.map
        is_finished = map.resolved and not map.frontier and not any(ticket.claim for ticket in map.tickets)
        if is_finished and text.strip() not in labels and not text.startswith("/"):
            self._note_lines()

    def keep_typing(self, edits: Edits) -> None:
        self._edit_typing(edits)
        self._save()

    def _edit_typing(self, edits: Edits) -> None:
        self.kept.edit(edits)
        self.revision += 1
        self._tell()

    def object_to(self, names: Sequence[str]) -> bool:
        """Sends the remarks of those names that are still unsent. False if they are too long."""
        named = {name: one for name, one in self.kept.typing.items() if name in names and one.get("words", "").strip()}
        if sum(len(one["words"]) for one in named.values()) > LONGEST_ANSWER:
            return False
        if named and not self.kept.sent:
            self._note_lines()
        self.kept.sent += [{part: one.get(part, "") for part in Objection._fields} for one in named.values()]
        self.keep_typing(dict.fromkeys(named))
        self._hand_in_remarks()
        return True

    def _note_lines(self) -> None:
        self.kept.before = lines_of(self._plan, self.lang)
        self._save()
        self._stale.set()

    def _hand_in_remarks(self) -> None:
        card, answer = self._card, self._answer
        if self.kept.sent and card and answer and not answer.done() and CORRECT in dict(card.prompt.commands):
            remarks = tuple(Objection(**remark) for remark in self.kept.sent)
            self._note(self._redact("\n".join(remark.words for remark in remarks)))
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


@cache
def _writer(lang: str) -> Writer:
    return Writer(lang, Map(""), {})


def _name_of(variant: Variant) -> str:
    """It changes with the text, so that a frame is loaded again."""
    return digest(repr(variant))
