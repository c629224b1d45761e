"""A ticket file that stops being readable during a run, as when an editor saves it in a legacy code page."""

from __future__ import annotations

from collections.abc import Callable

from orchestrator.domain.errors import UnreadableMap
from orchestrator.trackers.document import Document
from orchestrator.trackers.ticketfile import TicketFile


class UnreadableTicket(TicketFile):
    """Says what the file last said, so that work on the tickets after it stands. Nothing can be written to it."""

    def __init__(self, document: Document, path: str, reason: str) -> None:
        super().__init__(document, path)
        self.reason = reason
        # What a run would tidy up in the file waits until it is mended.
        self.fields = {role: field for role, field in self.fields.items() if role not in ("scan", "pending")}

    @property
    def claim(self) -> None:
        return None


def outlasting(
    read: Callable[[str], TicketFile | None], under_way: Callable[[], bool]
) -> Callable[[str], TicketFile | None]:
    """Before any work is under way, such a file is refused instead: the person can mend it at no cost."""
    last: dict[str, TicketFile | None] = {}

    def attempt(path: str) -> TicketFile | None:
        try:
            last[path] = read(path)
        except UnreadableMap as error:
            if not under_way():
                raise
            known = last.get(path)
            last[path] = UnreadableTicket(known.document if known else Document(""), path, error.message)
        return last[path]

    return attempt
