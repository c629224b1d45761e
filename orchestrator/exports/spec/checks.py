"""The check of meaning: a model that has not seen the author's conversation compares its words with their sources."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import groupby

from orchestrator.assets import phrase
from orchestrator.domain.amending import NOTES
from orchestrator.domain.decision import paragraphs
from orchestrator.domain.map import Map
from orchestrator.domain.text import Text
from orchestrator.engine.conversation.briefing import clipped, tagged
from orchestrator.engine.conversation.conversation import Conversation
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.memory import MemoryJournal
from orchestrator.engine.conversation.tools import Key, Lookup, Move, Shape
from orchestrator.engine.services import Services
from orchestrator.exports.spec.parts import CONTEXT, LEFT_OUT, REASONS, Requirement
from orchestrator.exports.spec.sources import Source

BLOCK_CHARACTERS = 3_000  # shown of a table, list or piece of code
KINDS = {CONTEXT: "background", REASONS: "reason", LEFT_OUT: "left out"}


class Verdict(Shape):
    id: Key
    difference: str = ""
    faithful: bool


class GiveVerdicts(Shape):
    verdicts: list[Verdict]


class Checking(Flow):
    step = "spec-check"
    thinking = "high"

    def __init__(self, services: Services, material: str, passages: Mapping[str, str]) -> None:
        super().__init__(services, "spec", Text("Checking the spec against the decisions"), MemoryJournal())
        self.material, self.passages = material, passages

    def lookups(self) -> Sequence[Lookup]:
        return ()

    def moves(self) -> Sequence[Move]:
        return [Move("give_verdicts", GiveVerdicts, faults=self._faults)]

    async def opening(self) -> str:
        return paragraphs(self.material, *self.passages.values())

    def _faults(self, given: GiveVerdicts) -> list[str]:
        missing = self.passages.keys() - {verdict.id for verdict in given.verdicts}
        return [phrase("verdicts_missing", ids=", ".join(sorted(missing)))] if missing else []

    async def differences(self) -> dict[str, str]:
        """What is wrong with each passage that failed, by its id."""
        if not self.passages:
            return {}
        given: GiveVerdicts = await Conversation(self).conclude()
        return {v.id: v.difference for v in given.verdicts if not v.faithful and v.id in self.passages}


async def check_requirements(
    services: Services, requirements: Sequence[Requirement], accepted: Sequence[Requirement] = (), opening: str = ""
) -> dict[Requirement, str]:
    """Those that differ from their sources, each with how. An `accepted` one may hold the rest of a shared source."""
    by_id = {f"p{number}": requirement for number, requirement in enumerate(requirements, 1)}
    sources = list(dict.fromkeys(source for requirement in requirements for source in requirement.sources))
    material = paragraphs(opening, tagged_sources(services.tracker.map, sources), tagged_accepted(accepted, sources))
    passages = {id: tagged_requirement("passage", requirement, id=id) for id, requirement in by_id.items()}
    return {by_id[id]: how for id, how in (await Checking(services, material, passages).differences()).items()}


async def check_summaries(services: Services, material: str, summaries: Sequence[str]) -> set[str]:
    """Those that change the material, or add to it."""
    by_id = {f"p{number}": text for number, text in enumerate(filter(None, summaries), 1)}
    passages = {id: tagged("passage", text, id=id, kind="summary") for id, text in by_id.items()}
    return {by_id[id] for id in await Checking(services, material, passages).differences()}


def tagged_requirement(tag: str, requirement: Requirement, **attributes: str) -> str:
    kind, cited = KINDS.get(requirement.subject, "requirement"), " ".join(s.id for s in requirement.sources)
    return tagged(tag, requirement.text or phrase("nothing"), **attributes, kind=kind, sources=cited)


def tagged_accepted(accepted: Sequence[Requirement], sources: Sequence[Source]) -> str:
    shared = set(sources)
    return paragraphs(*(tagged_requirement("accepted", r) for r in accepted if shared.intersection(r.sources)))


def tagged_sources(map: Map, sources: Sequence[Source]) -> str:
    groups = []
    for ref, own in groupby(sources, lambda source: source.ref):
        title = map.by_ref[ref].title if ref != NOTES else ref
        groups.append(tagged("sources", "\n".join(_tagged_source(source) for source in own), ref=ref, title=title))
    return paragraphs(*groups)


def _tagged_source(source: Source) -> str:
    notes = "".join(f" ‹{note}›" for note in (source.whose, source.heading) if note)
    block = tagged("block", clipped(source.block, source.ref, BLOCK_CHARACTERS))
    return f"[{source.id}] {source.words}{notes}\n{block}".rstrip()
