"""What a model says that it saw, and the mark that code gives each such claim."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from orchestrator.assets import phrase
from orchestrator.domain.decision import label
from orchestrator.domain.evidence import Mark
from orchestrator.domain.text import Text
from orchestrator.engine.conversation.briefing import bullets
from orchestrator.engine.conversation.evidence import gathered
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.tools import MaybeLine, Shape, about
from orchestrator.ports import Notice

CITE_MARKUP = re.compile(r"</?(?:\w+:)?cite\b[^>]*>")  # the API's citation markup can leak into tool input


class Claim(Shape):
    statement: Annotated[str, Field(min_length=1), about(600)]
    source: Annotated[str, Field(max_length=500)] = ""
    line: int = 0
    quote: MaybeLine = ""


def honest(flow: Flow, *prose: str) -> list[str]:
    evidence = gathered(flow.journal)
    return [evidence.honest(CITE_MARKUP.sub("", text), flow.lang) for text in prose]


def marks(flow: Flow, claims: Sequence[Claim]) -> list[tuple[Mark, str]]:
    evidence = gathered(flow.journal)
    return [evidence.mark(claim.source, claim.line, CITE_MARKUP.sub("", claim.quote)) for claim in claims]


def bad_citations(flow: Flow, claims: Sequence[Claim]) -> list[str]:
    numbered = enumerate(marks(flow, claims), 1)
    return [phrase("bad_citation", number=number, fault=fault) for number, (_, fault) in numbered if fault]


def marked_claims(flow: Flow, claims: Sequence[Claim]) -> str:
    """As a list, each with its mark and its source."""
    lines, evidence = [], gathered(flow.journal)
    statements = honest(flow, *(" ".join(claim.statement.split()) for claim in claims))
    for claim, statement, (mark, fault) in zip(claims, statements, marks(flow, claims), strict=True):
        place = evidence.cite(claim.source, claim.line, flow.lang, CITE_MARKUP.sub("", claim.quote))
        quote = f" “{claim.quote}”" if mark in (Mark.VERIFIED, Mark.MEASURED) else ""
        source = f" ({fault})" if fault else f" — {place}{quote}" if claim.source else ""
        lines.append(f"[{label(mark, flow.lang)}] {statement}{source}")
    return CITE_MARKUP.sub("", bullets(lines))


def announce_measured(flow: Flow, claims: Sequence[Claim]) -> None:
    """What an experiment has shown is worth a line, even while the person is busy with something else."""
    measured = [claim for claim, (mark, _) in zip(claims, marks(flow, claims), strict=True) if mark is Mark.MEASURED]
    if measured:
        flow.services.emit(Notice(Text("Measured by experiment: {claim}", claim=measured[0].statement)))
