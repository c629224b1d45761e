"""Changes given together leave what they would leave one by one, also when one of them is refused."""

import random
import re
from dataclasses import replace

import pytest

from orchestrator.domain import changes as c
from orchestrator.domain.errors import WayfinderError
from orchestrator.domain.map import Proposal, ProposalKind
from orchestrator.domain.ticket import Claim, Status, Waiting
from orchestrator.trackers.markdown.find import plan
from tests.fake_github.server import FakeGitHub
from tests.project import draft
from tests.trackers.hub import Hub
from tests.trackers.projects import LAYOUTS

TICKETS = (draft("Rent"), draft("Gate"), draft("Water", after=["Rent"]), draft("Shed", after=["Water", "Gate"]))
MAP = c.MapDraft("A plan", "A plan.", "Keep it cheap.", ("Lighting",), tickets=TICKETS)
TEXTS = ("Lighting", "lighting", "The fence", "- A gate", "Two\n\nparagraphs", "围栏", "Keep it cheap.")


def of_a_ticket(pick, refs):
    ref, text = pick(refs), pick(TEXTS)
    return [
        c.Take(ref, Claim("ana", "2026-01-02T03:04:05Z", "here")),
        c.Release(ref),
        *[c.Resolve(ref, c.Resolution(text, text))] * 3,
        *[c.Amend(ref, text, text)] * 2,
        c.Dismiss(ref, pick([Status.DROPPED, Status.OUT_OF_SCOPE]), text),
        c.Wait(ref, Waiting(text)),
        c.Resume(ref),
        c.Assume(ref, text),
        c.Remark(ref, text),
        c.Rewrite(ref, pick([None, f"New {refs.index(ref)}"]), text, pick([None, (), (pick(refs),)])),
        c.Reopen(ref),
    ]


def of_the_text(pick, refs):
    text = pick(TEXTS)
    return [
        *[c.EditFog((pick(TEXTS),), (text,)), c.AddNote(text)] * 2,
        *(kind(text) for kind in (c.RuleOut, c.SetDestination, c.SetNotes, c.SetBrief)),
        c.SetDepth(pick(["quick", "deep"])),
    ]


def of_proposals(pick, refs):
    proposal = Proposal(ProposalKind.DROP, pick(refs[:2]), reason=pick(TEXTS))
    return [c.Propose(proposal), c.Propose(proposal), c.Withdraw(proposal)]


def additions(pick, refs):
    title = pick(["Paths", "Bees", "Rent"])
    after = [pick(refs)] if title != "Rent" else []
    return [c.AddTickets((draft(title, after=after),)), c.AddTickets((draft("Hens"), draft("Eggs", after=["Hens"])))]


def scans(pick, refs):
    return [c.MarkScanned((pick(refs),), pick(["", *TEXTS]))]


def outcome(tracker):
    map = tracker.load()
    tickets = [replace(ticket, location="") for ticket in map.tickets]
    map = replace(map, tickets=tuple(tickets), location="", problems=[p.kind for p in map.problems])
    return re.sub(r"127.0.0.1:\d+", "", repr(map)), tracker.brief()


def compare(singly, together, seed, rounds):
    pick = random.Random(seed).choice
    singly.create(MAP)
    together.create(MAP)
    refs = [ticket.ref for ticket in singly.load().tickets]
    for _ in range(rounds):
        kind = pick([*[of_a_ticket] * 6, of_the_text, of_the_text, of_proposals, additions, scans])
        changes, refusal = [], None
        while len(changes) < 6 and not refusal:
            change = pick(kind(pick, refs))
            try:
                singly.apply(change)
            except WayfinderError as error:
                if pick(range(4)):
                    continue
                refusal = type(error)
            changes.append(change)
        if refusal:
            with pytest.raises(refusal):
                together.apply(*changes, c.AddNote("Never reached"))
        else:
            together.apply(*changes)
        assert outcome(together) == outcome(singly), changes


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("layout", LAYOUTS)
def test_in_markdown(tmp_path_factory, layout, seed):
    compare(*(plan(tmp_path_factory.mktemp("map"), "shed", layout) for _ in range(2)), f"{layout} {seed}", 10)


@pytest.mark.parametrize("seed", range(2))
def test_on_github(hub, tmp_path, seed):
    with FakeGitHub() as other:
        compare(hub.connect(), Hub(other, tmp_path).connect(), seed, 8)


def test_decisions_are_listed_on_github_in_the_order_made(hub):
    tracker = hub.connect()
    tracker.create(MAP)
    rent, gate, *_ = (ticket.ref for ticket in tracker.load().tickets)
    tracker.apply(c.Resolve(gate, c.Resolution("Oak.", "Oak")), c.Resolve(rent, c.Resolution("Ten.", "Ten")))
    assert re.findall(r"\[(Gate|Rent)\]", hub.issue("A plan").body) == ["Gate", "Rent"]


def test_a_patch_of_fog_that_is_lifted_and_added_again_goes_last(tmp_path):
    tracker = plan(tmp_path, "shed", None)
    tracker.create(MAP)
    tracker.apply(c.EditFog(("Lighting",), ("Paths",)), c.EditFog(add=("Lighting",)))
    assert tracker.load().fog == ("Paths", "Lighting")
