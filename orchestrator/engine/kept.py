"""The answers in an interview that has not ended."""

from __future__ import annotations

from orchestrator.domain.changes import Change, Remark
from orchestrator.domain.decision import label, paragraphs, transcript
from orchestrator.engine.turn import exchanges_in
from orchestrator.ports import Journal


def has_begun(journal: Journal) -> bool:
    return any(entry["kind"] == "answer" for entry in journal.entries)


def answers_kept(ref: str, journal: Journal, lang: str) -> list[Change]:
    """Puts them in the ticket, since runs/ is disposable."""
    given = transcript(exchanges_in(journal.entries), lang)
    return [Remark(ref, paragraphs(f"**{label('Answers so far', lang)}**", given))] if given else []
