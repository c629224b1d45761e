"""A spec before it is laid out, and the plain one that code can assemble by itself."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from orchestrator.domain.amending import NOTES
from orchestrator.domain.brief import idea_in
from orchestrator.domain.map import Map
from orchestrator.domain.statements import totals
from orchestrator.domain.text import Text, fold
from orchestrator.exports.spec.sources import ITEM, Source, sources_of

LIMITS, CONTEXT = "limits", "context"  # in place of a subject: a hard limit, and a fact that asks for nothing
GENERAL = Text("General")  # with no model, the subject of the notes that are not worded as a limit
BINDING = re.compile(
    r"\b(?:must|never|ha(?:s|ve) to|at (?:most|least)|no (?:more|less|fewer|later) than|max(?:imum)?)\b"
    r"|\b(?:deadline|budget)\b|^(?:no|do not|don['’]t)\b|(?:not|n['’]t) (?:go over|exceed)"
    r"|必须|不[能许得准]|禁止|最[多少迟晚]|至[多少]|不超过|预算"
)


@dataclass(frozen=True)
class Requirement:
    subject: str
    text: str
    sources: tuple[Source, ...]
    private: bool = False  # the model thinks that an outsider should perhaps not see it


@dataclass(frozen=True)
class Spec:
    problem: str
    goal: str
    subjects: Sequence[str]
    requirements: Sequence[Requirement]
    questions: Mapping[str, str] = field(default_factory=dict)  # by the ref of an open ticket, in clean words
    meanwhile: Mapping[str, str] = field(default_factory=dict)  # by the same: what can start without its answer
    owed_by: Mapping[str, str] = field(default_factory=dict)  # by the same: who has the answer, in clean words
    background: Mapping[str, str] = field(default_factory=dict)  # by the ref of a finding
    names: Mapping[str, str] = field(default_factory=dict)  # people and terms that a stranger would not know
    private: Sequence[str] = ()  # words by which the other parts that may be private are known
    unclear: Sequence[str] = ()  # questions about whom or what a decision means


def assembled(map: Map, brief: str) -> Spec:
    """The decisions as they are written, under their tickets' titles."""
    requirements: list[Requirement] = []
    for source in (source for source in sources_of(map) if not source.aside):
        subject = GENERAL if source.ref == NOTES else map.by_ref[source.ref].title
        last = requirements[-1] if requirements else None
        if source.block and last and last.sources[-1].ref == source.ref and last.text.endswith((":", "：")):
            requirements[-1] = Requirement(last.subject, last.text, (*last.sources, source))
        elif source.block:
            requirements.append(Requirement(subject, _introduction(source, source.heading or subject), (source,)))
        else:
            is_limit = source.ref == NOTES and (sets_a_limit(source) or BINDING.search(fold(source.text)))
            requirements.append(Requirement(LIMITS if is_limit else subject, source.text, (source,)))
    subjects = dict.fromkeys(r.subject for r in requirements if r.subject != LIMITS)
    return Spec(idea_in(brief), map.destination, list(subjects), requirements)


def sets_a_limit(source: Source) -> bool:
    return bool(totals([source.tally]))


def _introduction(block: Source, subject: str) -> Text:
    if block.text.lstrip().startswith(("```", "~~~")):
        return Text("The code below applies to “{subject}”.", subject=subject)
    if re.match(ITEM, block.text):
        return Text("The list below applies to “{subject}”.", subject=subject)
    return Text("The table below applies to “{subject}”.", subject=subject)
