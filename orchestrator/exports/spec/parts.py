"""A spec before it is laid out, and the plain one that code can assemble by itself."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from orchestrator.domain.amending import NOTES
from orchestrator.domain.brief import idea_in
from orchestrator.domain.citations import Citation
from orchestrator.domain.map import Map
from orchestrator.domain.markdown import Kind, blocks
from orchestrator.domain.text import Text
from orchestrator.exports.spec.sources import Source, sources_of

# These stand in place of a subject.
LIMITS = "limits"  # bounds the whole effort
CONTEXT = "context"  # a fact that asks for nothing
REASONS = "reasons"  # why something was decided, or an option that was turned down
LEFT_OUT = "left out"  # a source that the model holds to need no words at all
UNNUMBERED = (CONTEXT, REASONS, LEFT_OUT)


@dataclass(frozen=True)
class Requirement:
    subject: str
    text: str
    sources: tuple[Source, ...]
    private: bool = False  # the model thinks that an outsider should perhaps not see it
    unconfirmed: bool = False  # no wording of the model's passed the check, so these are the source's own words
    id: str = ""  # once it has been numbered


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
    designs: Mapping[str, str] = field(default_factory=dict)  # each one's report, by its ref
    lost: Sequence[Citation] = ()  # cited lines that the project no longer has
    is_handed_round: bool = False  # to lay readers, who want the plan before the requirements
    opening_unconfirmed: bool = False  # the problem or the goal fell back to the map's own words

    @property
    def flagged(self) -> list[str]:
        """Words and whole requirements that the model holds to be private."""
        return [*self.private, *(requirement.text for requirement in self.requirements if requirement.private)]


def assembled(map: Map, brief: str) -> Spec:
    """The decisions as they are written, under their tickets' titles."""
    requirements = in_own_words(map, sources_of(map))
    return Spec(idea_in(brief), map.destination, subjects_of(r.subject for r in requirements), requirements)


def subjects_of(names: Iterable[str]) -> list[str]:
    return [name for name in dict.fromkeys(names) if name not in (LIMITS, *UNNUMBERED)]


def in_own_words(map: Map, sources: Iterable[Source]) -> list[Requirement]:
    requirements: list[Requirement] = []
    for source in (source for source in sources if not source.aside):
        subject = _subject(map, source)
        last = requirements[-1] if requirements else None
        if not source.words and last and last.sources[-1].ref == source.ref and last.text.endswith((":", "：")):
            requirements[-1] = replace(last, sources=(*last.sources, source))
        else:
            requirements.append(Requirement(subject, source.words or _introduction(source, subject), (source,)))
    return requirements


def _subject(map: Map, source: Source) -> str:
    """With the person's own heading, without which the lines under it may read as something else."""
    if source.ref == NOTES:
        return LIMITS if any(amount.is_limit for amount in source.amounts) else source.heading or Text("General")
    title = map.by_ref[source.ref].title
    return (
        Text("{title}: {heading}", title=title, heading=source.heading) if source.heading not in ("", title) else title
    )


def _introduction(source: Source, subject: str) -> Text:
    match blocks(source.block)[0].kind:
        case Kind.CODE:
            return Text("The code below applies to “{subject}”.", subject=subject)
        case Kind.TABLE:
            return Text("The table below applies to “{subject}”.", subject=subject)
        case Kind.ITEM | Kind.STEP:
            return Text("The list below applies to “{subject}”.", subject=subject)
    return Text("The text below applies to “{subject}”.", subject=subject)
