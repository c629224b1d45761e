"""An effort near its end, of any size: decisions, findings, designs, a spec and slices, and a few tickets left."""

from itertools import count

from benchmarks.workloads import NAMES
from orchestrator.domain import changes as c
from orchestrator.domain.ticket import Claim, Mode, Waiting
from tests.project import ONES, PROGRAM, draft
from tests.standin.brain.designs import DIAGRAM, section
from tests.standin.brain.shapes import claim
from tests.standin.replies import call

USUAL = 30  # tickets
STATEMENTS, SECTIONS = 8, 6  # of a decision, and of a design
FOLDER = "docs/wayfinder/plan"


def sentence(n):
    first, second = NAMES[n % len(NAMES)], NAMES[n * 7 % len(NAMES)]
    return f"A holder in {first} pays {n + 7} pounds to {second} each spring, and is reminded by post if it is late."


def build(project, size):
    """Of every 30 tickets, 20 are decisions, 4 findings and 1 a design. 2 wait for somebody, and 3 are open."""
    numbers, groups = count(), range(size // USUAL)

    def sentences(many):
        return [sentence(next(numbers)) for _ in range(many)]

    def design(seen):
        texts = (f"{' '.join(sentences(12))}\n\n{DIAGRAM}" for _ in range(SECTIONS))
        sections = [section("design", f"Part {next(numbers)}", text) for text in texts]
        sections += [section("order", "", "1. Bill.\n2. Remind."), section("checks", "", "- A late holder is told.")]
        written = call("write_design", sections=sections, claims=[claim("It is quick.")], doubts=[], doubts_gone=[])
        return [written] if seen.last == "outline" else None

    project.chart(*(ticket for group in groups for ticket in _settled(group)))
    for ticket in project.map.tickets:
        if not ticket.is_design:
            answer = "\n".join(f"- {text} (said)" for text in sentences(STATEMENTS))
            findings = "\n".join(f"- [assumed] {text}" for text in sentences(STATEMENTS)) if ticket.is_finding else ""
            resolution = c.Resolution(answer, sentence(next(numbers)), findings=findings, transcript=answer)
            project.tracker.apply(c.Resolve(ticket.ref, resolution), c.MarkScanned((ticket.ref,)))
    project.on(design=design)
    assert project.run(budget=10_000)
    _leave_some(project, groups)
    for words in ("spec", "--budget=1000"), ("slice", "--budget=1000"), ("questions",), ("view",):
        done = project.cli(words[0], "plan", "--plain", *words[1:], input=ONES, program=PROGRAM)
        assert done.returncode == 0, done.stdout + done.stderr


def _settled(group):
    facts = [f"Fact {group}.{n}" for n in range(4)]
    choices = [f"Choice {group}.{n}" for n in range(20)]
    yield from (draft(title, "research") for title in facts)
    yield from (draft(title, after=[(facts + choices)[n]]) for n, title in enumerate(choices))
    yield draft(f"Design {group}", "design", choices[-4:], mode=Mode.AFK)


def _leave_some(project, groups):
    titles = [f"{kind} {group}" for group in groups for kind in ("Quote", "Permit", "Gate", "Hedge", "Pump")]
    project.tracker.apply(c.AddTickets(tuple(map(draft, titles))))
    refs = {ticket.title: ticket.ref for ticket in project.map.tickets}
    waits = (c.Wait(refs[title], Waiting("a figure", who="Ana")) for title in titles if title[:5] in ("Quote", "Permi"))
    project.tracker.apply(*waits, c.Take(refs["Pump 0"], Claim("Tester")))
