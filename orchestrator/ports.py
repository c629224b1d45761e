"""The seams between the engine and the world."""

from __future__ import annotations

import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from orchestrator.domain.changes import Change, MapDraft
from orchestrator.domain.map import Map, Problem
from orchestrator.domain.outlook import Outlook
from orchestrator.domain.prompt import Objection, Prompt
from orchestrator.domain.statements import Statement
from orchestrator.domain.ticket import Ticket
from orchestrator.entries import Entry
from orchestrator.entries import Json as Json

Tone = Literal["info", "good", "warning"]
Thinking = Literal["low", "medium", "high"]
Writing = Callable[[str, str], None]  # given a tool's name, and the JSON of its input as far as it has arrived


class Tracker(Protocol):
    """Where one effort's map lives. Calls block, and are safe from several threads and processes."""

    @property
    def effort(self) -> str: ...

    @property
    def key(self) -> str:
        """Names this map and no other in the project, however it was found and wherever the project is moved."""

    @property
    def folder(self) -> str:
        """Where files that belong beside the map go, as a path from the project's root."""

    def exists(self) -> bool: ...

    def create(self, draft: MapDraft) -> None:
        """Writes a new map, which exists only once it is whole. Repeating it finishes an interrupted one."""

    def load(self) -> Map:
        """The map as it is now, hand edits included. Writes nothing."""

    def apply(self, *changes: Change) -> None:
        """Makes the changes, in order, to the map as it is now."""

    def erase(self, where: str, statement: Statement) -> list[str]:
        """Takes it out of a ticket or the notes, and out of all history. Returns what the person is to be told."""

    def finish_writes(self) -> None:
        """Completes any change of ours that reached a ticket but not the map."""

    def fix(self) -> list[Problem]:
        """Makes the repairs that need no judgement, and returns the problems that they ended."""

    def findings(self, ref: str) -> str:
        """The research report behind a ticket's live resolution, if there is one."""

    def brief(self) -> str:
        """The idea and the charting answers, or nothing if the map has no brief."""

    def brief_path(self) -> str:
        """The brief's file, as a path from the project's root, or nothing."""

    def store(self, name: str, text: str) -> str:
        """Writes a file below `folder`, atomically and under the write lock. Returns its path from the root."""

    def stored(self, name: str) -> str:
        """Such a file's text, or nothing."""

    def remove(self, name: str) -> None: ...

    def href(self, path: str, ref: str) -> str:
        """The link target that leads from a ticket's text to a path in the project."""


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    schema: Json  # JSON Schema as pydantic writes it
    ends_turn: bool = False  # a move, whose input should follow the schema strictly
    streamed: bool = False  # the person reads its input as it arrives, so its order matters more than strictness


@dataclass(frozen=True)
class ServerTool:
    """A tool of one of the person's MCP servers."""

    server: str
    spec: ToolSpec
    call: Callable[[Json], Awaitable[str]]  # bounded and redacted; raises ToolRefused


@dataclass(frozen=True)
class Request:
    model: str
    system: Sequence[str]  # from stable to changing; other conversations may share each part
    tools: Sequence[Json]  # from Model.tools
    messages: Sequence[Json]
    account: str = ""  # what the cost is booked to: a ticket's ref, or a step
    label: str = ""  # what the person is told is being retried
    must_call: Sequence[str] = ()  # time to finish: a model that can be forced is held to these tools
    attended: bool = False  # a person is waiting, so it does not queue behind background calls
    thinking: Thinking = "medium"  # the same throughout a conversation, since a change spoils the cache
    writing: Writing = lambda tool, so_far: None  # each attempt begins with two empty strings


@dataclass(frozen=True)
class Reply:
    content: list[Json]  # whole, to be replayed verbatim
    stop_reason: Literal["end_turn", "tool_use", "pause_turn"]
    tokens: int = 0  # input that was not read from the cache, plus output
    blind: bool = False  # a picture in the request was left out


class Model(Protocol):
    def dialect(self, model: str) -> str:
        """A conversation begun in one dialect cannot go on in another, and starts afresh from its notes."""

    def tools(self, model: str, specs: Sequence[ToolSpec], web: bool) -> list[Json]:
        """The tools in the form this model takes. A conversation stores them and never changes them."""

    async def send(self, request: Request) -> Reply:
        """A complete reply. Raises StepFailed or a subclass, ModelUnavailable or BudgetReached."""


@dataclass(frozen=True)
class Mention:
    """A file or folder that the person's words name."""

    path: str  # in full
    name: str  # for the model's tools
    is_folder: bool = False
    is_open: bool = False
    problem: str = ""  # a sentence for the person, if the model could not read it even with their leave
    written: str = ""  # in full, by way of the links that the person's words went through


class Workspace(Protocol):
    """The project's files, as far as a model may see them. Calls block; refusals raise ToolRefused."""

    def overview(self) -> str:
        """A short first look: the top of the file tree and the start of the README."""

    def list_files(self, path: str) -> str: ...

    def search(self, pattern: str, path: str) -> str: ...

    def read_file(self, path: str, start_line: int) -> str | list[Json]:
        """A page of the file, each line as its number, a tab and its text. A picture comes as blocks."""

    def mentions(self, words: str) -> list[Mention]: ...

    def open(self, path: str, written: str = "") -> None:
        """Lets the model read one more file or folder, given in full. Ignore rules know it as `written` too."""

    def opened(self) -> list[str]:
        """The names of those."""

    def hide(self, patterns: Sequence[str]) -> None:
        """Fences off what these globs match too, in place of those given last time."""

    def is_free(self, path: str, text: str) -> bool:
        """Whether writing this text there would destroy nothing."""

    def skills(self, bundled: bool = True) -> list[str]:
        """The names of the project's skills, and of ours."""

    def skill(self, name: str) -> str: ...


class Context(Protocol):
    """What the project says about itself. Calls block, and leave out what is fenced off or unreadable."""

    def agent_notes(self) -> dict[str, str]:
        """AGENTS.md and its like, by path."""

    def adrs(self) -> dict[str, list[str]]:
        """The file names of the architecture decision records, by folder."""

    def glossaries(self) -> dict[str, str]:
        """The text of each, by path."""

    def terms(self) -> dict[str, str]:
        """The glossaries' terms and their definitions."""

    def define(self, terms: Mapping[str, str]) -> None:
        """Adds terms or replaces their definitions, leaving every other line alone. Raises ToolRefused."""


class Private(Protocol):
    """What the person has told the planner, and no shared file may hold."""

    @property
    def location(self) -> str: ...

    def notes(self) -> str: ...

    def add(self, text: str) -> None:
        """Returns once it is on disk."""


class Branches(Protocol):
    def publish(self, kind: str, stem: str, files: Mapping[str, str], title: str) -> str | None:
        """Puts the files on the throwaway branch <kind>/<effort>/<stem> and returns its name; None without git.

        Raises GitFailed.
        """

    def push(self, branch: str) -> None:
        """Raises GitFailed."""

    def holding(self, text: str) -> list[str]:
        """Sentences for the person on where git has this text already."""


class FileHistory(Protocol):
    def commits(self, path: str) -> list[str]:
        """Those that changed it, newest first."""

    def text(self, commit: str, path: str) -> str | None:
        """None if there was no such file."""


@dataclass(frozen=True)
class Ran:
    ending: str  # such as "exit code 0"
    output: str


class Shell(Protocol):
    async def run(self, command: Sequence[str], folder: Path) -> Ran:
        """Within limits of time and output, with no shell and no keys."""


class Laboratory(Protocol):
    """Runs a model's scripts in copies of the project, one for each conversation that works on a ticket."""

    @property
    def has_sandbox(self) -> bool:
        """Without one, a script runs with all the person's rights."""

    async def run(self, ticket: str, worker: str, script: str, online: bool) -> Ran:
        """Raises ToolRefused."""

    async def discard(self, ticket: str) -> None: ...


class Guard(Protocol):
    def confine(self, command: Sequence[str], prefix: Sequence[str]) -> list[str]:
        """The words that start it in the sandbox, if there is one. Blocks, and raises NeedsApproval."""


class TaskCheckout(Protocol):
    """A working copy of one task's own. Calls block, and raise GitFailed or ToolRefused."""

    @property
    def folder(self) -> Path: ...

    @property
    def files(self) -> Workspace: ...

    def open(self) -> None:
        """Checks it out from HEAD, unless an interrupted run left it."""

    def write(self, path: str, text: str) -> None: ...

    def close(self, message: str) -> str:
        """Commits the changes and removes the copy. Returns their branch, or nothing if there were none."""


class Journal(Protocol):
    """One conversation's durable record."""

    @property
    def entries(self) -> Sequence[Entry]: ...

    def append(self, entry: Entry) -> None:
        """Returns once the entry is on disk."""


class Records(Protocol):
    """The effort's run folder. A thread's journal is written only by the holder of its lock."""

    def journal(self, thread: str) -> Journal:
        """Read afresh from disk. Creates nothing until the first append."""

    def threads(self) -> list[str]:
        """The threads that have a live journal."""

    def location(self, thread: str) -> str:
        """Its journal's path from the project's root."""

    def archive(self, thread: str) -> str:
        """Sets a finished journal aside as a transcript, so that the thread's next starts empty. Returns its path."""

    def transcript(self, thread: str) -> Sequence[Entry]:
        """The journal that was last set aside, if this machine has one."""

    def take(self, source: Records, thread: str, name: str) -> None:
        """Moves a journal here, as the thread `name`."""

    def of_missing_maps(self) -> Sequence[Records]:
        """The records of the project's other maps, where the map's file is gone."""

    def lock(self, thread: str) -> Callable[[], None] | None:
        """Takes the thread's OS lock without waiting. Returns its release, or None if it is held."""


@dataclass(frozen=True)
class Notice:
    """A line that stays on the screen."""

    text: str
    tone: Tone = "info"


@dataclass(frozen=True)
class Passage:
    """Markdown to read."""

    markdown: str
    title: str = ""


@dataclass(frozen=True)
class Overview:
    """Where the map stands."""

    map: Map
    at_start: bool = False  # a run is about to work it, so there is no next command to suggest
    at_end: bool = False  # a run has ended: only the count, what is left and one next step
    outlook: Outlook = field(default_factory=Outlook)


@dataclass(frozen=True)
class TicketShown:
    """One ticket with its resolution, without its transcript and history."""

    map: Map
    ticket: Ticket
    findings: str = ""


@dataclass(frozen=True)
class Activity:
    """Work under way, for the toolbar. An empty label ends it."""

    key: str
    label: str = ""
    foreground: bool = False  # the person is waiting for it


@dataclass(frozen=True)
class Preview:
    """The model's reply and its next card, as far as they are written. It may change, and cannot be answered.

    It stands until the next preview, or the next card.
    """

    prompt: Prompt | None = None  # None takes it away


@dataclass(frozen=True)
class Spent:
    """This run's totals so far."""

    usd: float
    tokens: int


@dataclass(frozen=True)
class Language:
    """The effort's language has become known."""

    code: str


Event = Notice | Passage | Overview | TicketShown | Activity | Preview | Spent | Language
Emit = Callable[[Event], None]


@dataclass(frozen=True)
class Card:
    """One asking of a prompt. No two have the same id, even if they read alike."""

    prompt: Prompt
    key: str = ""  # its name within a conversation's move, by which a replay finds the answer
    id: str = field(default_factory=lambda: os.urandom(8).hex())


@dataclass(frozen=True)
class Typed:
    """What the person typed, never blank, and the card that they were looking at."""

    card_id: str
    text: str
    objections: tuple[Objection, ...] = ()  # with /correct, from a front end that can point at lines


class Person(Protocol):
    """A front end answers cards through this, and draws events. Only `ask_person` calls it."""

    async def ask(self, card: Card, *, again: bool = False) -> Typed:
        """`again` asks without drawing the card once more.

        Raises InputEnded. Cancelling it loses nothing that was typed.
        """

    async def edit(self, text: str) -> str | None:
        """The text as the person left it. None if they cancelled or have no editor; they have been told which."""
