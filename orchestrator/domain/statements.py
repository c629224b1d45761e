"""A decision is a list of statements. The written item is a stored format: the text, whose it is, amounts and an id.

- Plot holders pay 0.40 a square metre. (said) ^kdwm
  - Why: it covers the water.
- The gate gets a keypad. (accepted default; setup +~300 GBP) ^tbrn

A table or code follows its first paragraph, indented. Text that a person wrote without marks is read block by block.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import lru_cache
from itertools import accumulate, count

from orchestrator.domain.amounts import Amount, amounts_in, in_figures
from orchestrator.domain.decision import CHINESE, headed_blocks, heading_of, label, live_remarks
from orchestrator.domain.markdown import Block, Kind, as_item, blocks
from orchestrator.domain.text import digest, fold, one_line, shorten
from orchestrator.domain.ticket import LONGEST_GIST, Ticket


class Whose(StrEnum):
    SAID = "said"  # it rests on the person's words, and they have seen it as it is written
    CHOSEN = "chosen"  # an option that they picked
    DEFAULT = "accepted default"  # proposed by the model, and let stand
    AMENDED = "amended default"  # in part the person's own, and in part proposed
    FOUND = "found"
    ASSUMED = "assumed"
    RISK = "risk"  # nobody has decided it, and it may go wrong


_LETTERS = "bcdfghjkmnpqrstvwxz"  # no vowels, so that an id is never a word
_BY_WORD = {word: whose for whose in Whose for word in (whose.value, CHINESE[whose])}
_MARK = re.compile(rf"(?:^|\s)\(({'|'.join(_BY_WORD)})(?:; ([^()]*))?\)(?:\s+\^([{_LETTERS}]{{4}}))?\s*\Z")
_REASON = re.compile(rf"(?:Why|{CHINESE['Why']}): ")


@dataclass(frozen=True)
class Statement:
    text: str  # Markdown: a sentence, a table or a block of code
    whose: str = ""  # nothing for text that was written by hand
    tally: str = ""  # its amounts, as they are written
    reason: str = ""
    quote: str = ""  # the person's words that it rests on; kept in the journal, and never written to the map
    id: str = ""  # unique within one decision, and kept when the statement is amended

    @property
    def amounts(self) -> tuple[Amount, ...]:
        return amounts_in(self.tally)

    @property
    def whose_when_reworded(self) -> Whose:
        """By the model, with the person's yes."""
        return Whose.AMENDED if self.whose in (Whose.SAID, Whose.AMENDED) else Whose.DEFAULT

    @property
    def shown(self) -> str:
        """For the person, with its reason and its amounts."""
        amounts = "; ".join(
            f"{a.name}: {'≤ ' if a.is_limit else '~'}{in_figures(a.value, a.unit)}" for a in self.amounts
        )
        lead, rest = _split(self.text)
        beside = "".join(f" ({part})" for part in (self.reason, amounts) if part)
        return lead + beside + rest if lead else f"{beside.lstrip()}\n\n{rest}"

    def item(self, lang: str, marked: bool = True) -> str:
        """As an item of a list."""
        lead, rest = _split(self.text)
        if marked and self.whose:
            mark = "; ".join([label(self.whose, lang), *map(str, self.amounts)])
            rest = rest if lead else "\n\n" + rest
            lead = f"{lead} ({mark}) ^{self.id or new_id(self.text)}".lstrip()
        reason = f"\n- {label('Why', lang)}: {one_line(self.reason)}" if self.reason else ""
        return as_item(lead + rest + reason)


@dataclass(frozen=True)
class Placed:
    """A statement, and where it stands in a text."""

    statement: Statement
    block: Block
    heading: str = ""  # above it; one of our own is given in English


def new_id(text: str, taken: Collection[str] = ()) -> str:
    """Made from the text, so that a replay gives the same one, and so does each reading of a text that has none."""
    numbers = (int(digest(f"{fold(text)} {attempt}"), 16) for attempt in count())
    ids = ("".join(_LETTERS[n // len(_LETTERS) ** at % len(_LETTERS)] for at in range(4)) for n in numbers)
    return next(id for id in ids if id not in taken)


def _split(text: str) -> tuple[str, str]:
    """Its first paragraph, if it opens with one, and the rest."""
    first = next(iter(blocks(text)), None)
    lead = first.text if first and first.kind is Kind.PARAGRAPH and first.start == 0 else ""
    return lead, text[len(lead) :]


def _read(block: Block) -> Statement:
    lead, rest = _split(block.text) if block.kind is Kind.ITEM else ("", "")
    if not (mark := _MARK.search(lead)):
        return Statement(block.text)
    reason, last = "", blocks(block.text)[-1]
    if last.kind is Kind.ITEM and (why := _REASON.match(last.text)):
        reason, rest = last.text[why.end() :], "\n".join(block.text.split("\n")[: last.start])[len(lead) :]
    text = (lead[: mark.start()] + rest).strip("\n").rstrip()
    return Statement(text, _BY_WORD[mark[1]], one_line(mark[2] or ""), reason, id=mark[3] or "")


@lru_cache(maxsize=1024)
def placed_in(text: str) -> tuple[Placed, ...]:
    """Every block that says something, marked or not, each with an id."""
    read = [(_read(block), block, heading) for heading, block in headed_blocks(text)]
    stored = {statement.id for statement, _, _ in read}
    placed: dict[str, Placed] = {}
    for statement, block, heading in read:
        if not statement.id or statement.id in placed:
            statement = replace(statement, id=new_id(statement.text, stored | placed.keys()))
        placed[statement.id] = Placed(statement, block, heading)
    return tuple(placed.values())


def statements_in(text: str) -> list[Statement]:
    """The marked ones."""
    return [placed.statement for placed in placed_in(text) if placed.statement.whose]


def written(statements: Iterable[Statement], lang: str) -> str:
    items: dict[str, str] = {}
    for statement in statements:
        id = statement.id if statement.id and statement.id not in items else new_id(statement.text, items)
        items[id] = replace(statement, id=id).item(lang)
    return "\n".join(items.values())


def with_blocks(text: str, new: Mapping[Block, str]) -> str:
    """Every other line stays as it is. An empty text removes its block."""
    lines = text.split("\n")
    for block in sorted(new, key=lambda block: -block.start):
        lines[block.start : block.end] = new[block].split("\n") if new[block] else []
    return "\n".join(lines)


def unmarked(text: str) -> str:
    marked = (placed for placed in placed_in(text) if placed.statement.whose)
    lang = "zh" if f"- {CHINESE['Why']}: " in text else "en"
    return with_blocks(text, {placed.block: placed.statement.item(lang, marked=False) for placed in marked})


def without_ids(text: str) -> str:
    """For the person, to whom they mean nothing."""
    for placed in placed_in(text):
        if stored := _read(placed.block).id:  # as it is written, since a history repeats ids
            text = text.replace(f") ^{stored}", ")", 1)
    return text


def with_ids(text: str) -> str:
    """For a model, which names a statement by its id."""
    lines, shown = text.split("\n"), {}
    for placed in placed_in(text):
        block, id = placed.block, f"^{placed.statement.id}"
        if id not in block.text:
            gap = " " if block.end == block.start + 1 else "\n"
            shown[block] = "\n".join(lines[block.start : block.end]) + gap + id
    return with_blocks(text, shown)


def gist_of(statements: Iterable[Statement]) -> str:
    """For when no model is at hand to word one."""
    texts = [one_line(_split(statement.text)[0] or statement.text) for statement in statements]
    whole = [text for text, length in zip(texts, accumulate(map(len, texts)), strict=True) if length <= LONGEST_GIST]
    return " ".join(whole) or shorten(" ".join(texts), LONGEST_GIST)


def gist_of_answer(answer: str) -> str:
    return gist_of(statements_in(answer)) or shorten(answer, LONGEST_GIST)


def was_begun(ticket: Ticket) -> bool:
    headings = set(map(heading_of, blocks(live_remarks(ticket.remarks))))
    return not headings.isdisjoint(("Recorded so far", "Answers so far", "Facts"))


def recorded_so_far(ticket: Ticket) -> list[Statement]:
    """Each wait writes the whole record, so the last one counts."""
    remarks = live_remarks(ticket.remarks)
    starts = [block.start for block in blocks(remarks) if heading_of(block) == "Recorded so far"]
    last = (p for p in placed_in(remarks) if p.heading == "Recorded so far" and p.block.start > starts[-1])
    return [placed.statement for placed in last if placed.statement.whose]
