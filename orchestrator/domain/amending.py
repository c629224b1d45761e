"""Replacing one whole statement of a decision, of Notes or of the destination, and leaving the rest as it stands."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from orchestrator.domain.changes import Amend, Assume, Change, SetDestination, SetNotes
from orchestrator.domain.decision import BESIDE_THE_DECISION, paragraphs
from orchestrator.domain.map import NOTES_TARGET, Map
from orchestrator.domain.markdown import Kind, as_item
from orchestrator.domain.quotations import figures, quotes, words
from orchestrator.domain.statements import (
    Placed,
    Statement,
    Whose,
    gist_of_answer,
    new_id,
    placed_in,
    unmarked,
    with_blocks,
)
from orchestrator.domain.text import fold, one_line
from orchestrator.domain.ticket import Status

NOTES, DESTINATION = NOTES_TARGET, "destination"


@dataclass(frozen=True)
class Amendment:
    where: str  # the ref of a resolved ticket or of a waiting one's assumption, NOTES or DESTINATION
    id: str  # of the statement to replace; nothing, to add one
    new: Statement  # with no text, the old one is removed
    gist: str = ""  # the ticket's, if it must change too


def text_at(map: Map, where: str) -> str | None:
    if where in (NOTES, DESTINATION):
        return map.notes if where == NOTES else map.destination
    ticket = map.by_ref.get(where)
    if ticket and ticket.status is Status.WAITING:
        return ticket.assumption or None
    return ticket.answer if ticket and ticket.status is Status.RESOLVED else None


def statement_at(map: Map, where: str, id: str) -> Statement | None:
    return next((p.statement for p in placed_in(text_at(map, where) or "") if p.statement.id == id), None)


def amended(text: str, id: str, new: Statement, lang: str, marked: bool = True) -> str:
    """Doing it again changes nothing. What was written by hand keeps its form."""
    placed = placed_in(text)
    if not id:
        return (
            text if any(fold(p.statement.text) == fold(new.text) for p in placed) else _added(text, new, lang, marked)
        )
    if not (old := next((p for p in placed if p.statement.id == id), None)):
        return text
    if (new.text, new.amounts, new.reason) == (old.statement.text, old.statement.amounts, old.statement.reason):
        return text
    return with_blocks(text, {old.block: new.text and _in_place_of(old, new, text, lang, marked)}).strip("\n")


def _in_place_of(old: Placed, new: Statement, text: str, lang: str, marked: bool) -> str:
    needs_its_mark = (
        marked and (new.amounts or new.reason or new.whose != Whose.SAID) and old.block.kind is not Kind.STEP
    )
    if old.block.kind is Kind.ITEM or needs_its_mark:
        return replace(new, id=old.statement.id).item(lang, marked and old.heading not in BESIDE_THE_DECISION)
    if old.block.kind is Kind.STEP:
        return as_item(new.text, text.split("\n")[old.block.start].split()[0])
    return new.text


def _added(text: str, new: Statement, lang: str, marked: bool) -> str:
    """After the last statement, and so above the reasons and the rejected options."""
    if not marked:
        return paragraphs(text, new.text)
    placed = placed_in(text)
    item = replace(new, id=new_id(new.text, {p.statement.id for p in placed})).item(lang)
    deciding = [p for p in placed if p.statement.whose] or [p for p in placed if p.heading not in BESIDE_THE_DECISION]
    if not deciding:
        return paragraphs(item, text)
    lines, last = text.split("\n"), deciding[-1].block
    gap = [] if last.kind is Kind.ITEM else [""]
    return "\n".join([*lines[: last.end], *gap, item, *lines[last.end :]])


def replaced_figures(map: Map, amendment: Amendment) -> list[str]:
    """Each number that the amendment takes away, with the word after it."""
    old = statement_at(map, amendment.where, amendment.id)
    found = re.findall(r"(\d+(?:[.,:]\d+)*)(\s?(?:[A-Za-z]{3,}|[%\u4e00-\u9fff])?)", old.text if old else "")
    return [n + unit for n, unit in found if (unit.strip() or len(n) > 2) and not quotes(n, amendment.new.text)]


def after(map: Map, amendments: Sequence[Amendment], lang: str) -> dict[str, str]:
    """The new text of each place that changes."""
    texts: dict[str, str] = {}
    for one in amendments:
        if (text := texts.get(one.where, text_at(map, one.where))) is not None:
            marked = one.where == NOTES or (one.where != DESTINATION and map.by_ref[one.where].closed)
            texts[one.where] = amended(text, one.id, one.new, lang, marked)
    return {where: text for where, text in texts.items() if text != text_at(map, where)}


def changes_for(map: Map, amendments: Sequence[Amendment], lang: str) -> dict[str, Change]:
    """By the place that each changes."""
    changes: dict[str, Change] = {}
    for where, text in after(map, amendments, lang).items():
        if where in (NOTES, DESTINATION):
            changes[where] = SetNotes(text) if where == NOTES else SetDestination(text)
        elif map.by_ref[where].status is Status.WAITING:
            changes[where] = Assume(where, one_line(text))
        else:
            offered = [amendment.gist for amendment in amendments if amendment.where == where and amendment.gist]
            changes[where] = Amend(where, text, _gist(map, where, text, offered[-1] if offered else ""))
    return changes


def _gist(map: Map, ref: str, answer: str, offered: str) -> str:
    """A gist does not outlive a figure that the answer has lost, nor does the old one outlive a lost word."""
    ticket = map.by_ref[ref]
    before, now = _decided(ticket.answer), _decided(answer)
    gist = offered or ticket.gist
    lost_words = set() if offered else set(words(before)) - set(words(now))
    is_stale = figures(gist) & (figures(before) - figures(now)) or lost_words.intersection(words(gist))
    return gist_of_answer(answer) if is_stale else gist


def _decided(answer: str) -> str:
    """Without its risks, which no gist repeats."""
    return unmarked(with_blocks(answer, {p.block: "" for p in placed_in(answer) if p.statement.whose == Whose.RISK}))
