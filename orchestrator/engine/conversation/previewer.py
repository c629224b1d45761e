"""Shows a move to a person who is waiting for it, while it arrives."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

from pydantic_core import from_json

from orchestrator.domain.prompt import Prompt
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.tools import Move
from orchestrator.ports import Preview


class Previewer:
    """What it shows is taken away when its `with` block ends, however that happens."""

    def __init__(self, flow: Flow, moves: Mapping[str, Move]) -> None:
        self._flow, self._moves = flow, moves
        self._shown: Prompt | None = None

    def __enter__(self) -> None: ...

    def __exit__(self, *exception: object) -> None:
        self.clear()

    def writing(self, tool: str, so_far: str) -> None:
        if not tool:
            self.clear()
        elif self._flow.attended and (move := self._moves.get(tool)) and move.preview:
            # Nothing has checked it yet. What has the wrong shape is left for the check of the whole call.
            with suppress(ValueError, TypeError, AttributeError, LookupError):
                given = from_json(self._flow.services.tracker.redact(so_far), allow_partial="trailing-strings")
                prompt = move.preview(self._flow, given)
                self._show(prompt if prompt.lead or prompt.question else None)

    def clear(self) -> None:
        self._show(None)

    def _show(self, prompt: Prompt | None) -> None:
        if prompt != self._shown:
            self._shown = prompt
            self._flow.services.emit(Preview(prompt))
