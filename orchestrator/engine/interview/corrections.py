"""The person's words about the plan, saved for the side conversation that will act on them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import asdict

from orchestrator.assets import phrase
from orchestrator.domain.decision import ALSO_SAID, Exchange, label, paragraphs
from orchestrator.domain.prompt import Objection
from orchestrator.domain.text import one_line, shorten
from orchestrator.engine.conversation.briefing import tagged
from orchestrator.engine.interview.record import Record
from orchestrator.engine.services import Services
from orchestrator.entries import Supplied

ASIDE = "aside"  # its thread
LONGEST_LINE = 2_000  # characters
# As a word of its own or after a sentence, and so not in a path such as ~/private or /private-api.
PRIVATE = re.compile(r"(?i)(?:(?<!\S)|(?<=[,;(。，；！？（])|(?<=\w[.!?]))[/／]private(?![a-z/_-]|\.[a-z])[:：]?")


def set_apart(objections: Sequence[Objection]) -> tuple[list[Objection], list[str]]:
    """What may be shared, and what is private: the rest of a remark, from /private on."""
    shared, private = [], []
    for objection in objections:
        words, *rest = (part.strip() for part in PRIVATE.split(objection.words))
        shared += [objection._replace(words=words)] if words else []
        private += rest
    return shared, private


def save_aside(services: Services, card: str, words: str, refs: Sequence[str]) -> None:
    """Those of a side conversation that was abandoned come too."""
    skipped = Record.of(services.records.journal(ASIDE).entries).skipped
    services.records.archive(ASIDE)
    journal = services.records.journal(ASIDE)
    if skipped:
        abandoned = Exchange("abandoned", label(ALSO_SAID, services.lang), "\n\n".join(skipped), typed=True)
        journal.append(Supplied(kind="supplied", exchange=asdict(abandoned)))
    given = Exchange(f"{len(journal.entries)}:aside", card.partition("\n")[0], words, typed=True)
    journal.append(Supplied(kind="supplied", exchange=asdict(given), notes={"card": card, "refs": list(refs)}))


def save_correction(services: Services, objections: Sequence[Objection]) -> None:
    """The lines are ours, so they go with the card and can never pass for the person's words."""
    map = services.tracker.map
    pointed = (
        tagged("line", shorten(o.line, LONGEST_LINE), where=o.where, remark=shorten(one_line(o.words), 80))
        for o in objections
    )
    refs = [objection.where for objection in objections if objection.where in map.by_ref]
    if not all(objection.where for objection in objections):
        refs += [ticket.ref for ticket in map.resolved if ticket.is_design]
    card = paragraphs(phrase("correction_card"), *pointed)
    save_aside(services, card, paragraphs(*(objection.words for objection in objections)), list(dict.fromkeys(refs)))
