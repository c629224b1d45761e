"""A prototype ticket: rough variants are built, the person reacts and chooses, and the choice is recorded."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from itertools import combinations, count
from pathlib import PurePosixPath
from typing import Annotated

from pydantic import Field

from orchestrator.assets import phrase
from orchestrator.domain.changes import Remark, Resolution, Resolve
from orchestrator.domain.decision import Exchange, label, paragraphs, section
from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.statements import Statement, Whose
from orchestrator.domain.text import Link, Text, without_controls
from orchestrator.domain.ticket import Mode
from orchestrator.engine.conversation.briefing import tagged
from orchestrator.engine.conversation.memory import TicketMemory
from orchestrator.engine.conversation.tools import Key, Move, Shape
from orchestrator.engine.conversation.turn import Finish, Tell, Turn
from orchestrator.engine.flows.grilling import Grilling
from orchestrator.engine.flows.publishing import publish
from orchestrator.engine.interview.asking import ON_A_CHOICE
from orchestrator.engine.interview.reply import Respond, Short
from orchestrator.ports import Json, Notice, Tracker


class Variant(Shape):
    name: Key
    summary: Short
    file: Key
    content: Annotated[str, Field(max_length=20_000)]


class OfferVariants(Shape):
    variants: list[Variant] = Field(min_length=2, max_length=3)
    look_for: Short
    recommended: int = Field(ge=1, le=3)
    reason: Short


@dataclass(frozen=True)
class PrototypeMemory(TicketMemory):
    files: dict[str, str] = field(default_factory=dict)  # of the last round
    variants: str = ""  # their links, once one is chosen


class Prototype(Grilling):
    step = "prototype"
    thinking = "medium"
    skills = ()
    sorts_words = False  # a change that is asked for goes straight into the next variants

    @property
    def memory(self) -> PrototypeMemory:
        return PrototypeMemory.of(self.journal)

    def moves(self) -> Sequence[Move]:
        offer = Move("offer_variants", OfferVariants, self._offer, self._offer_faults)
        return [offer] if self.ticket.mode is Mode.AFK else [offer, *super().moves()]

    def _faults(self, reply: Respond) -> list[str]:
        closes = reply.gist or not (reply.cards or reply.amend or reply.tickets)
        return [phrase("choose_first")] if closes and not self._may_close() else super()._faults(reply)

    def _may_close(self) -> bool:
        return bool(self.memory.variants) and super()._may_close()

    def _appendix(self) -> str:
        return self.memory.variants

    def _files(self, offer: OfferVariants) -> dict[str, str]:
        """A variant sent without content is the one of that name from the last round."""
        before = self.memory.files
        return {v.file: without_controls(v.content or before.get(v.file, "")) for v in offer.variants}

    def _offer_faults(self, offer: OfferVariants) -> list[str]:
        count = len(offer.variants)
        if offer.recommended > count:
            return ["`recommended` is not the number of a variant."]
        if min(len({v.file.lower() for v in offer.variants}), len({v.name for v in offer.variants})) < count:
            return ["Each variant needs a name and a file name of its own."]
        return variant_faults(self._files(offer))

    async def _offer(self, offer: OfferVariants, turn: Turn) -> Tell | Finish:
        built = await turn.once("built", lambda: self._build(offer))
        if self.ticket.mode is Mode.AFK:
            return self._chosen_alone(offer, built)
        memory = replace(self.memory, files=self._files(offer), variants="")
        question = Text("Which variant do you choose?")
        options = tuple(
            Option(Link(variant.name, path), variant.summary)
            for variant, path in zip(offer.variants, built["paths"], strict=True)
        )
        prompt = Prompt(
            question,
            options,
            self.label,
            (Text("Open these and compare them:"),),
            paths=tuple(built["paths"]),
            why=offer.look_for,
            recommended=offer.recommended,
            reason=offer.reason,
            free_text=Text("or type what should change"),
            commands=ON_A_CHOICE,
        )
        while (answer := turn.ask("choose", prompt)).bare_yes or answer.bare_no or answer.text.isdigit():
            pass  # these name neither a variant nor a change
        if answer.text and not answer.command:
            turn.record(Exchange(f"{turn.start}:change", label("Change asked for", self.lang), answer.text, typed=True))
            return Tell(phrase("change_variants", request=tagged("request", answer.text)), memory)
        number = answer.option or offer.recommended
        chosen = offer.variants[number - 1]
        pick = Statement(f"{chosen.name} — {chosen.summary}", Whose.DEFAULT if answer.command else Whose.CHOSEN)
        how = "delegated" if answer.command else "accepted" if number == offer.recommended else "chose"
        turn.record(Exchange("choice", question, pick.text, how), None, [pick])
        memory = replace(memory, variants=self._listed(offer, built, number))
        return Tell(phrase("variant_chosen", name=chosen.name, how=how), memory)

    def _chosen_alone(self, offer: OfferVariants, built: Json) -> Finish:
        chosen = offer.variants[offer.recommended - 1]
        gist = f"{chosen.name} — {chosen.summary}"
        answer = paragraphs(
            Statement(gist, Whose.ASSUMED).item(self.lang),
            section("Why", [offer.reason], self.lang),
            self._listed(offer, built, offer.recommended),
        )
        return Finish((Resolve(self.ticket.ref, Resolution(answer, gist, self.model, "delegated")),))

    def _listed(self, offer: OfferVariants, built: Json, chosen: int = 0) -> str:
        lines = (
            f"[{href.rpartition('/')[2]}]({href}) {variant.name}"
            + (f" ({label('Chosen', self.lang)})" if number == chosen else "")
            for number, (variant, href) in enumerate(zip(offer.variants, built["hrefs"], strict=True), 1)
        )
        return paragraphs(section("Variants", lines, self.lang), built["branch"])

    async def _build(self, offer: OfferVariants) -> Json:
        tracker, ref, files = self.services.tracker, self.ticket.ref, self._files(offer)
        paths = await tracker.call(lambda tracker: [self._store(tracker, *file) for file in files.items()])
        stored = {PurePosixPath(path).name: text for path, text in zip(paths, files.values(), strict=True)}
        built = {
            "paths": paths,
            "hrefs": await tracker.call(lambda tracker: [tracker.href(path, ref) for path in paths]),
            "branch": await publish(self, "prototype", stored),
        }
        if self.ticket.mode is Mode.HITL and not self.exchanges:
            await tracker.apply(Remark(ref, self._listed(offer, built)))
            folder = str(PurePosixPath(paths[0]).parent)
            self.services.emit(Notice(Text("Variants are ready for {ticket}: {path}", ticket=self.label, path=folder)))
        return built

    def _store(self, tracker: Tracker, file: str, text: str) -> str:
        """Never over a different file: the person may have edited it, or want to compare."""
        first = PurePosixPath("prototypes", self.ticket.stem, file)
        names = (str(first.with_stem(f"{first.stem}-{n}") if n > 1 else first) for n in count(1))
        name = next(name for name in names if self.services.workspace.is_free(f"{tracker.folder}/{name}", text))
        return tracker.store(name, text)


FILE_NAME = re.compile(r"\w[\w-]*\.(?:html|md|txt|svg|py|sh|js|sql|json|csv|ya?ml|toml)")
LOADS_SOMETHING = re.compile(
    r"""(?ix) <(?:script|img|iframe|source|video|audio|embed)\b[^>]*\ssrc\s*=\s*(?!["']?data:)
    | <link\b[^>]*\shref\s*=\s*(?!["']?data:) | @import | url\(\s*["']?(?:https?:)?//
    | \b(?:fetch\(|import\(|from)\s*["'`](?:https?:)?//"""
)
TOO_ALIKE = 0.9


def variant_faults(files: Mapping[str, str]) -> list[str]:
    faults = []
    for name, content in files.items():
        if not FILE_NAME.fullmatch(name):
            faults.append(f"“{name}” must be a plain file name, such as table.html, outline.md or try.py.")
        if not content:
            faults.append(f"{name} is empty.")
        if name.endswith(".html") and LOADS_SOMETHING.search(content):
            faults.append(f"{name} loads another file or address. Make it self-contained.")
    for (first, one), (second, other) in combinations(files.items(), 2):
        if one and SequenceMatcher(None, _words(one), _words(other)).ratio() > TOO_ALIKE:
            faults.append(f"{first} and {second} are nearly the same. Make them differ in approach, or merge them.")
    return faults


def _words(text: str) -> list[str]:
    return re.findall(r"[A-Za-z0-9]+|\S", text)
