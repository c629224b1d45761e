"""The spec. `requirements_in` reads it back, also after a person has edited it."""

from __future__ import annotations

import re

from orchestrator.domain.authority import in_doubt, queued
from orchestrator.domain.errors import BrokenRule
from orchestrator.domain.map import Map
from orchestrator.domain.spec import Spec
from orchestrator.domain.text import Text, one_line
from orchestrator.ui.documents.writing import Page, list_what_is_open, standing_rules, unlinked

SOURCES = " ← "
ITEM = r"(?:[-*+]|\d+[.)]) +"


def render_spec(page: Page, map: Map, spec: Spec) -> str:
    doubted = [ticket for ticket in map.resolved if ticket.ref in in_doubt(queued(map))]
    partial = not map.cleared or bool(doubted)
    title = map.title or map.effort
    page.heading(1, Text("Partial spec: {title}", title=title) if partial else Text("Spec: {title}", title=title))
    if partial:
        page.prose(Text("This spec is partial: the map is not finished. What is open is listed at the end."))
    page.prose(Text("**Destination:** {text}", text=one_line(map.destination)))
    for heading, text in ((Text("Problem"), spec.problem), (Text("Solution"), spec.solution)):
        page.heading(2, heading)
        page.prose(text)
    _requirements(page, map, spec)
    page.heading(2, Text("Out of scope"))
    page.items(unlinked(map.out_of_scope), otherwise=Text("Nothing is listed."))
    if partial:
        page.heading(2, Text("Still open"))
        list_what_is_open(page, map)
        page.items((page.link(ticket.title, ticket.location) for ticket in doubted), Text("Decisions to check again"))
    return page.text()


def _requirements(page: Page, map: Map, spec: Spec) -> None:
    number = 0
    for kind, heading in (("story", Text("User stories")), ("decision", Text("Decisions")), ("test", Text("Testing"))):
        lines = []
        for requirement in (requirement for requirement in spec.requirements if requirement.kind == kind):
            number += 1
            sources = "; ".join(
                page.link(map.by_ref[ref].title, map.by_ref[ref].location) for ref in requirement.tickets
            )
            lines.append(f"**R{number}** {requirement.text}{SOURCES}{sources}")
        page.heading(2, heading)
        page.items(lines, otherwise=Text("Nothing is listed."))
        if kind == "decision":
            rules = (f"**N{n}** {rule}" for n, rule in enumerate(standing_rules(map), 1))
            page.items(rules, Text("From the map itself, word for word"))


def requirements_in(text: str) -> dict[str, tuple[str, str]]:
    """Each requirement's text and its links to decisions, by id. The ids of the map's notes start with N."""
    found = {}
    for id, body in re.findall(rf"(?m)^{ITEM}\**([RN]\d+)\b[*:.]*(.*(?:\n(?!{ITEM}|[#<]|\s*$).*)*)", text):
        if id in found:
            raise BrokenRule(Text("The spec has two requirements called {id}. Give one another number.", id=id))
        words, separator, sources = one_line(body).rpartition(f"{SOURCES}[")
        found[id] = (words, f"[{sources}") if separator else (sources, "")
    return found
