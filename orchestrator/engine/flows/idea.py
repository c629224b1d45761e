"""The loose idea that a chart starts from. Cheap to import, so that it is saved before the SDKs have loaded."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from orchestrator.domain.errors import TicketUnavailable
from orchestrator.domain.map import detect
from orchestrator.domain.text import Text, digest
from orchestrator.engine.conversation.memory import Memory
from orchestrator.engine.services import OPENED, PROMPTS
from orchestrator.ports import Json, Records

CHART = "chart"


@dataclass(frozen=True)
class ChartMemory(Memory):
    idea: str = ""
    documents: dict[str, str] = field(default_factory=dict)
    pictures: Sequence[Json] = ()  # each after its caption
    given: Sequence[str] = ("", "")  # digests of the idea and the files as they were typed, since the journal redacts
    lang: str = ""
    destination: str = ""  # once confirmed
    readers: str = ""  # confirmed with it
    confirmed_after: int = -1  # this many answers
    map_wanted: bool = False
    shown: Sequence[str] = ()  # the lines of the map, as last proposed
    accepted: bool = False  # the map, which is about to be written


def lock_chart(records: Records) -> Callable[[], None]:
    if unlock := records.lock(CHART):
        return unlock
    raise TicketUnavailable(Text("Another run is charting this effort right now."))


def save_idea(records: Records, idea: str, documents: dict[str, str], lang: str, pictures: Sequence[Json] = ()) -> None:
    """A different idea starts the conversation again, with the answers so far carried over."""
    unlock = lock_chart(records)
    try:
        journal = records.journal(CHART)
        if not journal.entries:
            records.archive(PROMPTS)  # those of an earlier map of this name
            records.archive(OPENED)
        given, saved = [digest(idea), digest(repr(documents) + "".join(map(repr, pictures)))], ChartMemory.of(journal)
        if (idea and given[0] != saved.given[0]) or ((documents or pictures) and given[1] != saved.given[1]):
            if not (documents or pictures):
                documents, pictures = saved.documents, saved.pictures
            idea = idea or saved.idea
            lang = lang or detect(idea or " ".join(documents.values()))
            replace(
                saved, idea=idea, documents=documents, pictures=pictures, given=given, lang=lang, destination=""
            ).save(journal)
    finally:
        unlock()
