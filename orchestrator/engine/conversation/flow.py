"""What one kind of conversation is made of."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from orchestrator import assets
from orchestrator.domain.decision import Exchange
from orchestrator.domain.text import digest
from orchestrator.domain.ticket import Ticket
from orchestrator.engine.conversation import briefing
from orchestrator.engine.conversation.history import History
from orchestrator.engine.conversation.lookups import project_lookups, ticket_lookup
from orchestrator.engine.conversation.memory import Memory, TicketMemory, basis, identity
from orchestrator.engine.conversation.skills import with_skills
from orchestrator.engine.conversation.tools import Lookup, Move
from orchestrator.engine.conversation.turn import exchanges_in
from orchestrator.engine.services import Services
from orchestrator.entries import Forgot
from orchestrator.ports import Activity, Journal, Json, Thinking


class Flow(ABC):
    step: str  # names its prompt; stored in the journal
    skills: tuple[str, ...] = ()
    interviews = False  # it puts cards to the person
    knows_private = False  # never with the web, MCP servers or commands
    sorts_words = False  # it can tell by itself which of the person's words are private
    thinking: Thinking = "medium"
    max_turns = 12  # model calls between two inputs of the person's
    max_tokens = 400_000

    def __init__(self, services: Services, thread: str, label: str, journal: Journal | None = None) -> None:
        self.services = services
        self.thread = thread
        self.label = label
        self.journal = journal or services.records.journal(thread)
        self.model = services.options.model
        self.web = False
        self.attended = False
        self.ticket: Ticket | None = None

    @abstractmethod
    def moves(self) -> Sequence[Move]: ...

    @abstractmethod
    async def opening(self) -> str:
        """The first message."""

    def pictures(self) -> Sequence[Json]:
        """Blocks that follow the first message's text."""
        return ()

    async def set_up(self) -> None:  # noqa: B027
        """Runs each time the conversation is taken up."""

    def require_unchanged(self) -> None:  # noqa: B027
        """Raises TicketChanged if this work can no longer answer what the map asks."""

    def accept_own_changes(self) -> None:
        """A conversation that has itself changed what it rests on may go on, where any other must start afresh."""
        outdated = History(self.journal.entries).seen - self.news().keys()
        self.journal.append(Forgot(kind="forget", keys=sorted(outdated)))

    @property
    def idea(self) -> str:
        """The person's words from before the conversation began, which it may quote."""
        return ""

    def subject(self) -> str:
        """What the conversation is about, for another one that helps with it."""
        return briefing.described(self.ticket) if self.ticket else ""

    def premature(self) -> dict[str, str]:
        """The moves that may not be made yet, or any more, each with the reason."""
        return {}

    def lookups(self) -> Sequence[Lookup]:
        return [*project_lookups(self.services), ticket_lookup(self.services)]

    def system(self) -> list[str]:
        names = ("common", "interview", self.step) if self.interviews else ("common", self.step)
        instructions = "\n\n".join(map(assets.prompt, names))
        return with_skills(instructions, self.skills, self.services.workspace, self.services.tracker.map.notes)

    def news(self) -> dict[str, str]:
        """What the model should know of the map, each item under a key that changes when it does.

        If a DECISION or QUESTION key is gone, the conversation was built on something false, and starts afresh.
        """
        return {}

    @contextmanager
    def busy(self) -> Iterator[None]:
        self.services.emit(Activity(self.thread, self.label, self.attended))
        try:
            yield
        finally:
            self.services.emit(Activity(self.thread))

    @property
    def lang(self) -> str:
        return self.services.lang

    @property
    def exchanges(self) -> list[Exchange]:
        return exchanges_in(self.journal.entries)

    @property
    def memory(self) -> Memory:
        return Memory.of(self.journal)


class TicketChanged(Exception):
    """The ticket, or an answer that it rests on, is no longer as it was when this work began."""


class TicketFlow(Flow):
    ticket: Ticket

    def __init__(self, services: Services, ticket: Ticket) -> None:
        super().__init__(services, ticket.ref, ticket.link)
        map = services.tracker.map
        self.ticket, self._identity, self._basis = ticket, identity(map, ticket), basis(map, ticket.ref)

    @property
    def memory(self) -> TicketMemory:
        return TicketMemory.of(self.journal)

    @property
    def answered_as_it_stands(self) -> bool:
        return len(self.exchanges) > self.memory.carried

    async def set_up(self) -> None:
        self.require_unchanged()
        memory = self.memory
        asked = {key for key in History(self.journal.entries).seen if key.startswith(briefing.QUESTION)}
        same = memory.basis == self._basis if memory.basis else asked <= self.news().keys()
        carried = memory.carried if same else len(self.exchanges)
        replace(memory, identity=self._identity, reported=False, basis=self._basis, carried=carried).save(self.journal)

    def accept_own_changes(self) -> None:
        self._basis = basis(self.services.tracker.map, self.ticket.ref)
        replace(self.memory, basis=self._basis).save(self.journal)
        super().accept_own_changes()

    def require_unchanged(self) -> None:
        if basis(self.services.tracker.map, self.ticket.ref) != self._basis:
            raise TicketChanged

    async def opening(self) -> str:
        return await briefing.for_ticket(self.services, self.ticket.ref, self.exchanges, self.web)

    def news(self) -> dict[str, str]:
        begun_on = {briefing.QUESTION + key: "" for key in (digest(self.circumstances()), self._basis)}
        return briefing.news(self.services.tracker.map, self.ticket.ref) | begun_on

    def circumstances(self) -> str:
        """What else the conversation was begun on. When it changes, a fresh one is needed."""
        return str(sum(entry["kind"] == "supplied" for entry in self.journal.entries))
