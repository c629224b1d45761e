"""What the engine is given to work with."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from orchestrator.domain.citations import Citation
from orchestrator.domain.map import Map, language_of
from orchestrator.domain.outlook import sighting
from orchestrator.engine.async_tracker import AsyncTracker
from orchestrator.engine.other_efforts import OtherEfforts
from orchestrator.entries import Counted
from orchestrator.ports import (
    Branches,
    Context,
    Emit,
    Guard,
    Journal,
    Laboratory,
    Model,
    Person,
    Private,
    Records,
    ServerTool,
    Shell,
    TaskCheckout,
    Thinking,
    Workspace,
)

PROMPTS = "prompts"  # the thread that counts them
OPENED = "opened"  # the thread that records what the model may read beyond the project
CARDS = "cards"  # the thread that keeps the answers given outside any conversation
HELPER = " (helper) "  # in the thread of a conversation that serves a ticket, after that ticket's ref
DEPTHS = {"quick": 15, "normal": 35, "deep": 70}


class Pace:
    def __init__(self, records: Records) -> None:
        self._records = records

    @cached_property
    def _journal(self) -> Journal:
        return self._records.journal(PROMPTS)

    def count(self, own_words: bool, map: Map) -> None:
        new = sorted({sighting(ticket) for ticket in map.resolved} - self.seen)
        self._journal.append(Counted(kind="prompt", own_words=own_words, seen=new))

    @property
    def seen(self) -> set[str]:
        """The resolutions that were there when the person last answered."""
        return {one for entry in self._journal.entries if entry["kind"] == "prompt" for one in entry.get("seen", ())}

    @property
    def used(self) -> int:
        return len(self._journal.entries)

    @property
    def in_own_words(self) -> int:
        return sum(bool(entry.get("own_words")) for entry in self._journal.entries)

    @property
    def by_numbers(self) -> bool:
        """Whether the person has lately been picking options, so that a card prepared ahead is likely to be used."""
        return not any(entry.get("own_words") for entry in self._journal.entries[-3:])


@dataclass(frozen=True)
class Options:
    model: str
    research_model: str
    user: str
    checkout: str
    parallel: int = 8
    web: bool = True
    push: bool = False
    lang: str = ""
    thinking: Thinking | None = None  # in place of each step's own
    depth: str = ""
    ticket: str = ""
    once: bool = False
    chart_only: bool = False
    stays: bool = False  # at the end, until the person has no more to correct
    allowed_commands: tuple[tuple[str, ...], ...] = ()
    allow_execution: bool = False
    experiments: str = ""  # off, offline or online; with none of them, the person is asked about the network


@dataclass
class Services:
    root: Path
    options: Options
    tracker: AsyncTracker
    model: Model
    workspace: Workspace
    context: Context
    branches: Branches
    shell: Shell
    guard: Guard
    laboratory: Laboratory
    task_checkout: Callable[[str], TaskCheckout]  # for a ticket's stem
    records: Records
    private: Private
    emit: Emit
    person: Person | None  # None when unattended
    other_efforts: OtherEfforts
    lost_evidence: Sequence[Citation] = ()  # as the run began
    server_tools: Sequence[ServerTool] = ()  # for research
    finishing: bool = False  # after /finish, the person is asked nothing
    whole_rounds: bool = False  # the person's preference, switched by /round

    def __post_init__(self) -> None:
        self.pace = Pace(self.records)
        self.may_go_online: bool | None = None  # of experiments, once the person has said
        self.asking_for_network = asyncio.Lock()
        self.page_shown: tuple[str, ...] = ()  # a design's, as the owner last saw it in this run
        self.told_of_no_sandbox = False
        self.told_closed: set[str] = set()  # paths that the person knows the model cannot read

    @property
    def amendable(self) -> Map:
        """The map, with the other efforts' decisions beside its own."""
        return self.other_efforts.beside(self.tracker.map)

    @property
    def depth(self) -> str:
        return next(depth for depth in (self.options.depth, self.tracker.map.depth, "normal") if depth in DEPTHS)

    @property
    def prompts_allowed(self) -> int:
        return DEPTHS[self.depth]

    @property
    def prompts_left(self) -> int:
        return self.prompts_allowed - self.pace.used

    @property
    def lang(self) -> str:
        return self.options.lang or language_of(self.tracker.map)
