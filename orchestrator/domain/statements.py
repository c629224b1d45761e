"""A decision is a list of statements, each marked with whose it is. The written line is a stored format:

- Plot holders pay 0.40 a square metre. (said)
- The gate gets a keypad. (accepted default; budget GBP +~300)
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from itertools import accumulate

from orchestrator.domain.decision import CHINESE, label, live_remarks
from orchestrator.domain.text import fold, one_line, shorten
from orchestrator.domain.ticket import LONGEST_GIST, Ticket


class Whose(StrEnum):
    SAID = "said"  # in the person's own words
    CHOSEN = "chosen"  # an option that they picked
    DEFAULT = "accepted default"  # proposed by the model, and let stand
    AMENDED = "amended default"  # one of those, of which the person has since changed a part
    FOUND = "found"
    ASSUMED = "assumed"


_BY_WORD = {word: whose for whose in Whose for word in (whose.value, CHINESE[whose])}
MARKED = re.compile(rf"(?m)^[-*] (.*) \(({'|'.join(_BY_WORD)})(?:; ([^()\n]*))?\)[ \t]*$")
TALLY = re.compile(r"\s*([^()\n;]*?[^()\s;])\s*(\+|<=|≤)\s*~?(\d[\d,]*(?:\.\d+)?)\s*")


@dataclass(frozen=True)
class Statement:
    text: str
    whose: str
    tally: str = ""  # "NAME +~N" is the model's estimate towards a limit, and "NAME <= N" sets it

    def line(self, lang: str) -> str:
        tally = "; " + re.sub(r"\+\s*~?", "+~", self.tally) if TALLY.fullmatch(self.tally) else ""
        return f"- {one_line(self.text)} ({label(self.whose, lang)}{tally})"


def written(statements: Iterable[Statement], lang: str) -> str:
    return "\n".join(statement.line(lang) for statement in statements)


def statements_in(text: str) -> list[Statement]:
    return [Statement(found[1], _BY_WORD[found[2]], found[3] or "") for found in MARKED.finditer(text)]


def unmarked(text: str) -> str:
    return MARKED.sub(r"- \1", text)


def amount_in_figures(amount: float) -> str:
    return f"{amount:,.2f}".rstrip("0").removesuffix(".")


def estimate(tally: str) -> str:
    return found[3] if (found := TALLY.fullmatch(tally)) and found[2] == "+" else ""


def gist_of(statements: Iterable[Statement]) -> str:
    """For when no model is at hand to word one."""
    texts = [statement.text for statement in statements]
    whole = [text for text, length in zip(texts, accumulate(map(len, texts)), strict=True) if length <= LONGEST_GIST]
    return " ".join(whole) or shorten(" ".join(texts), LONGEST_GIST)


def gist_of_answer(answer: str) -> str:
    return gist_of(statements_in(answer)) or shorten(answer, LONGEST_GIST)


@dataclass(frozen=True)
class Total:
    name: str
    used: float
    limit: float


def totals(tallies: Iterable[str]) -> list[Total]:
    """Each limit, with the sum of what counts towards it."""
    used: dict[str, float] = {}
    limits: dict[str, tuple[str, float]] = {}
    for name, sign, digits in (found.groups() for tally in tallies if (found := TALLY.fullmatch(tally))):
        amount = float(digits.replace(",", ""))
        if sign == "+":
            used[fold(name)] = used.get(fold(name), 0) + amount
        else:
            limits[fold(name)] = (name, amount)
    return [Total(name, used.get(key, 0), limit) for key, (name, limit) in limits.items()]


def _heading(*words: str) -> str:
    return rf"(?m)^\*\*(?:{'|'.join(name for word in words for name in (word, CHINESE[word]))})\*\*"


def was_begun(ticket: Ticket) -> bool:
    return bool(re.search(_heading("Recorded so far", "Answers so far", "Facts"), live_remarks(ticket.remarks)))


def recorded_so_far(ticket: Ticket) -> list[Statement]:
    """Each wait writes the whole record, so the last one counts."""
    lists = re.findall(_heading("Recorded so far") + r"\s*\n((?:- .*\n?)+)", live_remarks(ticket.remarks))
    return statements_in(lists[-1]) if lists else []
