"""The lines of the project's files on which findings and designs rest."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from orchestrator.domain.decision import CHINESE, label, listed, live_remarks
from orchestrator.domain.evidence import Mark
from orchestrator.domain.markdown import Kind, blocks
from orchestrator.domain.quotations import quotes, too_short
from orchestrator.domain.text import one_line
from orchestrator.domain.ticket import Ticket

HOLDS_WITHOUT = "Holds without"  # a remark's list of the lost lines that the person has said do not matter
_VERIFIED = rf"\[(?:{Mark.VERIFIED}|{CHINESE[Mark.VERIFIED]})\\?\]"
_CLAIM = re.compile(rf"\\?{_VERIFIED} (.*?) — `([^`]+):(\d+)` “(.*)”")


@dataclass(frozen=True)
class Citation:
    ref: str  # of the ticket whose report makes the claim
    claim: str
    path: str
    line: int
    quote: str

    @property
    def written(self) -> str:
        return f"`{self.path}:{self.line}` “{self.quote}”"

    def is_in(self, lines: Sequence[str]) -> bool:
        """Anywhere in the file. A very short quotation counted only as a whole line."""
        if too_short(self.quote):
            return self.quote.strip() in map(str.strip, lines)
        return any(quotes(self.quote, gap.join(lines)) for gap in (" ", ""))


def citations_in(ticket: Ticket, report: str) -> list[Citation]:
    """Those that are still relied on."""
    items = (
        one_line(block.text) for text in (ticket.answer, report) for block in blocks(text) if block.kind is Kind.ITEM
    )
    found = (Citation(ticket.ref, m[1], m[2], int(m[3]), m[4]) for item in items if (m := _CLAIM.fullmatch(item)))
    waived = set(map(one_line, listed(HOLDS_WITHOUT, live_remarks(ticket.remarks))))
    return [citation for citation in dict.fromkeys(found) if citation.written not in waived]


def with_losses_marked(text: str, lost: Iterable[Citation], lang: str) -> str:
    for citation in lost:
        claim = r"\s+".join(map(re.escape, f"{citation.claim} — {citation.written}".split()))
        text = re.sub(rf"{_VERIFIED}(?=\s+{claim})", f"[{label('no longer there', lang)}]", text)
    return text
