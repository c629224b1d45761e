"""A design as it is stored. The ticket's answer is the owner's page with the risks; the report is the design itself."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache

from orchestrator.domain.decision import (
    BESIDE_THE_DECISION,
    CHINESE,
    heading_of,
    label,
    listed,
    live_remarks,
    paragraphs,
)
from orchestrator.domain.map import Map
from orchestrator.domain.markdown import Kind, blocks
from orchestrator.domain.statements import Statement, new_id, placed_in, with_blocks, written
from orchestrator.domain.text import fold
from orchestrator.domain.ticket import Ticket


class Part(StrEnum):
    """The headings of the report, in their order. The designer writes the first three, and code the rest."""

    DESIGN = "The design"
    ORDER = "Order of work"
    CHECKS = "Checks that prove it"
    MEASURED = "What was measured"
    REVIEW = "What the reviewers found"
    EXPERIMENTS = "Experiments"


RISKS, ACCEPTED = "Risks and assumptions", "Accepted by"
NOTHING_FURTHER = ("Nothing further", CHINESE["Nothing further"])
_ANSWER = "\n\n<!-- wayfinder: the gist and the page -->\n\n"
_RESTS_ON = re.compile(r"<!-- rests on:([ a-z]*)-->")


@dataclass(frozen=True)
class Section:
    part: str
    heading: str  # nothing for the text that opens its part
    text: str


def below(level: int, text: str) -> str:
    """With its headings moved so that the highest is one below this level."""
    lines = text.split("\n")
    depths = {b: depth_of(lines[b.start]) for b in blocks(text) if b.kind is Kind.HEADING}
    shift = level + 1 - min(depths.values(), default=0)
    return with_blocks(text, {block: f"{'#' * min(depth + shift, 6)} {block.text}" for block, depth in depths.items()})


def depth_of(line: str) -> int:
    """An underlined heading counts as one of the second level."""
    return len(line.lstrip()) - len(line.lstrip().lstrip("#")) or 2


def text_of(sections: Iterable[Section], part: Part) -> str:
    """Its headings are of the third level."""
    own = (section for section in sections if section.part == part)
    return paragraphs(*(paragraphs(s.heading and f"### {s.heading}", below(3, s.text)) for s in own))


def report(title: str, sections: Sequence[Section], lang: str) -> str:
    parts = (f"## {label(part, lang)}\n\n{text}" for part in Part if (text := text_of(sections, part)))
    return paragraphs(f"# {title}", *parts) + "\n"


def sections_in(report: str) -> list[Section]:
    """Under a heading that somebody has added by hand, the text belongs to the part above."""
    lines, found, part = report.split("\n"), [], Part.DESIGN
    headings = [b for b in blocks(report) if b.kind is Kind.HEADING and depth_of(lines[b.start]) <= 3]
    above = "\n".join(lines[: headings[0].start] if headings else lines).strip()
    for heading, end in zip(headings, [*(heading.start for heading in headings[1:]), len(lines)], strict=False):
        depth, name = depth_of(lines[heading.start]), heading.text
        if depth == 2 and heading_of(heading) in list(Part):
            part, name = Part(heading_of(heading)), ""
        if text := "\n".join(lines[heading.end : end]).strip():
            found.append(Section(part, name if depth > 1 else "", text))
    return [Section(Part.DESIGN, "", above), *found] if above else found


def edited(sections: Sequence[Section], changes: Iterable[Section]) -> list[Section]:
    """A change takes the place of the section with its heading, or else comes last. An empty one removes it."""
    merged = {(s.part, fold(s.heading)): s for s in (*sections, *changes)}
    return [section for section in merged.values() if section.text.strip()]


def answer(page: str, doubts: Sequence[Statement], premises: Iterable[str], lang: str) -> str:
    risks = f"**{label(RISKS, lang)}**\n\n{written(doubts, lang)}" if doubts else ""
    return paragraphs(below(2, page), rests_on(premises), risks)


def page_in(answer: str) -> str:
    """The owner's page, without the risks."""
    return _RESTS_ON.split(answer)[0].strip()


def is_accepted(ticket: Ticket) -> bool:
    return any(f"**{words} " in live_remarks(ticket.remarks) for words in (ACCEPTED, CHINESE[ACCEPTED]))


def premises(map: Map) -> dict[str, Statement]:
    """All that a design rests on, each by a digest of its wording."""
    decided = (t.answer for t in map.resolved if not t.is_design and t.answer not in NOTHING_FURTHER)
    texts = (map.destination, map.notes, *decided, *(ticket.assumption for ticket in map.unfinished))
    return dict(_premises(texts, tuple(ticket.answer for ticket in map.resolved)))


@lru_cache(maxsize=2)  # each pass of the loop asks several times
def _premises(texts: tuple[str, ...], answers: tuple[str, ...]) -> dict[str, Statement]:
    placed = (p for text in texts for p in placed_in(text) if p.heading not in BESIDE_THE_DECISION)
    unknown = (Statement(text) for answer in answers for text in listed("Still unknown", answer))
    return {new_id(statement.text): statement for statement in (*(p.statement for p in placed), *unknown)}


def rests_on(premises: Iterable[str]) -> str:
    return f"<!-- rests on: {' '.join(sorted(premises))} -->"


def written_for(answer: str) -> set[str]:
    """The premises that its designer was shown."""
    return set(" ".join(_RESTS_ON.findall(answer)).split())


def known_to(ticket: Ticket) -> set[str] | None:
    """The premises as they were when the design was written, or last found to hold. None if it was written by hand."""
    found = _RESTS_ON.findall(f"{ticket.answer}\n{live_remarks(ticket.remarks)}")
    return set(found[-1].split()) if found else None


def in_doubt(map: Map) -> list[Ticket]:
    """The finished designs under which something has changed, once that is settled again."""
    finished = [ticket for ticket in map.resolved if ticket.is_design and not map.open_blockers(ticket)]
    now = premises(map).keys() if finished else set()
    return [ticket for ticket in finished if known_to(ticket) not in (None, now)]


def draft_name(ticket: Ticket) -> str:
    """The file beside the map that holds a design while it is open, so that any checkout can take it up."""
    return f"drafts/{ticket.stem}.md"


def draft_text(report: str, answer: str, gist: str) -> str:
    return f"{report.rstrip()}{_ANSWER}{gist}\n\n{answer}\n"


def in_draft(text: str) -> tuple[str, str, str]:
    """The report, the answer and the gist."""
    report, _, rest = text.partition(_ANSWER)
    gist, _, answer = rest.partition("\n\n")
    return report, answer, gist
