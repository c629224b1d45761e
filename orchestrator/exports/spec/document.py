"""The spec. `requirements_in` reads it back, also after a person has edited it."""

from __future__ import annotations

import posixpath
import re
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from urllib.parse import unquote

from orchestrator.domain.amending import NOTES
from orchestrator.domain.authority import in_doubt, queued
from orchestrator.domain.decision import CHINESE, listed
from orchestrator.domain.errors import BrokenRule
from orchestrator.domain.map import Map, ProposalKind
from orchestrator.domain.statements import Whose, amount_in_figures, estimate, totals
from orchestrator.domain.text import Text, fold, one_line, shorten
from orchestrator.domain.ticket import Mode, Status, Ticket
from orchestrator.domain.wording import typed_sentences
from orchestrator.exports.page import Page, plain, unlinked
from orchestrator.exports.spec.parts import CONTEXT, LIMITS, Requirement, Spec, sets_a_limit
from orchestrator.exports.spec.sources import is_finding, live_decisions, owed_rechecks
from orchestrator.frontends.messages import translate

ITEM = r"(?:[-*+]|\d+[.)]) +"
INLINE_SOURCES = " ← "  # format 1 put a requirement's links after it; they are now listed at the end
DEFAULT, PARTLY, ASSUMED, DOUBTED = Text("default"), Text("partly default"), Text("assumed"), Text("under review")
MEANINGS = {
    DEFAULT: Text("*default*: proposed during planning, and accepted by the owner."),
    PARTLY: Text("*partly default*: some of it is the owner's own, and some was proposed."),
    ASSUMED: Text("*assumed*: nobody has confirmed it."),
    DOUBTED: Text("*under review*: the owner must look at it again."),
}


@dataclass
class SpecPage:
    page: Page
    map: Map
    spec: Spec
    external: bool = False  # with no link into the map
    keep: Callable[[str], bool] = lambda text: True  # asked about every piece of text that is not our own

    def render(self) -> str:
        page, map, spec = self.page, self.map, self.spec
        self._doubted = in_doubt(p for p in queued(map) if not p.old) | {t.ref for t, _ in owed_rechecks(map)}
        self._illustrated: set[object] = set()
        kept = [r for r in spec.requirements if self.keep(r.text)]
        ordered = [r for subject in (LIMITS, *spec.subjects) for r in kept if r.subject == subject]
        self._ids = {r: f"R{number}" for number, r in enumerate(ordered, 1)}
        title = map.title or map.effort
        partial = map.fog or self._doubted or any(t.status is not Status.WAITING for t in map.unfinished)
        page.heading(1, Text("Partial spec: {title}", title=title) if partial else Text("Spec: {title}", title=title))
        page.prose(Text("Written on {date}.", date=date.today().isoformat()))
        for heading, text in ((Text("Problem"), spec.problem), (Text("Goal"), spec.goal)):
            if text := self._kept_prose(text):
                page.heading(2, heading)
                page.prose(text)
        self._footing(kept)
        self._requirements(Text("Hard limits"), [r for r in ordered if r.subject == LIMITS])
        page.items(filter(self.keep, self._estimates(kept)), Text("Planning estimates, which are not quotes"))
        page.heading(2, Text("Still open"))
        page.blocks.append("\n".join(self._open()).rstrip() or page.say(Text("Nothing.")))
        for subject in spec.subjects:
            self._requirements(subject, [r for r in ordered if r.subject == subject])
        self._section(Text("Out of scope"), filter(self.keep, unlinked(map.out_of_scope)))
        facts = (self._stated(r) for r in kept if r.subject == CONTEXT)
        self._section(Text("Background"), [*facts, *self._findings()])
        self._section(Text("Names and terms"), filter(self.keep, self._names()))
        if not self.external:
            self._section(Text("Where each requirement was decided"), self._origins())
        return page.text()

    def _section(self, heading: str, items: Iterable[str]) -> None:
        if lines := list(items):
            self.page.heading(2, heading)
            self.page.items(lines)

    def _kept_prose(self, text: str) -> str:
        parts = unlinked(tuple(re.split(r"\n\s*\n", text)))
        kept = (" ".join(filter(self.keep, typed_sentences(part))) for part in parts)
        return re.sub(r"(?<=[。！？]) ", "", "\n\n".join(filter(None, kept)))

    def _mark(self, requirement: Requirement) -> str:
        whose = {source.whose for source in requirement.sources}
        if any(source.ref in self._doubted for source in requirement.sources):
            return DOUBTED
        return (
            ASSUMED
            if Whose.ASSUMED in whose
            else DEFAULT
            if whose == {Whose.DEFAULT}
            else PARTLY
            if whose & {Whose.DEFAULT, Whose.AMENDED}
            else ""
        )

    def _footing(self, requirements: Sequence[Requirement]) -> None:
        marks = {self._mark(requirement) for requirement in requirements}
        if meanings := [translate(meaning, self.page.lang) for mark, meaning in MEANINGS.items() if mark in marks]:
            lead = Text(
                "The owner is the person whose plan this is. A requirement is their own word or choice unless it is"
                " marked."
            )
            self.page.prose(" ".join([translate(lead, self.page.lang), *meanings]))

    def _stated(self, requirement: Requirement) -> str:
        (text,) = unlinked((translate(requirement.text, self.page.lang),))
        mark = translate(self._mark(requirement), self.page.lang)
        return f"{text} *({mark})*" if mark else text

    def _requirements(self, heading: str, requirements: Sequence[Requirement]) -> None:
        lines = []
        for requirement in requirements:
            lines.append(f"- **{self._ids[requirement]}** {one_line(self._stated(requirement))}")
            lines += [f"\n{textwrap.indent(block, '  ')}\n" for block in self._illustrations(requirement)]
        if lines:
            self.page.heading(2, heading)
            self.page.blocks.append("\n".join(lines).rstrip())

    def _illustrations(self, requirement: Requirement) -> Iterator[str]:
        """Its tables, lists and code as they were written, and the prototype that was chosen; each only once."""
        for source in requirement.sources:
            if source.block and source not in self._illustrated and self.keep(source.text):
                self._illustrated.add(source)
                yield source.text if source.text.lstrip().startswith(("```", "~~~")) else unlinked((source.text,))[0]
            if source.ref not in self._illustrated and not self.external and source.ref != NOTES:
                self._illustrated.add(source.ref)
                yield from self._prototype(self.map.by_ref[source.ref])

    def _prototype(self, ticket: Ticket) -> Iterator[str]:
        for variant in listed("Variants", ticket.answer):
            if chosen := re.fullmatch(rf"\[.*?\]\((.*?)\) (.*) \((?:Chosen|{CHINESE['Chosen']})\)", variant):
                beside = posixpath.normpath(posixpath.join(posixpath.dirname(ticket.location), unquote(chosen[1])))
                link = self.page.link(chosen[2], chosen[1] if "://" in chosen[1] else beside)
                yield self.page.say(Text("The chosen prototype: {link}", link=link))

    def _estimates(self, kept: Sequence[Requirement]) -> Iterator[str]:
        """None against a limit that was left out, which it would give away."""
        stating = {source: r for r in self.spec.requirements for source in r.sources if source.tally}
        limits = {fold(totals([s.tally])[0].name): r for s, r in stating.items() if sets_a_limit(s)}
        for total in totals(source.tally for source in stating):
            limit, shares = limits[fold(total.name)], defaultdict[str, float](float)
            for source, requirement in stating.items():
                if estimate(source.tally) and fold(source.tally.rpartition("+")[0]) == fold(total.name):
                    shares[self._ids.get(requirement, "")] += float(estimate(source.tally).replace(",", ""))
            if not total.used or limit not in kept:
                continue
            amounts = {
                "used": amount_in_figures(total.used),
                "limit": amount_in_figures(total.limit),
                "name": total.name,
            }
            parts = [Text("The plan is expected to use about {used} of the {limit} allowed ({name}).", **amounts)]
            parts += [Text("That limit comes from {id}.", id=self._ids[limit])] if limit in self._ids else []
            each = (
                translate(Text("{amount} for {id}", amount=amount_in_figures(shares[id]), id=id), self.page.lang)
                for id in self._ids.values()
                if id in shares
            )
            if listing := "; ".join(each):
                parts.append(Text("The estimate includes {parts}.", parts=listing))
            yield " ".join(translate(part, self.page.lang) for part in parts)

    def _question(self, ticket: Ticket) -> tuple[str, list[str]]:
        """With the items of any list in it apart."""
        if clean := self.spec.questions.get(ticket.ref):
            return clean, []
        asked, item = plain(self.map, ticket.question), rf"(?m)^ *{ITEM}(.*(?:\n +(?! |{ITEM}).*)*)"
        title, prose = one_line(ticket.title), shorten(re.sub(item, "", asked), 300)
        title += "" if title.endswith(tuple("?？.。!！:：")) else "。" if self.page.lang == "zh" else "."
        return prose if fold(title[:-1]) in fold(prose) else f"**{title}** {prose}", re.findall(item, asked)

    def _open(self) -> Iterator[str]:
        lang, say = self.page.lang, self.page.say
        for ticket in self.map.unfinished:
            question, options = self._question(ticket)
            parts = [self._owed_by(ticket)]
            parts += [Text("Assumed until then: {text}", text=ticket.assumption)] * bool(ticket.assumption)
            if meanwhile := self.spec.meanwhile.get(ticket.ref) or self._unaffected(ticket):
                parts.append(Text("Can start meanwhile: {what}", what=meanwhile))
            if self.keep(question):
                nested = "".join(f"\n  - {say(option)}" for option in filter(self.keep, options))
                state = say(" ".join(filter(self.keep, (translate(part, lang) for part in parts))))
                yield f"- {say(question)}{nested}\n\n  {state}\n" if nested else f"- {say(question)} {state}"
        later = [Text("Not yet worked out, for the owner: {what}", what=patch) for patch in unlinked(self.map.fog)]
        later += [
            Text("For the owner to settle: {what}", what=proposal.reason)
            for proposal in queued(self.map)
            if proposal.kind is ProposalKind.CONFLICT
        ]
        later += [Text("For the owner to settle: {what}", what=question) for question in self.spec.unclear]
        later += [self._recheck(decision, cause) for decision, cause in owed_rechecks(self.map)]
        yield from (f"- {say(text)}" for text in filter(self.keep, (translate(text, lang) for text in later)))

    def _recheck(self, decision: Ticket, cause: Ticket) -> Text:
        ids = [id for r, id in self._ids.items() if any(source.ref == decision.ref for source in r.sources)]
        return Text(
            "For the owner to check again: {what}, decided before the latest answer to “{cause}”.",
            what=", ".join(ids) or f"“{decision.title}”",
            cause=cause.title,
        )

    def _owed_by(self, ticket: Ticket) -> Text:
        if waiting := ticket.waiting:
            who = self.spec.owed_by.get(ticket.ref) or waiting.who or waiting.obstacle
            return Text("**Waiting for:** {text}", text=who.rstrip(".。") + ".")
        return Text("**To be looked up.**") if ticket.mode is Mode.AFK else Text("**For the owner to decide.**")

    def _unaffected(self, ticket: Ticket) -> str:
        resting = {other.ref for other in self.map.tickets if ticket.ref in other.blocked_by} | {ticket.ref}
        ids = [id for r, id in self._ids.items() if any(source.ref in resting for source in r.sources)]
        return (
            Text("all but {ids}.", ids=", ".join(ids)) if ids else Text("every requirement here.") if self._ids else ""
        )

    def _findings(self) -> Iterator[str]:
        for ticket in filter(is_finding, live_decisions(self.map)):
            unsure = ticket.gist.startswith((f"[{Whose.ASSUMED}]", f"[{CHINESE[Whose.ASSUMED]}]"))
            gist = re.sub(r"^\[[^\]]*\] ", "", ticket.gist) or shorten(ticket.answer, 300)
            about = f"{ticket.title} — " if self.external else ""  # otherwise the link says it
            (text,) = unlinked((self.spec.background.get(ticket.ref) or about + gist,))
            if self.keep(text):
                link = "" if self.external else f" ({self.page.link(ticket.title, ticket.location)})"
                mark = DOUBTED if ticket.ref in self._doubted else ASSUMED if unsure else ""
                yield text + (f" *({translate(mark, self.page.lang)})*" if mark else "") + link

    def _names(self) -> Iterator[str]:
        terms = dict(
            term.partition(": ")[::2] for t in self.map.resolved for term in listed("Terms for the glossary", t.answer)
        )
        return (f"**{name}:** {meaning}" for name, meaning in {**self.spec.names, **terms}.items())

    def _origins(self) -> Iterator[str]:
        origins: dict[str, dict[str, None]] = {}
        for requirement, id in self._ids.items():
            for source in requirement.sources:
                origins.setdefault(source.ref, {})[id] = None
        places = [
            (NOTES, translate(Text("Notes"), self.page.lang), self.map.location),
            *((t.ref, t.title, t.location) for t in self.map.tickets),
        ]
        return (
            f"{self.page.link(title, place)}: {', '.join(origins[ref])}"
            for ref, title, place in places
            if ref in origins
        )


def requirements_in(text: str) -> dict[str, tuple[str, str]]:
    """Each requirement's text, with any table, list or code under it, and its links to decisions, by id.

    In format 1, the ids of the map's notes start with N.
    """
    origins: dict[str, list[str]] = {}
    for link, ids in re.findall(r"(?m)^- (\[.*\]\(\S*\)): ((?:R\d+(?:, )?)+)\s*$", text):
        for id in ids.split(", "):
            origins.setdefault(id, []).append(link)
    found = {}
    wrapped, indented = rf"(?:\n(?!{ITEM}|[#<]|\s*$).*)*", r"(?:\n(?:[ \t]*\n)*  .*)*"
    for id, body, under in re.findall(
        rf"(?m)^{ITEM}\**([RN]\d+)\b[*:.]*(.*{wrapped})({indented})", text.replace("\r\n", "\n")
    ):
        if id in found:
            raise BrokenRule(Text("The spec has two requirements called {id}. Give one another number.", id=id))
        words, separator, links = one_line(body).rpartition(f"{INLINE_SOURCES}[")
        words, links = (words, f"[{links}") if separator else (links, "; ".join(origins.get(id, ())))
        found[id] = (f"{words}\n\n{textwrap.dedent(under).strip()}".strip(), links)
    return found
