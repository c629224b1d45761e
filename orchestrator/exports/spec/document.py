"""Lays out the spec."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date

from orchestrator.domain import design
from orchestrator.domain.amending import NOTES
from orchestrator.domain.amounts import in_figures, totals
from orchestrator.domain.authority import in_doubt, queued
from orchestrator.domain.decision import CHINESE, label, listed, paragraphs
from orchestrator.domain.doubts import doubts
from orchestrator.domain.map import Map, ProposalKind
from orchestrator.domain.markdown import Kind, as_item, blocks, spans, uncommented, unlinked
from orchestrator.domain.resting import owed_rechecks
from orchestrator.domain.statements import Whose
from orchestrator.domain.text import Text, fold, one_line, shorten
from orchestrator.domain.ticket import Mode, Status, Ticket
from orchestrator.exports.page import Page, plain
from orchestrator.exports.spec.designs import Designs
from orchestrator.exports.spec.parts import CONTEXT, LIMITS, REASONS, Requirement, Spec
from orchestrator.exports.spec.sources import live_decisions, reasons_of
from orchestrator.frontends.messages import translate

LISTED = (Kind.ITEM, Kind.STEP)
EVIDENCE = {f"[{word}] ": mark for mark in ("found", "verified", "cited", "assumed") for word in (mark, CHINESE[mark])}
DEFAULT, PARTLY, ASSUMED, DOUBTED = Text("default"), Text("partly default"), Text("assumed"), Text("under review")
FURTHER = Text("Further requirements")  # for those whose own heading is left out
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
    external: bool = False  # without our marks, comments and links into the map
    keep: Callable[[str], bool] = lambda text: True  # asked about every piece of text that is not our own

    def __post_init__(self) -> None:
        map, spec = self.map, self.spec
        self._doubted = in_doubt(p for p in queued(map) if not p.old) | {t.ref for t, _ in owed_rechecks(map)}
        self._illustrated: set[object] = set()
        guesses = [r for r in spec.requirements if all(source.whose == Whose.ASSUMED for source in r.sources)]
        shown = [r for r in spec.requirements if r.subject != CONTEXT or r not in guesses]
        self._kept = [r for r in shown if self.keep(r.text)]  # assumed background is listed with the risks
        self._hidden = {s for r in shown for s in r.sources} - {s for r in self._kept for s in r.sources}
        self._hidden_titles = {map.by_ref[source.ref].title for source in self._hidden if source.ref != NOTES}
        used = {r.subject for r in self._kept}
        self._subjects = [subject for subject in spec.subjects if subject in used and self._may_name(subject)]
        if unnamed := used.intersection(spec.subjects).difference(self._subjects):
            self._kept = [replace(r, subject=FURTHER) if r.subject in unnamed else r for r in self._kept]
            self._subjects.append(FURTHER)
        ordered = [r for subject in (LIMITS, *self._subjects) for r in self._kept if r.subject == subject]
        self._ids = {r: r.id for r in ordered}

    def render(self) -> str:
        page, map, spec = self.page, self.map, self.spec
        title = map.title or map.effort
        title = title if self.keep(title) else translate(Text("Requirements"), page.lang)
        partial = map.fog or self._doubted or any(t.status is not Status.WAITING for t in map.unfinished)
        plan_first = bool(spec.is_handed_round and spec.designs)
        whole = title if plan_first else Text("Spec: {title}", title=title)
        page.heading(1, Text("Partial spec: {title}", title=title) if partial else whole)
        page.prose(Text("Written on {date}.", date=date.today().isoformat()))
        if not self.external:
            page.prose(" ".join(translate(notice, page.lang) for notice in self.fallbacks()))
        designs = Designs(page, map, spec.designs, self.external, self.keep)
        if plan_first:
            designs.plan()
            page.heading(2, Text("The record behind this plan"))
            page.prose(Text("The plan ends above. The rest is for reference, and need not be handed round."))
        designs.owners_page()
        self._opening()
        if spec.designs:  # the design has taken up the findings
            self._subject(CONTEXT, Text("Background"))
        if not self.external:
            self._explain_marks()
        self._subject(LIMITS, Text("Hard limits"))
        if not spec.designs:  # a design has estimates of its own, and what is open follows it
            page.items(filter(self.keep, self._estimates()), Text("Planning estimates, which are not quotes"))
            self._open_and_uncertain()
        for subject in self._subjects:
            self._subject(subject, subject)
        self._section(Text("Out of scope"), filter(self.keep, (self._bare(entry) for entry in map.out_of_scope)))
        if spec.designs:
            if not plan_first:
                designs.plan()
            designs.proof()
            self._open_and_uncertain()
        self._subject(REASONS, Text("Reasons and rejected options, which are not requirements"), self._reasons())
        if not spec.designs:
            self._subject(CONTEXT, Text("Background"), (f"- {page.say(finding)}" for finding in self._findings()))
        self._section(Text("Names and terms"), filter(self.keep, self._names()))
        if not self.external:
            self._section(Text("Where each requirement was decided"), self._origins())
        return page.text()

    def _opening(self) -> None:
        for heading, text in ((Text("Problem"), self.spec.problem), (Text("Goal"), self.spec.goal)):
            lines = self._bare(text).split("\n")
            written = ("\n".join(lines[block.start : block.end]) for block in blocks(self._bare(text)))
            if parts := list(filter(self.keep, written)):
                self.page.heading(2, heading)
                self.page.prose(paragraphs(*parts))

    def _open_and_uncertain(self) -> None:
        page, uncertain = self.page, list(self._uncertain())
        nothing = Text("No question, but see the risks and assumptions below.") if uncertain else Text("Nothing.")
        page.heading(2, Text("Still open"))
        page.blocks.append("\n".join(self._open()).rstrip() or page.say(nothing))
        self._section(label(design.RISKS, page.lang), uncertain)

    def _uncertain(self) -> Iterator[str]:
        """An assumption that is a requirement is named by its id."""
        ids = {source.text: id for requirement, id in self._ids.items() for source in requirement.sources}
        every = doubts(self.map)
        for doubt in every:
            if doubt.text not in ids and self.keep(text := self._bare(doubt.worded(self.page.lang))):
                yield text
        if assumed := list(dict.fromkeys(ids[doubt.text] for doubt in every if doubt.text in ids)):
            yield Text("Assumed, and confirmed by nobody: {ids}.", ids=", ".join(assumed))

    def fallbacks(self) -> Iterator[Text]:
        """Says where the model's wording could not be used."""
        if self.spec.opening_unconfirmed:
            yield Text("The model gave no opening that could be confirmed, so the planning's own words are used.")
        ids = [id for requirement, id in self._ids.items() if requirement.unconfirmed]
        if ids and len(ids) == len(self._ids):
            yield Text("The model gave no wording that could be confirmed, so every requirement is as it was recorded.")
        elif ids:
            yield Text("Kept as recorded, since the model's wording could not be confirmed: {ids}.", ids=", ".join(ids))

    def marks(self) -> list[str]:
        marked = ((id, self._mark(requirement)) for requirement, id in self._ids.items())
        return [f"{id}: {translate(mark, self.page.lang)}" for id, mark in marked if mark]

    def _bare(self, text: str) -> str:
        return unlinked(uncommented(text) if self.external else text)

    def _may_name(self, title: str) -> bool:
        """The title of a ticket says what a statement that was left out of it is about."""
        return not any(title == t or title.startswith(f"{t}: ") for t in self._hidden_titles) and self.keep(title)

    def _section(self, heading: str, items: Iterable[str]) -> None:
        if lines := list(items):
            self.page.heading(2, heading)
            self.page.items(lines)

    def _mark(self, requirement: Requirement) -> str:
        whose = {source.whose for source in requirement.sources}
        if any(source.ref in self._doubted for source in requirement.sources):
            return DOUBTED
        if Whose.ASSUMED in whose:
            return ASSUMED
        if whose == {Whose.DEFAULT}:
            return DEFAULT
        return PARTLY if whose & {Whose.DEFAULT, Whose.AMENDED} else ""

    def _explain_marks(self) -> None:
        marks = {self._mark(requirement) for requirement in self._kept}
        if meanings := [translate(meaning, self.page.lang) for mark, meaning in MEANINGS.items() if mark in marks]:
            lead = Text(
                "The owner is the person whose plan this is. A requirement is their own word or choice unless it is"
                " marked."
            )
            self.page.prose(" ".join([translate(lead, self.page.lang), *meanings]))

    def _subject(self, subject: str, heading: str, more: Iterable[str] = ()) -> None:
        if items := [*(self._item(r) for r in self._kept if r.subject == subject), *more]:
            self.page.heading(2, heading)
            self.page.blocks.append("\n".join(items).rstrip())

    def _item(self, requirement: Requirement) -> str:
        line = one_line(self._bare(translate(requirement.text, self.page.lang)))
        line = f"**{self._ids[requirement]}** {line}" if requirement in self._ids else self.page.say(line)
        if not self.external and (mark := self._mark(requirement)):
            line += f" *({translate(mark, self.page.lang)})*"
        below = list(self._illustrations(requirement))
        return as_item("\n\n".join([line, *below])) + ("\n" if below else "")

    def _reasons(self) -> Iterator[str]:
        """A reason is not shown without the requirement that it explains, which it would give away."""
        hidden = self._hidden
        hidden_refs = {source.ref for source in hidden}
        stating: dict[object, dict[str, None]] = defaultdict(dict)
        for requirement, id in self._ids.items():
            for source in requirement.sources:
                stating[source][id] = None
        for reason in reasons_of(self.map):
            if reason.source in hidden if reason.source else reason.ref in hidden_refs:
                continue
            title = (
                translate(Text("Notes"), self.page.lang) if reason.ref == NOTES else self.map.by_ref[reason.ref].title
            )
            about = ", ".join(stating[reason.source])
            if not about and not self._may_name(title):
                continue
            about = about or f"“{title}”"
            lead = (
                Text("**Rejected for {about}:**", about=about)
                if reason.rejected
                else Text("**Why {about}:**", about=about)
            )
            text = self.page.body(self._bare(reason.text))
            if text and self.keep(text):
                gap = " " if blocks(text)[0].kind is Kind.PARAGRAPH else "\n\n"
                yield as_item(self.page.say(lead) + gap + text)

    def _illustrations(self, requirement: Requirement) -> Iterator[str]:
        """Its tables, lists and code as they were written, and the prototype that was chosen; each only once."""
        for source in requirement.sources:
            if source.block and source not in self._illustrated and self.keep(source.block):
                self._illustrated.add(source)
                yield self._bare(source.block)
            if source.ref not in self._illustrated and not self.external and source.ref != NOTES:
                self._illustrated.add(source.ref)
                yield from self._prototype(self.map.by_ref[source.ref])

    def _prototype(self, ticket: Ticket) -> Iterator[str]:
        for variant in listed("Variants", ticket.answer):
            words, _, mark = variant.rpartition(" ")
            if mark in ("(Chosen)", f"({CHINESE['Chosen']})") and (found := spans(words)) and found[0].target:
                target = found[0].target
                beside = posixpath.normpath(posixpath.join(posixpath.dirname(ticket.location), target))
                link = self.page.link(words[found[0].end :], target if "://" in target else beside)
                yield self.page.say(Text("The chosen prototype: {link}", link=link))

    def _estimates(self) -> Iterator[str]:
        """None with a limit or a share that was left out, which it would give away."""
        stating = {source: r for r in (*self.spec.requirements, *self._kept) for source in r.sources}
        amounts = [(amount, r) for source, r in stating.items() for amount in source.amounts]
        for total in totals(amount for amount, _ in amounts):
            related = [(amount, r) for amount, r in amounts if amount.counts_towards(total)]
            if not total.used or any(amount.counts_towards(total) for s in self._hidden for amount in s.amounts):
                continue
            limit = [r for amount, r in related if amount.is_limit][-1]
            shares = defaultdict[str, float](float)
            for amount, requirement in related:
                if not amount.is_limit and requirement in self._ids:
                    shares[self._ids[requirement]] += amount.value
            figures = {"used": in_figures(total.used, total.unit), "limit": in_figures(total.limit, total.unit)}
            parts = [
                Text(
                    "The plan is expected to use about {used} of the {limit} allowed ({name}).",
                    name=total.name,
                    **figures,
                )
            ]
            if limit in self._ids:
                parts.append(Text("That limit comes from {id}.", id=self._ids[limit]))
            each = (Text("{amount} for {id}", amount=in_figures(n, total.unit), id=id) for id, n in shares.items())
            if listing := "; ".join(translate(share, self.page.lang) for share in each):
                parts.append(Text("The estimate includes {parts}.", parts=listing))
            yield " ".join(translate(part, self.page.lang) for part in parts)

    def _question(self, ticket: Ticket) -> tuple[str, list[str]]:
        """With the items of any list in it apart."""
        if clean := self.spec.questions.get(ticket.ref):
            return clean, []
        asked = [(block.kind, plain(self.map, block.text)) for block in blocks(ticket.question)]
        title, prose = (
            one_line(ticket.title),
            shorten(" ".join(text for kind, text in asked if kind not in LISTED), 300),
        )
        options = [text for kind, text in asked if kind in LISTED]
        title += "" if title.endswith(tuple("?？.。!！:：")) else "。" if self.page.lang == "zh" else "."
        return prose if fold(title[:-1]) in fold(prose) else f"**{title}** {prose}", options

    def _open(self) -> Iterator[str]:
        lang, say = self.page.lang, self.page.say
        for ticket in self.map.unfinished:
            question, options = self._question(ticket)
            parts = [self._owed_by(ticket)]
            if ticket.assumption:
                parts.append(Text("Assumed until then: {text}", text=ticket.assumption))
            if meanwhile := self.spec.meanwhile.get(ticket.ref) or self._unaffected(ticket):
                parts.append(Text("Can start meanwhile: {what}", what=meanwhile))
            if self.keep(question):
                nested = "".join(f"\n  - {say(option)}" for option in filter(self.keep, options))
                state = say(" ".join(filter(self.keep, (translate(part, lang) for part in parts))))
                yield f"- {say(question)}{nested}\n\n  {state}\n" if nested else f"- {say(question)} {state}"
        later = [Text("Not yet worked out, for the owner: {what}", what=unlinked(patch)) for patch in self.map.fog]
        later += [
            Text("For the owner to settle: {what}", what=proposal.reason)
            for proposal in queued(self.map)
            if proposal.kind is ProposalKind.CONFLICT
        ]
        later += [Text("For the owner to settle: {what}", what=question) for question in self.spec.unclear]
        later += [
            Text("“{title}” was designed before a later change, and has yet to be checked against it.", title=t.title)
            for t in design.in_doubt(self.map)
        ]
        if not self.external:
            later += [self._recheck(decision, cause) for decision, cause in owed_rechecks(self.map)]
            later += [
                Text(
                    "To be looked at again: “{title}” quotes {lines}, which is no longer there.",
                    title=self.map.by_ref[citation.ref].title,
                    lines=citation.written,
                )
                for citation in self.spec.lost
            ]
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
        if ticket.is_design:
            return Text("**To be designed.**")
        return Text("**To be looked up.**") if ticket.mode is Mode.AFK else Text("**For the owner to decide.**")

    def _unaffected(self, ticket: Ticket) -> str:
        resting = {other.ref for other in self.map.tickets if ticket.ref in other.blocked_by} | {ticket.ref}
        ids = [id for r, id in self._ids.items() if any(source.ref in resting for source in r.sources)]
        return (
            Text("all but {ids}.", ids=", ".join(ids)) if ids else Text("every requirement here.") if self._ids else ""
        )

    def _findings(self) -> Iterator[str]:
        for ticket in (ticket for ticket in live_decisions(self.map) if ticket.is_finding):
            prefix = next((mark for mark in EVIDENCE if ticket.gist.startswith(mark)), "")
            unsure = EVIDENCE.get(prefix) == Whose.ASSUMED
            gist = ticket.gist.removeprefix(prefix) or shorten(ticket.answer, 300)
            about = (
                f"{ticket.title} — " if self.external and self._may_name(ticket.title) else ""
            )  # otherwise the link says it
            text = unlinked(self.spec.background.get(ticket.ref) or about + gist)
            if self.keep(text):
                link = "" if self.external else f" ({self.page.link(ticket.title, ticket.location)})"
                mark = DOUBTED if ticket.ref in self._doubted else ASSUMED if unsure else ""
                yield text + (f" *({translate(mark, self.page.lang)})*" if mark and not self.external else "") + link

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
