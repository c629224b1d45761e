"""Writes the requirements, a batch to a request. What fails the check is written again, or keeps its own words."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from orchestrator.domain.amending import NOTES
from orchestrator.domain.decision import paragraphs
from orchestrator.domain.text import Text, fold
from orchestrator.engine.conversation import briefing
from orchestrator.engine.conversation.briefing import bullets, tagged
from orchestrator.engine.conversation.conversation import Conversation
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.memory import MemoryJournal
from orchestrator.engine.conversation.tools import ONE_LINE, Key, Lookup, Move, Shape, Title, about
from orchestrator.engine.services import Services
from orchestrator.exports.spec import checks
from orchestrator.exports.spec.numbering import Numbering
from orchestrator.exports.spec.outline import MODEL_FAILURES, report_failure, write_outline
from orchestrator.exports.spec.parts import (
    CONTEXT,
    LEFT_OUT,
    LIMITS,
    REASONS,
    UNNUMBERED,
    Requirement,
    Spec,
    in_own_words,
    subjects_of,
)
from orchestrator.exports.spec.sources import Source

IN_A_BATCH, BATCH_CHARACTERS = 130, 16_000  # the model restates every source, so their length bounds its reply
ATTEMPTS = 2


class Stated(Shape):
    subject: Title
    text: Annotated[str, Field(min_length=1), about(500), ONE_LINE]
    sources: list[Key]
    private: bool = False


class WriteRequirements(Shape):
    requirements: list[Stated] = []
    left_out: list[Key] = []


class Writing(Flow):
    step = "spec"

    def __init__(self, services: Services, outline: Spec, sources: Sequence[Source], earlier: str) -> None:
        super().__init__(services, "spec", Text("Writing the spec"), MemoryJournal())
        self.outline, self.sources, self.earlier = outline, sources, earlier
        self.subjects = [LIMITS, *outline.subjects, CONTEXT, REASONS]

    def lookups(self) -> Sequence[Lookup]:
        return ()  # whatever it found elsewhere would be an invention here

    def moves(self) -> Sequence[Move]:
        return [Move("write_requirements", WriteRequirements)]

    async def opening(self) -> str:
        return paragraphs(
            briefing.setting(self.lang),
            _tagged_opening(self.outline),
            tagged("subjects", bullets(self.subjects)),
            checks.tagged_sources(self.services.tracker.map, self.sources),
            self.earlier,
        )

    async def requirements(self) -> list[Requirement]:
        """One that cites no real source is dropped. A table or code cannot be left out."""
        written: WriteRequirements = await Conversation(self).conclude()
        subjects = {fold(name): name for name in self.subjects}
        found = [
            Requirement(subjects.get(fold(stated.subject), stated.subject), stated.text, cited, stated.private)
            for stated in written.requirements
            if stated.subject != LEFT_OUT and (cited := tuple(s for s in self.sources if s.id in stated.sources))
        ]
        omitted = (s for s in self.sources if s.id in written.left_out and not s.block and not s.aside)
        used = _cited(found)
        return [*dict.fromkeys(found), *(Requirement(LEFT_OUT, "", (s,)) for s in omitted if s not in used)]


def _tagged_opening(outline: Spec) -> str:
    return paragraphs(
        tagged("opening", paragraphs(outline.problem, outline.goal, bullets(outline.questions.values()))),
        tagged("names", bullets(f"{name}: {meaning}" for name, meaning in outline.names.items())),
    )


def _cited(requirements: Iterable[Requirement]) -> set[Source]:
    return {source for requirement in requirements for source in requirement.sources}


def _tagged_failures(failed: Mapping[Requirement, str]) -> str:
    return paragraphs(*(checks.tagged_requirement("failed", r, difference=how) for r, how in failed.items()))


async def _write_batch(
    services: Services, outline: Spec, sources: Sequence[Source], kept: Sequence[Requirement], released: str
) -> list[Requirement]:
    accepted: list[Requirement] = []
    drafts: list[Requirement] = []
    failed: dict[Requirement, str] = {}
    owed = list(sources)
    for _ in range(ATTEMPTS):
        earlier = paragraphs(released, checks.tagged_accepted([*kept, *accepted], owed), _tagged_failures(failed))
        try:
            written = await Writing(services, outline, owed, earlier).requirements()
            drafts += written
            failed = await checks.check_requirements(services, written, [*kept, *accepted], _tagged_opening(outline))
        except MODEL_FAILURES as error:
            report_failure(services, error)
            break
        passed = [requirement for requirement in written if requirement not in failed]
        accepted += passed
        done = _cited(passed) - _cited(failed)
        owed = [source for source in owed if source not in done and not source.aside]
        if not owed:
            break
    own_words = [_in_place_of(drafts, plain) for plain in in_own_words(services.tracker.map, owed)]
    return _in_order_of(drafts, [r for r in (*accepted, *own_words) if r.subject != LEFT_OUT])


def _in_place_of(drafts: Sequence[Requirement], plain: Requirement) -> Requirement:
    """It takes the subject and the privacy that the model gave, unless it needs the person's own heading."""
    replaced = [draft for draft in drafts if plain.sources[0] in draft.sources]
    subjects = (draft.subject for draft in replaced if draft.subject not in UNNUMBERED and not plain.sources[0].heading)
    return replace(
        plain, subject=next(subjects, plain.subject), private=any(d.private for d in replaced), unconfirmed=True
    )


def _in_order_of(drafts: Sequence[Requirement], requirements: Sequence[Requirement]) -> list[Requirement]:
    """What was written again stays where its source first stood."""
    places: dict[Source, int] = {}
    for place, draft in enumerate(drafts):
        for source in draft.sources:
            places.setdefault(source, place)
    return sorted(requirements, key=lambda r: max(places.get(source, len(drafts)) for source in r.sources))


def _batches(sources: Sequence[Source], refs: Sequence[str]) -> Iterator[list[Source]]:
    """Tickets on one subject go together, so that what they repeat can be stated once."""
    places = {ref: place for place, ref in enumerate(dict.fromkeys([NOTES, *refs]))}
    batch: list[Source] = []
    size = 0
    for source in sorted(sources, key=lambda source: places.get(source.ref, len(places))):
        length = len(source.words) + min(len(source.block), checks.BLOCK_CHARACTERS)
        if batch and (len(batch) == IN_A_BATCH or size + length > BATCH_CHARACTERS):
            yield batch
            batch, size = [], 0
        batch.append(source)
        size += length
    if batch:
        yield batch


def _without_repeats(requirements: Iterable[Requirement]) -> list[Requirement]:
    merged: dict[object, Requirement] = {}
    for requirement in requirements:
        role = requirement.subject if requirement.subject in UNNUMBERED or requirement.unconfirmed else ""
        key = (role, fold(requirement.text), *(source.id for source in requirement.sources if source.block))
        twin = merged.get(key, requirement)
        sources = tuple(dict.fromkeys((*twin.sources, *requirement.sources)))
        merged[key] = replace(twin, sources=sources, private=twin.private or requirement.private)
    return list(merged.values())


async def write_spec(services: Services, numbering: Numbering, released: Iterable[str] = ()) -> Spec:
    """What the last spec said of unchanged statements stays word for word. `released` are wordings with no ledger."""
    outline, refs = await write_outline(services)
    kept, sources = numbering.still_good(services.tracker.map, services.lang)
    outline = replace(
        outline, subjects=subjects_of([*(requirement.subject for requirement in kept), *outline.subjects])
    )
    earlier = tagged("earlier_wording", briefing.clipped(bullets(released), "the last spec"))
    batches = (_write_batch(services, outline, batch, kept, earlier) for batch in _batches(sources, refs))
    requirements = _without_repeats(r for batch in (kept, *await asyncio.gather(*batches)) for r in batch)
    subjects = subjects_of([*outline.subjects, *(requirement.subject for requirement in requirements)])
    return replace(outline, subjects=subjects, requirements=requirements)
