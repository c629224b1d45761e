"""A spec before it is laid out, and the plain one that code can assemble by itself."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from orchestrator.domain.amending import NOTES
from orchestrator.domain.brief import idea_in
from orchestrator.domain.map import Map
from orchestrator.domain.spec_sources import Source, sources_of

LIMITS, CONTEXT = "limits", "context"  # in place of a subject: a hard limit, and a fact that asks for nothing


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


def assembled(map: Map, brief: str) -> Spec:
    """The decisions as they are written, under their tickets' titles."""
    requirements: list[Requirement] = []
    for source in (source for source in sources_of(map) if not source.aside):
        subject = LIMITS if source.ref == NOTES else map.by_ref[source.ref].title
        last = requirements[-1] if requirements else None
        if source.block and last and last.subject == subject and last.text.endswith((":", "：")):
            requirements[-1] = Requirement(subject, last.text, (*last.sources, source))
        else:
            requirements.append(
                Requirement(subject, source.heading or subject if source.block else source.text, (source,))
            )
    subjects = dict.fromkeys(r.subject for r in requirements if r.subject != LIMITS)
    return Spec(idea_in(brief), map.destination, list(subjects), requirements)
