"""What a spec is made from: every live statement on the map, with whose it is, and the reasons given for them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, zip_longest

from orchestrator.domain.amending import NOTES
from orchestrator.domain.amounts import Amount
from orchestrator.domain.authority import queued
from orchestrator.domain.decision import (
    ABOUT,
    ALSO_SAID,
    BESIDE_THE_DECISION,
    CHINESE,
    CONSTRAINTS,
    heading_of,
    live_remarks,
)
from orchestrator.domain.design import NOTHING_FURTHER
from orchestrator.domain.map import Map, ProposalKind
from orchestrator.domain.markdown import Kind, blocks, live
from orchestrator.domain.statements import Placed, Statement, Whose, placed_in, statements_in
from orchestrator.domain.text import Text, fold, one_line
from orchestrator.domain.ticket import Ticket


@dataclass(frozen=True)
class Source:
    ref: str  # a ticket's, or NOTES
    text: str  # Markdown
    whose: str = ""  # nothing for an answer that was written by hand, or under format 1
    amounts: tuple[Amount, ...] = ()
    reason: str = ""
    heading: str = ""  # the person's own, that it stands under
    aside: bool = False  # typed by the person but never made a statement, so the spec may do without it
    id: str = ""  # for the model, within one spec
    statement_id: str = ""  # which an amendment keeps

    @property
    def words(self) -> str:
        """The paragraph that it opens with, which may be worded afresh."""
        return one_line(self._split()[0])

    @property
    def block(self) -> str:
        """The rest: a table, list or piece of code, which is copied as it is."""
        return self._split()[1].strip("\n")

    def _split(self) -> tuple[str, str]:
        first = next(iter(blocks(self.text)), None)
        if first and first.kind not in (Kind.PARAGRAPH, Kind.HTML):
            return "", self.text
        if first and "\n " in first.text:  # an indented schema, whose line breaks carry meaning
            return "", f"```\n{self.text}\n```"
        return (first.text, "\n".join(self.text.split("\n")[first.end :])) if first else (self.text, "")


@dataclass(frozen=True)
class Reason:
    ref: str
    text: str
    rejected: bool = False  # an option that was turned down
    source: Source | None = None  # the one statement that it explains, if not the whole decision


def live_decisions(map: Map) -> list[Ticket]:
    """Not one that is struck through in the map, nor a closing review that found nothing, nor a design."""
    live_ones = (t for t in map.resolved if t.answer or (t.gist and not t.superseded))
    return [ticket for ticket in live_ones if ticket.answer not in NOTHING_FURTHER and not ticket.is_design]


def sources_of(map: Map) -> list[Source]:
    """Less those that a clash, which the person has yet to settle, would change."""
    found = [source for text in (map.notes, *map.decisions) for source in _sources_in(NOTES, text)]
    decided = {ticket.ref for ticket in live_decisions(map)}
    for ticket in map.tickets:
        if ticket.ref in decided and not ticket.is_finding:
            found += _sources_in(ticket.ref, ticket.answer) or [Source(ticket.ref, ticket.gist or ticket.title)]
        elif ticket.ref in decided or not (ticket.closed or ticket.is_design):
            stated = statements_in(live(ticket.answer if ticket.closed else live_remarks(ticket.remarks)))
            found += dict.fromkeys(
                _source(ticket.ref, s) for s in stated if s.whose not in (Whose.FOUND, Whose.ASSUMED)
            )
        if ticket.ref in decided and ticket.answer and ticket.hand_gist:
            found.append(Source(ticket.ref, ticket.hand_gist, heading=Text("as edited on the map")))
    clashes = [p for p in queued(map) if p.kind is ProposalKind.CONFLICT and p.old]
    designed = any(ticket.is_design for ticket in map.resolved)  # then it lists the assumptions, with the risks
    found = [s for s in found if s.whose != Whose.RISK and not (designed and s.whose == Whose.ASSUMED)]
    settled = (s for s in found if not any(s.ref == p.target and fold(p.old) in fold(s.text) for p in clashes))
    return [replace(source, id=f"s{number}") for number, source in enumerate(settled, 1)]


def reasons_of(map: Map) -> list[Reason]:
    """Ticket by ticket: why each thing was decided, and what was turned down."""
    texts = {NOTES: map.notes} | {t.ref: t.answer for t in live_decisions(map) if not t.is_finding}
    reasons = [Reason(source.ref, source.reason, source=source) for source in sources_of(map) if source.reason]
    for ref, text in texts.items():
        for placed in placed_in(live(text)):
            if placed.heading in ("Why", "Rejected") and (words := _without_label(placed)):
                reasons.append(Reason(ref, words, rejected=placed.heading == "Rejected"))
    places = {ref: place for place, ref in enumerate((NOTES, *map.by_ref))}
    return sorted(reasons, key=lambda reason: places[reason.ref])


def _without_label(placed: Placed) -> str:
    text = placed.statement.text
    return text.removeprefix(f"**{placed.heading}:**").removeprefix(f"**{CHINESE[placed.heading]}:**").strip()


def _source(ref: str, statement: Statement, heading: str = "") -> Source:
    text = statement.text
    if heading == CONSTRAINTS and ABOUT in text:
        text = text.rpartition(ABOUT)[0]
    own_heading = "" if heading in CHINESE else heading
    source = Source(ref, text, statement.whose, statement.amounts, statement.reason, own_heading, heading == ALSO_SAID)
    return replace(source, statement_id=statement.id)


def _sources_in(ref: str, text: str) -> list[Source]:
    text = live(text)
    lines, found = text.split("\n"), dict(_bare_headings(ref, text))
    own_headings = {heading_of(block) for block in blocks(text) if block.kind is Kind.HEADING} - {"Why", "Rejected"}
    deciding = (p for p in placed_in(text) if p.heading not in BESIDE_THE_DECISION or p.heading in own_headings)
    before = ""
    for (kind, heading), group in groupby(deciding, lambda placed: (placed.block.kind, placed.heading)):
        run = list(group)
        if kind is Kind.STEP or (kind is Kind.ITEM and _is_one_list(run, before)):
            start, end = run[0].block.start, run[-1].block.end
            found[start] = _source(ref, Statement("\n".join(lines[start:end])), heading)
        else:
            found |= {placed.block.start: _source(ref, placed.statement, heading) for placed in run}
        before = run[-1].block.text
    return [source for _, source in sorted(found.items()) if any(character.isalnum() for character in source.text)]


def _is_one_list(items: Sequence[Placed], before: str) -> bool:
    """Like numbered steps, the values after a colon lose their sense when they are taken apart."""
    is_ours = items[0].heading in CHINESE or any(item.statement.whose for item in items)
    return not is_ours and before.rstrip("*").endswith((":", "："))


def _bare_headings(ref: str, text: str) -> Iterator[tuple[int, Source]]:
    """A heading with nothing under it may be the decision itself. Each comes after the number of its line."""
    for block, following in zip_longest(blocks(text), blocks(text)[1:]):
        if (name := heading_of(block)) and name not in CHINESE and (following is None or heading_of(following)):
            yield block.start, Source(ref, name)
