"""Work that must grow in step with its size: one long answer, or many changes in one `apply`.

Each function prepares the work and returns it, so that a benchmark can time it and a test can count its steps.
"""

import contextlib
import io
import os
import re
from itertools import count, pairwise, product
from unittest.mock import patch

from orchestrator.cli import main
from orchestrator.domain import changes as c
from orchestrator.domain.map import Proposal, ProposalKind
from orchestrator.domain.ticket import Claim, Status, Waiting
from tests.project import agreeable, draft
from tests.standin.brain.shapes import card, respond, said

NAMES = ["".join(letters) for letters in product("bdfgklmnprtvz", "aiou", "bdfgklmnprtvz", "aiou", "bkmpt")]
SENTENCES = {
    "English": lambda n: f"Plot {n} pays {n + 7} pounds to {NAMES[n % len(NAMES)]}, and has no shed. ",
    "Chinese": lambda n: f"第{n}号地每年交{n + 7}元，不得搭棚。",
    "one line": lambda n: f"plot {n} pays {NAMES[n % len(NAMES)]}, ",
    "one line, Chinese": lambda n: f"第{n}号地交{n + 7}元",
    "a list": lambda n: f"{NAMES[n % len(NAMES)]}{n}, ",
    "repeated": lambda n: "Sheds are fine. ",
}


def answer(shape, size):
    """Of about `size` characters."""
    parts = []
    for sentence in map(SENTENCES[shape], count()):
        if (size := size - len(sentence)) < 0:
            return "".join(parts).strip(" ,")
        parts.append(sentence)


def command(project, *words, exit_code=0):
    def work():
        with patch.dict(os.environ, project.env), contextlib.redirect_stdout(io.StringIO()):
            assert main(["-C", str(project.root), *words]) == exit_code

    return work


def interview(project, text, heard=lambda text: []):
    """The model leaves the answer unrecorded, so all of it is kept under "Also said"."""

    def reply(seen):
        if not seen.answers:
            return respond(card("open", "What are the rules?"), gist="The rules")
        return respond(gist="The rules", record=[said("There are rules.", ""), *heard(text)])

    project.chart(draft("Rules"))
    project.on(grilling=reply)

    def work():
        project.run(agreeable(text), once=True)
        assert project.statuses == {"Rules": "resolved"}

    return work


def interview_recorded(project, text):
    """The model records the answer, in statements of about 200 characters. A cut word would cost a second call."""
    boundary = re.compile(r"^|(?<=[ ，。])|$")
    cuts = [*(boundary.search(text, at).start() for at in range(0, len(text), 200)), len(text)]
    return interview(project, text, lambda text: [said(text[a:b]) for a, b in pairwise(cuts) if a < b])


def resolve(project, text):
    project.chart(draft("Rules"))
    return command(project, "resolve", "plan", "1", f"--answer={text}")


def rescan(project, text):
    resolve(project, text)()
    project.tracker.apply(c.MarkReviewed())
    return project.run


def _resolved(*words):
    def prepare(project, text):
        resolve(project, text)()
        project.tracker.apply(c.MarkScanned(("01-rules.md",)), c.MarkReviewed())
        return command(project, *words)

    return prepare


def questions(project, text):
    project.chart(draft("Rules"))
    project.tracker.apply(c.Wait("01-rules.md", Waiting("the treasurer", who="the treasurer")))
    command(project, "questions", "plan")()
    project.write(
        "reply.txt", project.read("docs/wayfinder/plan/questions.md").replace("Answer:\n", f"Answer: {text}\n")
    )
    return command(project, "questions", "plan", "--read", str(project.root / "reply.txt"), exit_code=3)


ANSWERS = {
    "interview": interview,
    "interview, recorded": interview_recorded,
    "resolve": resolve,
    "re-scan": rescan,
    "spec": _resolved("spec", "plan"),
    "spec, no model": _resolved("spec", "plan", "--no-model"),
    "view": _resolved("view", "plan"),
    "questions": questions,
}


def _resolve(ref):
    return [c.Resolve(ref, c.Resolution(f"The answer to {ref}.", "The cheaper way", findings="It is cheaper."))]


def _take(ref):
    return [c.Take(ref, Claim("ana"))]


def _wait(ref):
    return [c.Wait(ref, Waiting("a quote")), c.Assume(ref, "It is cheap.")]


def _proposal(ref):
    return Proposal(ProposalKind.DROP, ref, reason="It is moot.")


def _nothing(ref):
    return []


CHANGES = {  # for each ticket: what comes before, and what is measured
    "take": (_nothing, _take),
    "release": (_take, lambda ref: [c.Release(ref)]),
    "resolve": (_nothing, _resolve),
    "amend": (_resolve, lambda ref: [c.Amend(ref, "Another answer.", "The other way")]),
    "reopen": (_resolve, lambda ref: [c.Reopen(ref), c.Remark(ref, "Prices rose.")]),
    "scanned": (_resolve, lambda ref: [c.MarkScanned((ref,), "A plan.")]),
    "dismiss": (_nothing, lambda ref: [c.Dismiss(ref, Status.OUT_OF_SCOPE, "Not this year")]),
    "wait": (_nothing, _wait),
    "resume": (_wait, lambda ref: [c.Resume(ref)]),
    "rewrite": (_nothing, lambda ref: [c.Rewrite(ref, f"New {ref[-9:]}", "What now?", ())]),
    "text": (_nothing, lambda ref: [c.EditFog(add=(f"Fog {ref}",)), c.RuleOut(f"No {ref}"), c.AddNote(f"On {ref}")]),
    "settings": (_nothing, lambda ref: [c.SetDestination(ref), c.SetNotes(ref), c.SetDepth("deep"), c.MarkReviewed()]),
    "propose": (_nothing, lambda ref: [c.Propose(_proposal(ref))]),
    "withdraw": (lambda ref: [c.Propose(_proposal(ref))], lambda ref: [c.Withdraw(_proposal(ref))]),
    "add": (_nothing, lambda ref: [c.AddTickets((draft(f"After {ref[-9:]}", after=[ref]),))]),
}


def changes(tracker, kind, size):
    """On a map of `size` tickets, something for each."""
    tracker.create(c.MapDraft("A plan", "A plan.", tickets=tuple(draft(f"Part {n}") for n in range(size))))
    refs = [ticket.ref for ticket in tracker.load().tickets]
    before, measured = ([change for ref in refs for change in step(ref)] for step in CHANGES[kind])
    tracker.apply(*before)
    return lambda: tracker.apply(*measured)
