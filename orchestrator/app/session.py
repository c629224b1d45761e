"""What every command that calls a model shares: settings, a person, and the wiring of the engine."""

from __future__ import annotations

import asyncio
import gc
import importlib
import os
import sys
import threading
from argparse import Namespace
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from orchestrator import stopping
from orchestrator.adapters.checkout_name import checkout_name
from orchestrator.adapters.journal.folder import RunFolder
from orchestrator.adapters.models.meter import Meter
from orchestrator.adapters.models.provider import PROVIDERS
from orchestrator.adapters.project import user_name
from orchestrator.adapters.spending import last_provider, read_spending
from orchestrator.app.arguments import folder_of, root_of, screen_for
from orchestrator.app.consent import ACCEPT
from orchestrator.app.endpoints import other_endpoints
from orchestrator.app.first_run import choose_provider, save_choice
from orchestrator.app.settings import Settings, load_settings
from orchestrator.app.wiring import connect, models_of, wire
from orchestrator.domain.errors import BudgetReached, InputEnded
from orchestrator.domain.limits import too_long
from orchestrator.domain.prompt import Answer, Objection, Prompt
from orchestrator.domain.redaction import Redactor
from orchestrator.domain.text import Text, fold
from orchestrator.engine.interview.asking import ask_person
from orchestrator.engine.services import CARDS, Options, Services
from orchestrator.frontends.messages import translate
from orchestrator.frontends.phrases import cost
from orchestrator.frontends.terminal.plain import PlainPerson
from orchestrator.frontends.terminal.screen import Screen
from orchestrator.ports import Activity, Card, Json, Notice, Person, Tracker, Typed

if TYPE_CHECKING:
    from orchestrator.frontends.browser.live import LivePage

DONE, PAUSED, INTERRUPTED = 0, 3, 130
HEAVY = ("genai_prices", "orchestrator.engine.loop.run")


@dataclass
class Session:
    args: Namespace
    root: Path
    settings: Settings
    screen: Screen
    person: Person | None
    importing: threading.Thread
    folders: Sequence[Path] = ()  # of --add-dir
    unsaved: dict[str, str] = field(default_factory=dict)  # the provider that was chosen just now
    page: LivePage | None = None  # with --browser

    async def ask(self, prompt: Prompt, tracker: Tracker | None) -> Answer:
        """The answer is journalled with the tracker's effort, if one has been chosen."""
        assert self.person
        journal = self.records(tracker).journal(CARDS) if tracker else None
        return await ask_person(self.person, self.screen.emit, Card(prompt), journal)

    def warn(self, text: str) -> None:
        self.screen.emit(Notice(text, "warning"))

    def records(self, tracker: Tracker) -> RunFolder:
        return RunFolder(self.root, tracker.effort, tracker.key, self.settings.redact)

    @asynccontextmanager
    async def services(self, tracker: Tracker, **options: Any) -> AsyncIterator[Services]:
        settings, root, emit = self.settings, self.root, self.screen.emit
        records = self.records(tracker)
        chosen = Options(
            settings.model, settings.research_model, user_name(root), checkout_name(root),
            settings.parallel, settings.web, settings.push, settings.lang or "", settings.thinking, **options,
        )  # fmt: skip
        for endpoint in other_endpoints(settings):
            emit(Notice(endpoint))
        await self._imported()
        if (last := last_provider(root, tracker.effort)) not in ("", settings.provider):
            self.warn(
                Text(
                    "This effort last ran on --provider {last}, and now goes on with {name}.",
                    last=last,
                    name=settings.provider,
                )
            )

        def book(call: Json) -> None:
            records.book({**call, "provider": settings.provider})
            if self.unsaved:
                emit(save_choice(self.unsaved))
                self.unsaved = {}

        meter = Meter(models_of(settings), settings.budget, book, emit)
        model = connect(settings, meter, emit)
        services = wire(root, chosen, tracker, model, records, settings.redact, emit, self.person, folder_of(self.args))
        try:
            for folder in self.folders:
                services.workspace.open(str(folder))
            await model.say_who_pays()
            yield services
        finally:
            await model.aclose()
            services.tracker.close()
            if meter.tokens:
                now, in_all = cost(meter), cost(read_spending(root, tracker.effort, tracker.key))
                both = (Text("This run. {cost}", cost=now), Text("The whole effort. {cost}", cost=in_all))
                for line in (now,) if now == in_all else both:
                    emit(Notice(line))

    async def _imported(self) -> None:
        self.screen.emit(Activity("starting", Text("Starting")))
        await asyncio.sleep(0)
        while self.importing.is_alive():  # polled, because a join in an executor would hold up Ctrl-C
            await asyncio.sleep(0.01)
        self.screen.emit(Activity("starting"))


@dataclass
class _Heard:
    """Wraps every front end, so that none has to redact, or to know the engine's language."""

    person: Person
    screen: Screen
    redact: Redactor
    _turn: asyncio.Lock = field(default_factory=asyncio.Lock)  # background work may have a question too
    _last: str = ""

    async def ask(self, card: Card, *, again: bool = False) -> Typed:
        async with self._turn:
            again, self._last = again and self._last == card.id, card.id
            typed = await self.person.ask(card, again=again)
        objections = tuple(Objection(*map(self.redact, objection)) for objection in typed.objections)
        return Typed(typed.card_id, self._cleaned(typed.text, card.prompt), objections)

    def _cleaned(self, typed: str, prompt: Prompt) -> str:
        if too_long(typed):  # it may have been cut, and redacting must not bring it under the limit
            return typed
        for option in prompt.options:  # the engine knows an option by its English label only
            if fold(typed) == fold(translate(option.label, self.screen.lang)):
                return option.label
        return self.redact(typed)  # a key pasted by mistake must reach neither the map nor the model

    async def edit(self, text: str) -> str | None:
        edited = await self.person.edit(text)
        return edited and self.redact(edited)


def in_session(args: Namespace, work: Callable[[Session], Awaitable[bool]], calls_a_model: bool = True) -> int:
    """Runs the work, which returns whether it did all that was asked."""
    root = root_of(args)
    settings = load_settings(root, **vars(args))
    screen = screen_for(args, paths=False)
    screen.lang = settings.lang or screen.lang

    def undecided(settings: Settings) -> bool:
        return calls_a_model and settings.lacks_key and not settings.provider_chosen and os.isatty(0)

    for warning in settings.warnings:
        screen.emit(Notice(warning, "warning"))
    if calls_a_model and not undecided(settings) and not settings.unaccepted:
        settings.require_model()

    async def begin(person: Person | None, page: LivePage | None) -> Session:
        chosen, heard = settings, person and _Heard(person, screen, settings.redact)
        choices: dict[str, str] = {}

        async def ask(prompt: Prompt) -> Answer:
            assert heard
            return await ask_person(heard, screen.emit, Card(prompt), None)

        if waiting := settings.unaccepted:
            if calls_a_model and heard and (await ask(waiting.prompt)).option == ACCEPT:
                waiting.accept()
                chosen = load_settings(root, **vars(args))
            for warning in (*chosen.warnings, *([waiting.warning] if chosen.unaccepted else [])):
                if warning not in settings.warnings:
                    screen.emit(Notice(warning, "warning"))
        if undecided(chosen) and heard:
            choices = await choose_provider(root, bool(getattr(args, "model", None)), ask)
            chosen = load_settings(root, **vars(args) | choices)
        if calls_a_model:
            chosen.require_model()
        heavy = (PROVIDERS[chosen.provider].module, *HEAVY) if calls_a_model else ()
        importing = threading.Thread(target=_import, args=(heavy,), daemon=True)
        # It starts once the first screen is drawn, which it would otherwise slow down.
        asyncio.get_running_loop().call_soon(importing.start)
        return Session(args, root, chosen, screen, heard, importing, unsaved=choices, page=page)

    async def main() -> int:
        async with _page(args, screen, settings) as page, _person(args, screen) as person:
            if page and not args.afk:
                from orchestrator.frontends.browser.either import Either

                person = Either(page, person, screen, sys.stdin.isatty())
            try:
                return DONE if await work(await begin(person, page)) else PAUSED
            except InputEnded:
                screen.emit(Notice(Text("Stopped. Nothing was written."), "warning"))
            except BudgetReached as error:
                screen.emit(Notice(error.message, "warning"))
            return PAUSED

    return stopping.run(main())


def _import(names: tuple[str, ...]) -> None:
    """The SDKs make very many objects that never die. Collecting among them slows the import, the run and the exit."""
    gc.disable()
    try:
        for name in names:
            importlib.import_module(name)
        gc.freeze()
    finally:
        gc.enable()


def _page(args: Namespace, screen: Screen, settings: Settings) -> AbstractAsyncContextManager[LivePage | None]:
    if not getattr(args, "browser", False):
        return nullcontext()
    from orchestrator.app.browser import live_page

    return live_page(args, screen, settings.redact)


def _person(args: Namespace, screen: Screen) -> AbstractAsyncContextManager[Person | None]:
    in_a_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    if getattr(args, "afk", False) or not (args.plain or in_a_terminal):
        return nullcontext()
    if screen.plain:
        return PlainPerson(screen)
    from orchestrator.frontends.terminal.live import TerminalPerson

    return TerminalPerson(screen)
