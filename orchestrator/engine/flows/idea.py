"""The loose idea that a chart starts from. Cheap to import, so that it is saved before the SDKs have loaded."""

from __future__ import annotations

from collections.abc import Callable

from orchestrator.domain.errors import TicketUnavailable
from orchestrator.domain.language import detect
from orchestrator.domain.text import Text, digest
from orchestrator.engine.conversation.turn import noted
from orchestrator.ports import Records

CHART = "chart"


def lock_chart(records: Records) -> Callable[[], None]:
    if unlock := records.lock(CHART):
        return unlock
    raise TicketUnavailable(Text("Another run is charting this effort right now."))


def save_idea(records: Records, idea: str, documents: dict[str, str], lang: str) -> None:
    """A different idea starts the conversation again, with the answers so far carried over."""
    unlock = lock_chart(records)
    try:
        journal = records.journal(CHART)
        given = [digest(idea), digest(repr(documents))]  # the saved texts may have been redacted
        saved = noted(journal, "given", ["", ""])
        if (idea and given[0] != saved[0]) or (documents and given[1] != saved[1]):
            idea, documents = idea or noted(journal, "idea", ""), documents or noted(journal, "documents", {})
            lang = lang or detect(idea or " ".join(documents.values()))
            notes = {"idea": idea, "documents": documents, "given": given, "lang": lang}
            journal.append("note", notes={**notes, "destination": ""})
    finally:
        unlock()
