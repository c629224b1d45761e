"""The plan as a reader meets it: the owner's page, the design, the decisions, the evidence, the risks, the slices."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import groupby

from orchestrator.domain import design
from orchestrator.domain.amending import DESTINATION, NOTES
from orchestrator.domain.decision import label, listed, live_remarks
from orchestrator.domain.design import NOTHING_FURTHER, Part
from orchestrator.domain.doubts import doubts
from orchestrator.domain.markdown import as_item
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Ticket
from orchestrator.frontends.page import words
from orchestrator.frontends.page.chart import chart, outlook, summary
from orchestrator.frontends.page.markup import Html
from orchestrator.frontends.page.plan import Design, Plan, Variant
from orchestrator.frontends.page.still import Still
from orchestrator.frontends.page.tickets import Tickets

Address = Callable[[Variant], str]  # where a live page serves a prototype
LONG_ANSWER = 2_500  # characters; a longer one is folded under its gist


class Sections:
    def __init__(self, plan: Plan, lang: str, served_at: Address | None) -> None:
        self.plan, self.map, self.lang, self._served_at = plan, plan.map, lang, served_at
        self.tickets = Tickets(plan.map, lang)
        self.html = self.tickets.html
        self.tag = self.html.tag

    def all(self) -> Iterator[tuple[str, str, Html]]:
        """Each one's id, its name and what it holds, which may be nothing."""
        for id, name, parts in (
            ("design", Text("Design"), self._design()),
            ("decisions", Text("Decisions"), self._decisions()),
            ("prototypes", Text("Prototypes"), self._prototypes()),
            ("evidence", Text("Evidence"), self._evidence()),
            ("risks", Text("Risks"), self._risks()),
            ("slices", Text("Slices"), self._slices()),
            ("map", Text("Map"), [chart(self.tickets), self._defects()]),
            ("words", Text("Words"), self._words()),
        ):
            yield id, name, self.html.join(parts)

    def opening(self) -> Html:
        map, html, tag = self.map, self.html, self.tag
        total, closed = len(map.tickets), len(map.tickets) - len(map.unfinished)
        bar = tag("progress", value=str(closed), max=str(total), aria_label=summary(map))
        pages = (
            self._about(one.ticket, "div.page", Text("The plan in short"), self._whose(one), self._prose(one.page, one))
            for one in self.plan.designs
            if one.page
        )
        return tag(
            "header.cleared" if map.cleared else "header",
            tag("h1", map.title or map.effort),
            tag(
                "div.destination",
                html.prose(map.destination, map.location),
                data_ref=DESTINATION,
                data_found=Text("Destination"),
            ),
            tag("p.progress", bar, tag("span", summary(map))) if total else "",
            *pages,
            outlook(self.tickets, self.plan),
            id="plan",
        )

    def _about(self, ticket: Ticket, name: str, found_as: str, *children: str) -> Html:
        """`found_as` is what the search calls it."""
        return self.tag(name, *children, data_ref=ticket.ref, data_found=found_as)

    def _prose(self, text: str, one: Design) -> Html:
        return self.html.prose(text, one.ticket.location)

    def _whose(self, one: Design) -> Html:
        state = "" if one.ticket.closed else self.tag("span.mark.assumed", Text("being worked out"))
        name = one.ticket.title if len(self.plan.designs) > 1 else Text("The plan in short")
        return self.tag("h2", name, " ", state)

    def _design(self) -> Iterator[Html]:
        for one in self.plan.designs:
            if len(self.plan.designs) > 1 and one.sections:
                yield self.tag("h3.design", one.ticket.title)
            for part, own in groupby((s for s in one.sections if s.part in list(Part)[:3]), lambda s: s.part):
                if part != Part.DESIGN:
                    yield self.tag("h3.part", label(part, self.lang))
                for section in own:
                    heading = (
                        self.tag("h3" if part == Part.DESIGN else "h4", section.heading) if section.heading else ""
                    )
                    name = section.heading or label(part, self.lang)
                    yield self._about(one.ticket, "div.passage", name, heading, self._prose(section.text, one))

    def _decisions(self) -> Iterator[Html]:
        map, html = self.map, self.html
        if notes := html.prose(map.notes, map.location):
            heading = self.tag("h3", Text("Notes, which hold throughout"))
            yield self.tag("div.entry", heading, notes, data_ref=NOTES, data_found=Text("Notes"))
        for ticket in map.resolved:
            if not (ticket.is_finding or ticket.is_design or ticket.overturned or ticket.answer in NOTHING_FURTHER):
                yield self._entry(ticket, self.tickets.decision(ticket), len(ticket.answer) > LONG_ANSWER)
        for entry in map.decisions:
            yield self.tag("div.entry.loose", html.prose(entry, map.location), data_found=Text("Decisions"))
        if ruled_out := html.items(html.prose(entry, map.location) for entry in map.out_of_scope):
            yield self.tag(
                "div.entry", self.tag("h3", Text("Out of scope")), ruled_out, data_found=Text("Out of scope")
            )

    def _entry(self, ticket: Ticket, body: Html, folded: bool) -> Html:
        """The search finds it by its panel, which has all of this too."""
        heading = self.tag("h3", self.tickets.link(ticket), " ", self.tickets.marks(ticket))
        if folded:
            more = self.tag("details", self.tag("summary", Text("In full")), body) if body else ""
            body = self.html.join([self.html.prose(ticket.gist, self.map.location), more])
        return self.tag("div.entry", heading, body, data_ref=ticket.ref)

    def _evidence(self) -> Iterator[Html]:
        for one in self.plan.designs:
            measured = self._prose(design.text_of(one.sections, Part.MEASURED), one)
            folded = (
                self.tag("details", self.tag("summary", label(part, self.lang)), self._prose(text, one))
                for part in (Part.REVIEW, Part.EXPERIMENTS)
                if (text := design.text_of(one.sections, part))
            )
            if body := self.html.join([measured, *folded]):
                heading = self.tag("h3", self.tickets.link(one.ticket))
                yield self._about(one.ticket, "div.entry", Text("Evidence"), heading, body)
        for ticket in (t for t in self.map.resolved if t.is_finding and not t.overturned):
            claims = "\n".join(map(as_item, listed("Claims", self.plan.reports.get(ticket.ref, ""))))
            body = self.html.prose(f"{ticket.answer}\n\n{claims}", ticket.location)
            yield self._entry(ticket, body, folded=bool(ticket.gist))

    def _risks(self) -> Iterator[Html]:
        map, items = self.map, []
        for doubt in doubts(map):
            ticket = map.by_ref.get(doubt.ref)
            text = self.html.prose(doubt.worded(self.lang), ticket.location if ticket else map.location)
            items.append(self.tag("div", text, data_ref=doubt.ref))
        for lost in self.plan.outlook.lost:
            why = Text("No longer in {path}: “{quote}”", path=lost.path, quote=lost.quote)
            items.append(
                self.tag("div", self.tickets.link(map.by_ref[lost.ref]), self.tag("p", why), data_ref=lost.ref)
            )
        if items:
            yield self.tag("div.risks", self.html.items(items), data_found=Text("Risks"))

    def _slices(self) -> Iterator[Html]:
        tag = self.tag
        for piece in self.plan.slices:
            state = tag("span.badge.resolved", "✓ ", Text("done")) if piece.done else ""
            after = tag("p.note", Text("After: {slices}", slices=", ".join(piece.after))) if piece.after else ""
            criteria = "\n".join(f"- [{'x' if ticked else ' '}] {text}" for text, ticked in piece.criteria)
            more = tag("details", tag("summary", Text("Acceptance criteria")), self.html.prose(criteria, ""))
            body = (tag("h3", piece.name, " ", state), self.html.prose(piece.delivers, ""), after, more)
            yield tag("div.entry", *body, data_found=piece.name)

    def _prototypes(self) -> Iterator[Html]:
        for ref, variants in groupby(self.plan.variants, lambda variant: variant.ref):
            ticket = self.map.by_ref[ref]
            offered = listed("Variants", ticket.answer or live_remarks(ticket.remarks))
            shown = (
                self._variant(variant, next((o for o in offered if f"[{variant.name}]" in o), ""))
                for variant in variants
            )
            yield self.tag(
                "div.entry",
                self.tag("h3", self.tickets.link(ticket)),
                self.tag("div.variants", *shown),
                data_ref=ref,
            )

    def _variant(self, variant: Variant, listing: str) -> Html:
        name = listing.partition(") ")[2] or variant.name
        if variant.runs:
            body = self._frame(variant, name)
        elif variant.name.endswith(".md"):
            body = self.tag("div.text", self.html.prose(variant.text, ""), tabindex="0")
        else:
            body = self.tag("pre.text", variant.text, tabindex="0")
        caption = self.tag(
            "figcaption", self.tag("strong", name), " ", self.tag("span.note", variant.name if listing else "")
        )
        return self.tag("figure", caption, body)

    def _frame(self, variant: Variant, name: str) -> Html:
        if self._served_at:
            address = self._served_at(variant)
            return self.tag("iframe", title=name, sandbox="allow-scripts", referrerpolicy="no-referrer", src=address)
        still = Still(variant.text)
        frame = self.tag("iframe", title=name, sandbox=" ", srcdoc=still.html)  # a blank list, which allows nothing
        lacks = Text("Shown without its scripts, so parts may be missing. The live page runs them.")
        return self.html.join([frame, self.tag("p.note", lacks) if still.scripted else ""])

    def _defects(self) -> Html:
        problems = self.html.items(problem.message for problem in self.map.problems)
        return self.html.section("div.warning", Text("Warning: the map has defects"), problems, level=3)

    def _words(self) -> Iterator[Html]:
        lang, terms = self.lang, dict[str, str]([*words.TERMS.items(), *words.TYPES.items()])
        terms |= {f"({label(word, lang)})": meaning for word, meaning in words.WHOSE.items()}
        terms |= {f"[{label(word, lang)}]": meaning for word, meaning in words.EVIDENCE.items()}
        rows = (self.tag("div", self.tag("dt", term), self.tag("dd", meaning)) for term, meaning in terms.items())
        yield self.tag("dl.words", *rows)
