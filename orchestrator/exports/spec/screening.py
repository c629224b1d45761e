"""A fresh call judges which pieces of a spec an outsider should not see."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence

from orchestrator.assets import phrase
from orchestrator.domain.decision import paragraphs
from orchestrator.domain.text import Text
from orchestrator.engine.conversation.briefing import bullets, tagged
from orchestrator.engine.conversation.conversation import Conversation
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.memory import MemoryJournal
from orchestrator.engine.conversation.tools import Key, Lookup, Move, Shape
from orchestrator.engine.services import Services
from orchestrator.exports.spec.outline import MODEL_FAILURES
from orchestrator.ports import Notice

IN_A_BATCH = 150


class PieceVerdict(Shape):
    id: Key
    sensitive: bool


class ScreenPieces(Shape):
    verdicts: list[PieceVerdict]


class Screening(Flow):
    step = "spec-screen"
    thinking = "high"

    def __init__(self, services: Services, pieces: Sequence[str], left_out: Sequence[str]) -> None:
        super().__init__(services, "spec", Text("Screening the spec for outsiders"), MemoryJournal())
        self.pieces, self.left_out = {f"p{number}": piece for number, piece in enumerate(pieces, 1)}, left_out

    def lookups(self) -> Sequence[Lookup]:
        return ()

    def moves(self) -> Sequence[Move]:
        return [Move("screen_pieces", ScreenPieces, faults=self._faults)]

    async def opening(self) -> str:
        return paragraphs(
            tagged("destination", self.services.tracker.map.destination),
            tagged("left_out", bullets(self.left_out)),
            *(tagged("piece", piece, id=id) for id, piece in self.pieces.items()),
        )

    def _faults(self, given: ScreenPieces) -> list[str]:
        missing = self.pieces.keys() - {verdict.id for verdict in given.verdicts}
        return [phrase("verdicts_missing", ids=", ".join(sorted(missing)))] if missing else []

    async def verdicts(self) -> dict[str, bool]:
        try:
            given: ScreenPieces = await Conversation(self).conclude()
        except MODEL_FAILURES as error:
            why = Text("The model gave no verdict on what is sensitive. {why}", why=error.message)
            self.services.emit(Notice(why, "warning"))
            return {}
        sensitive = {verdict.id for verdict in given.verdicts if verdict.sensitive}
        return {self.pieces[v.id]: v.id in sensitive for v in given.verdicts if v.id in self.pieces}


async def not_cleared(services: Services, pieces: Sequence[str], left_out: Sequence[str]) -> list[str]:
    """A piece without a verdict counts as sensitive."""
    batches = (pieces[at : at + IN_A_BATCH] for at in range(0, len(pieces), IN_A_BATCH))
    given = await asyncio.gather(*(Screening(services, batch, left_out).verdicts() for batch in batches))
    cleared = {piece for verdicts in given for piece, sensitive in verdicts.items() if not sensitive}
    return [piece for piece in pieces if piece not in cleared]
