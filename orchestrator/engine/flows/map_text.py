"""A proposed map as the person reads it, and as they edit it by hand."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import replace

from orchestrator.domain.changes import MapDraft, TicketDraft
from orchestrator.domain.decision import paragraphs, typed_items
from orchestrator.domain.drafts import draft_faults
from orchestrator.domain.errors import BrokenRule
from orchestrator.domain.map import Map
from orchestrator.domain.markdown import Kind, blocks
from orchestrator.domain.text import Text, fold, one_line
from orchestrator.domain.ticket import Mode, TicketType
from orchestrator.engine.conversation.briefing import bullets

HEADINGS = ("Destination", "Notes", "Tickets", "Not yet specified", "Out of scope")
KINDS = {
    TicketType.RESEARCH: Text("looked up for you"),
    TicketType.PROTOTYPE: Text("rough variants to choose from"),
    TicketType.TASK: Text("legwork"),
    TicketType.DESIGN: Text("worked out and reviewed for you"),
}


def outline(draft: MapDraft, notes: list[str], waits: dict[str, str]) -> dict[str, list[str]]:
    """Its lines under their headings. A ticket is shown by its title; /edit shows the questions."""
    tickets: list[str] = []
    for ticket in draft.tickets:
        kind = waits.get(ticket.key) or KINDS.get(ticket.type)
        tickets.append(Text("{title} ({kind})", title=ticket.title, kind=kind) if kind else ticket.title)
    return {
        Text("**To decide, in this order**"): tickets,
        Text("**Later, once it is clearer**"): list(draft.fog),
        Text("**Out of scope**"): list(draft.out_of_scope),
        Text("**Notes**"): notes,
    }


def preview(lines: dict[str, list[str]], shown: Collection[str]) -> tuple[str, ...]:
    """The first time all of it, and after that only what has changed."""
    now = [line for section in lines.values() for line in section]
    changed = {heading: [line for line in section if line not in shown] for heading, section in lines.items()}
    kept = {line.partition(" (")[0] for line in now}  # a ticket whose remark has changed is not removed
    changed[Text("**Removed**")] = [line for line in shown if line.partition(" (")[0] not in kept]
    body: list[str] = [Text("What has changed; the rest stands:")] if shown and any(changed.values()) else []
    for text, section in ((heading, section) for heading, section in changed.items() if section):
        block: str = text
        for line in section:
            block = Text("{first}\n- {rest}", first=block, rest=line)
        body.append(block)
    return tuple(body)


def as_text(draft: MapDraft) -> str:
    titles = {ticket.key: ticket.title for ticket in draft.tickets}
    tickets = (
        f"### {t.title}\ntype: {t.type}\n"
        + "".join(f"after: {titles[key]}\n" for key in t.blocked_by)
        + f"\n{t.linked_question({key: f'“{title}”' for key, title in titles.items()})}"
        for t in draft.tickets
    )
    parts = (draft.destination, draft.notes, paragraphs(*tickets), bullets(draft.fog), bullets(draft.out_of_scope))
    return (
        paragraphs(f"# {draft.title}", *(f"## {h}\n\n{part}" for h, part in zip(HEADINGS, parts, strict=True))) + "\n"
    )


def from_text(text: str, draft: MapDraft, offered: str) -> MapDraft:
    """What the draft has gained since it was `offered` for editing stays. Raises BrokenRule, saying what to mend."""
    top, parts = _sections(text.replace("\r\n", "\n"), "## ")
    sections = {fold(heading): body for heading, body in parts}
    if strange := sections.keys() - set(map(fold, HEADINGS)):
        raise BrokenRule(Text("“{name}” is not one of: {known}", name=min(strange), known=", ".join(HEADINGS)))
    destination, notes, listed, fog, out = (sections.get(fold(heading), "") for heading in HEADINGS)
    stray, pieces = _sections(listed, "### ")
    if not destination or not pieces or stray.strip():
        raise BrokenRule(Text("A map needs a Destination, and under Tickets each must begin with a ### heading."))
    keys = {fold(ticket.title): ticket.key for ticket in draft.tickets}
    keys = {fold(title): keys.get(fold(title), one_line(title)) for title, _ in pieces}
    tickets = tuple(_ticket(title, body, keys, draft) for title, body in pieces)
    if faults := draft_faults(Map(""), tickets):
        raise BrokenRule(" ".join(faults))
    title = one_line(top).lstrip("# ") or draft.title
    notes = "\n".join([notes, *(line for line in draft.notes.splitlines() if line not in offered + text)]).strip()
    tickets += tuple(ticket for ticket in draft.tickets if f"### {ticket.title}\n" not in offered + text)
    patches = (*typed_items(fog), *(patch for patch in draft.fog if patch not in offered + text))
    edited = replace(draft, title=title, destination=one_line(destination), notes=notes, tickets=tickets)
    return replace(edited, fog=patches, out_of_scope=tuple(typed_items(out)))


def _sections(text: str, level: str) -> tuple[str, list[tuple[str, str]]]:
    """What stands before the first heading of this level, and each such heading with what is under it."""
    lines = text.split("\n")
    headings = [b for b in blocks(text) if b.kind is Kind.HEADING and lines[b.start].lstrip().startswith(level)]
    ends = [*(heading.start for heading in headings), len(lines)]
    under = [(h.text, "\n".join(lines[h.end : end]).strip()) for h, end in zip(headings, ends[1:], strict=True)]
    return "\n".join(lines[: ends[0]]), under


def _ticket(title: str, body: str, keys: dict[str, str], draft: MapDraft) -> TicketDraft:
    field = r"(?mi)^(type|after)[:：][ \t]*(.*)$"
    fields = [(name.lower(), fold(value)) for name, value in re.findall(field, body) if value.strip()]
    kind = next((value for name, value in fields if name == "type"), TicketType.GRILLING)
    if kind not in list(TicketType):
        raise BrokenRule(Text("“{name}” is not one of: {known}", name=kind, known=", ".join(TicketType)))
    key, after = keys[fold(title)], tuple(keys.get(value, value) for name, value in fields if name == "after")
    usual = Mode.AFK if kind == TicketType.DESIGN else None
    mode = next((ticket.mode for ticket in draft.tickets if (ticket.key, ticket.type) == (key, kind)), usual)
    question = re.sub(field, "", body).strip() or one_line(title)
    return TicketDraft(key, one_line(title), question, TicketType(kind), mode, after)
