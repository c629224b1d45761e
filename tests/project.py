"""A real project folder, and the program run in it: as a process, or in this one with a scripted person."""

import asyncio
import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

from orchestrator.adapters.checkout_name import checkout_name
from orchestrator.adapters.journal.folder import RunFolder
from orchestrator.adapters.models.catalog import load_models
from orchestrator.adapters.models.meter import Meter
from orchestrator.adapters.models.provider import Access
from orchestrator.app.settings import Settings
from orchestrator.app.wiring import connect, wire
from orchestrator.domain.changes import MapDraft, TicketDraft
from orchestrator.domain.errors import InputEnded
from orchestrator.domain.redaction import Redactor
from orchestrator.domain.ticket import TicketType
from orchestrator.engine.flows.idea import save_idea
from orchestrator.engine.loop.run import work
from orchestrator.engine.services import Options
from orchestrator.ports import Notice, Passage, Typed
from orchestrator.trackers.markdown import find
from tests import forked
from tests.standin.brain.reading import Seen
from tests.standin.server import StandIn
from tests.terminal import ForkedTerminal

CHECKOUT = Path(__file__).parent.parent
PROGRAM = (sys.executable, "-m", "orchestrator")
ONES = "1\n" * 200


def draft(title, type="grilling", after=(), **fields):
    return TicketDraft(title, title, f"What about {title}?", TicketType(type), blocked_by=tuple(after), **fields)


class Person:
    """Gives the scripted lines in turn. A function in the script is given the prompt, and returns the line.

    `edit` is given the text that /edit opens, and returns it edited, or None to cancel.
    """

    def __init__(self, *script, then=None, edit=lambda text: None):
        self.script, self.then, self.prompts, self._edit = list(script), then, [], edit

    async def edit(self, text):
        return self._edit(text)

    async def ask(self, card, *, again=False):
        self.prompts.append(prompt := card.prompt)
        line = self.script.pop(0) if self.script else self.then
        if callable(line):
            line = await asyncio.to_thread(line, prompt)
        if line is None:
            raise InputEnded
        return line if isinstance(line, Typed) else Typed(card.id, line)

    @property
    def asked(self):
        return [str(prompt.question) for prompt in self.prompts]


def agreeable(*script):
    return Person(*script, then="1")


class Project:
    def __init__(self, root, git=True, readme=True, **server):
        self.root, self.events, self.steps = root, [], {}
        self.effort = "plan"
        self.server = StandIn(self._scenario, **server)
        root.mkdir(exist_ok=True)
        if readme:
            self.write("README.md", "# Allotments\n\nWe let 40 plots.\n")
        if git:
            self.git("init", "-q")
            self.git("config", "user.name", "Tester")
            self.git("config", "user.email", "tester@example.com")
            self.git("add", ".")
            self.git("commit", "-qm", "Start")

    def _scenario(self, request):
        seen = Seen(request)
        return self.steps[seen.step](seen) if seen.step in self.steps else None

    def on(self, **steps):
        """Scripts steps by name. Each function gets a Seen; returning None leaves the default reply."""
        self.steps.update(steps)

    def seen(self, step=None):
        return [seen for seen in map(Seen, list(self.server.requests)) if step in (None, seen.step)]

    def git(self, *args):
        return subprocess.run(["git", *args], cwd=self.root, check=True, capture_output=True, text=True).stdout

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text, encoding="utf-8")

    def read(self, name):
        return (self.root / name).read_text(encoding="utf-8")

    @property
    def tracker(self):
        return find.locate(self.root, self.effort, self.root) or find.plan(self.root, self.effort, None)

    @property
    def map(self):
        return self.tracker.load()

    def ticket(self, name):
        return self.map.find(name)

    @property
    def statuses(self):
        return {ticket.title: str(ticket.status) for ticket in self.map.tickets}

    def chart(self, *drafts, **fields):
        self.tracker.create(MapDraft("A plan", "A plan for the plots.", tickets=drafts, **fields))

    @property
    def env(self):
        return {**os.environ, "ANTHROPIC_BASE_URL": self.server.url, "WAYFINDER_BACKOFF": "0.01"}

    def cli(self, *args, input="", env=None, program=None):
        """Forked, unless a `program` is given: that is for tests of start-up, imports and installation."""
        env = {name: value for name, value in (self.env | (env or {})).items() if value is not None}
        if program:
            captured = {"capture_output": True, "encoding": "utf-8"}
            done = subprocess.run([*program, *args], cwd=self.root, env=env, input=input, timeout=200, **captured)
        else:
            done = forked.run(args, self.root, env, input, timeout=200)
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def terminal(self, *args, env=None, **options):
        return ForkedTerminal(args, self.root, self.env | (env or {}), **options)

    def status(self, effort="plan"):
        return json.loads(self.cli("status", effort, "--json").stdout)

    @asynccontextmanager
    async def services(self, person=None, budget=20, idea="", **options):
        tracker, redact = self.tracker, Redactor([])
        records = RunFolder(self.root, tracker.effort, tracker.key, redact)
        if idea:
            save_idea(records, idea, {}, "")
        chosen = Options("claude-opus-5-6", "claude-sonnet-5-6", "Tester", checkout_name(self.root), **options)
        settings = Settings(access=Access("dummy-key", self.server.url), parallel=chosen.parallel, first_backoff=0.001)
        meter = Meter(load_models(), budget, records.book, self.events.append)
        model = connect(settings, meter, self.events.append)
        services = wire(self.root, chosen, tracker, model, records, redact, self.events.append, person)
        try:
            yield services
        finally:
            await model.aclose()
            services.tracker.close()

    def engine(self, step, person=None, **options):
        async def main():
            async with self.services(person, **options) as services:
                return await step(services)

        return asyncio.run(main())

    def run(self, person=None, **options):
        """Whether the run did all that was asked."""
        return self.engine(work, person, **options)

    @property
    def said(self):
        events = list(self.events)
        return "\n".join(
            e.text if isinstance(e, Notice) else e.markdown for e in events if isinstance(e, Notice | Passage)
        )
