"""A map with decisions in it, for the tests of the exports."""

import re

from orchestrator.domain.changes import Resolution, Resolve
from tests.project import draft

SPEC, SLICES = "docs/wayfinder/plan/spec.md", "docs/wayfinder/plan/slices.md"
ANSWERS = {
    "Rent": "By area.\n\n**Rejected**\n\n- A flat 45.\n\n"
    "**Constraints, word for word**\n\n- Nobody pays under 15. ← Rent",
    "Late": "We remind them by post, phone or text. We wait 30 days. Never lock the gate.\n\n"
    "**Rejected**\n\n- 60 days.",
}


def decided(project, *still_open, answers=ANSWERS, **fields):
    project.chart(*map(draft, (*answers, *still_open)), **fields)
    refs = {ticket.title: ticket.ref for ticket in project.map.tickets}
    project.tracker.apply(*(Resolve(refs[name], Resolution(text, "As agreed")) for name, text in answers.items()))


def links_hold(project, name):
    targets = re.findall(r"\]\(([^)]*)\)", project.read(name))
    return targets and all(((project.root / name).parent / target).exists() for target in targets)
