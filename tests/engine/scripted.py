"""Interviews whose replies are given in advance."""

from orchestrator.domain.changes import MarkScanned, Resolution, Resolve
from orchestrator.domain.statements import statements_in
from tests.standin.brain.shapes import card

FEES = card("proposal", "Fees", ["Bills go out in March.", "Late payers get 14 days."])
ODD = card("open", "What is odd here?")


def script(project, *replies, title="Rent", step="grilling"):
    """Once they are used up, the default replies follow."""
    left = iter(replies)
    project.on(**{step: lambda seen: next(left, None) if step != "grilling" or seen.title == title else None})


def decide(project, title, answer, gist="As agreed"):
    ref = project.ticket(title).ref
    project.tracker.apply(Resolve(ref, Resolution(answer, gist, transcript=answer)), MarkScanned((ref,)))


def recorded(project, title="Rent"):
    return {statement.text: statement.whose for statement in statements_in(project.ticket(title).answer)}


def shown(person):
    return "\n".join(str(part) for p in person.prompts for part in (p.lead, *p.body, p.question, *p.lines, *p.footer))
