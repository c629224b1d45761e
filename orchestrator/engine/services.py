"""What the engine is given to work with."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from orchestrator.domain.language import language_of
from orchestrator.engine.async_tracker import AsyncTracker
from orchestrator.engine.pace import DEPTHS, Pace
from orchestrator.ports import (
    Branches,
    Context,
    Emit,
    Guard,
    Model,
    Person,
    Records,
    ServerTool,
    Shell,
    TaskCheckout,
    Workspace,
)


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
    depth: str = ""
    ticket: str = ""
    once: bool = False
    chart_only: bool = False
    allowed_commands: tuple[tuple[str, ...], ...] = ()
    allow_execution: bool = False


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
    task_checkout: Callable[[str], TaskCheckout]  # for a ticket's stem
    records: Records
    emit: Emit
    person: Person | None  # None when unattended
    server_tools: Sequence[ServerTool] = ()  # for research
    whole_rounds: bool = False  # the person's preference, switched by /round

    def __post_init__(self) -> None:
        self.pace = Pace(self.records)
        self.told_closed: set[str] = set()  # paths that the person knows the model cannot read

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
