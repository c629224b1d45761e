"""What a scan may change by itself, and what it must put to the person."""

from threading import Event

import pytest

from orchestrator.domain.changes import Propose, Take, Wait
from orchestrator.domain.map import Proposal, ProposalKind
from orchestrator.domain.ticket import Claim, Waiting
from tests.project import Person, agreeable, draft
from tests.standin.brain.shapes import change, fog_change, report, ticket, update_map

PATIENCE = 60


def after(title, **fields):
    """A scan that proposes this when the named ticket is resolved, and otherwise nothing."""
    return lambda seen: update_map(**fields) if f"<title>\n{title}\n" in seen.opening else update_map()


def test_afk_tickets_are_rewritten_dropped_and_ruled_out_at_once(project):
    project.chart(draft("Rates", "research"), *(draft(name, "research", ["Rates"]) for name in ("Law", "Tax", "Moon")))
    law, tax, moon = (ticket.ref for ticket in project.map.tickets[1:])
    changes = [change(law, "rewrite", "Which bylaw?"), change(tax, "drop"), change(moon, "out_of_scope", reason="Far.")]
    project.on(scan=after("Rates", changes=changes))
    assert project.run()
    assert project.statuses == {"Rates": "resolved", "Law": "resolved", "Tax": "dropped", "Moon": "out-of-scope"}
    assert "Which bylaw?" in project.seen("research")[-1].tag("ticket")
    decisions, _, out_of_scope = project.read(project.map.location).partition("## Out of scope")
    assert "Moon" not in decisions and "Moon" in out_of_scope and "Far." in out_of_scope


def test_what_belongs_to_the_person_is_queued_and_reviewed_at_the_next_attended_run(project):
    project.chart(draft("Rates", "research"), draft("Rent"), draft("Gate"), fog=("Storm days.",))
    rent, gate = (ticket.ref for ticket in project.map.tickets[1:])
    proposals = {
        "changes": [change(rent, "drop"), change(gate, "out_of_scope")],
        "fog": [fog_change(1, "out_of_scope", text="Not ours.")],
        "destination": "World peace.",
        "note": "Tasks may change files.",
    }
    project.on(scan=after("Rates", **proposals))
    assert not project.run()
    map = project.map
    assert (map.destination, map.notes, map.fog) == ("A plan for the plots.", "", ("Storm days.",))
    assert len(map.unfinished) == 2 and len(map.proposals) == 5

    assert project.run(agreeable("1", "2", "1", "2", "1"))
    map = project.map
    assert project.statuses == {"Rates": "resolved", "Rent": "dropped", "Gate": "resolved"}
    assert map.destination == "A plan for the plots." and "Tasks may change files." in map.notes
    assert map.out_of_scope == ("Storm days. — Not ours.",)


def test_a_new_ticket_can_hold_up_an_old_one(project):
    project.chart(draft("Rates", "research"), draft("Rent", after=["Rates"]))
    new = ticket("soil", "Is the soil equal?", unblocks=[project.ticket("Rent").ref])
    project.on(scan=after("Rates", new_tickets=[new]))
    project.run()
    assert [ticket.title for ticket in project.map.frontier] == ["Is the soil equal?"]


def test_running_research_restarts_when_it_is_rewritten(project):
    project.chart(draft("Rates", "research"), draft("Law", "research"))
    restarted = Event()

    def research(seen):
        if "Which bylaw?" in seen.opening:
            restarted.set()
            return report(gist="the new answer")
        if seen.title == "Law" and seen.calls:
            assert restarted.wait(PATIENCE)

    project.on(
        research=research, scan=after("Rates", changes=[change(project.ticket("Law").ref, "rewrite", "Which bylaw?")])
    )
    assert project.run()
    assert project.ticket("Law").gist == "[assumed] the new answer"


def scan_in_mid_interview(project, *script, **update):
    """A scan proposes to drop Rent, or else `update`, after its first answer and before its second."""
    project.chart(draft("Rates", "research"), draft("Rent"))
    begun, rent = Event(), project.ticket("Rent").ref

    def research(seen):
        assert begun.wait(PATIENCE)

    def second_answer(prompt):
        begun.set()
        while not list(project.root.glob("runs/plan/transcripts/scan*")):  # it is set aside once it is applied
            Event().wait(0.02)
        return "1"

    project.on(
        research=research,
        scan=after("Rates", **update) if update else lambda seen: update_map(changes=[change(rent, "drop")]),
    )
    person = agreeable("by the square metre", second_answer, *script)
    assert project.run(person)
    return person


def test_a_begun_interview_is_never_withdrawn_and_a_refusal_is_final(project):
    person = scan_in_mid_interview(project, "2")
    assert person.asked.count("Drop this ticket as obsolete?") == 1
    assert "by the square metre" in project.ticket("Rent").answer


def test_answers_are_kept_when_the_person_agrees_to_drop(project):
    scan_in_mid_interview(project, "1")
    assert project.statuses["Rent"] == "dropped" and "by the square metre" in project.ticket("Rent").remarks


def test_somebody_elses_ticket_is_not_changed_under_them(project):
    project.chart(draft("Rates", "research"), draft("Law", "research"))
    law = project.ticket("Law").ref
    project.tracker.apply(Take(law, Claim("a colleague")))
    project.on(scan=after("Rates", changes=[change(law, "drop")]))
    assert not project.run()
    assert project.statuses["Law"] == "claimed" and len(project.map.proposals) == 1


def test_fog_cannot_be_made_to_vanish(project):
    project.chart(draft("Rates", "research"), fog=("Storm days.",))
    project.on(scan=lambda seen: update_map(fog=[fog_change(1, "graduated")]))
    assert not project.run(Person())
    assert project.map.fog == ("Storm days.",)


def test_an_out_of_scope_ticket_never_comes_back(project):
    project.chart(draft("Rates", "research"), out_of_scope=("Selling seeds — not ours",))
    project.on(scan=lambda seen: update_map(new_tickets=[] if seen.calls else [ticket("s", "Selling seeds")]))
    assert project.run()
    assert "ruled out of scope" in project.seen("scan")[-1].result


def test_an_accepted_rewording_is_asked_afresh_with_the_old_answers(project):
    scan_in_mid_interview(project, "1", changes=[change("02-rent.md", "rewrite", "Who holds the key?")])
    last = project.seen("grilling")[-1]
    assert "Who holds the key?" in last.tag("ticket") and "by the square metre" in last.tag("earlier_answers")


def test_a_new_blocker_for_a_begun_interview_is_put_to_the_person(project):
    person = scan_in_mid_interview(project, "1", new_tickets=[ticket("law", "Is it legal?", unblocks=["02-rent.md"])])
    assert [prompt.about for prompt in person.prompts if prompt.question.startswith("What is particular")] == [
        "Is it legal?",
        "Rent",
    ]
    assert "by the square metre" in project.ticket("Rent").answer


def test_the_answers_of_a_paused_interview_survive_its_dropping(project):
    project.chart(draft("Rent"))
    project.run(Person("by the square metre", "/skip"))
    project.tracker.apply(Propose(Proposal(ProposalKind.DROP, project.ticket("Rent").ref, reason="Moot.")))
    assert project.run(Person("1"))
    assert "by the square metre" in project.ticket("Rent").remarks


@pytest.mark.parametrize(
    ("update", "fault"),
    [
        ({"changes": [change("02-law.md", "drop"), change("02-law.md", "rewrite", "Which?")]}, "more than one change"),
        (
            {"changes": [change("02-law.md", "drop")], "fog": [fog_change(1, "graduated", ["02-law.md"])]},
            "graduated only",
        ),
        ({"changes": [change("02-law.md", "rewrite", "Which?", "Selling seeds")]}, "ruled out of scope"),
    ],
)
def test_a_scan_cannot_get_round_the_rules(project, update, fault):
    project.chart(
        draft("Rates", "research"),
        draft("Law", "research", ["Rates"]),
        fog=("Storms.",),
        out_of_scope=("Selling seeds",),
    )
    project.on(scan=lambda seen: update_map(**update))
    before = project.map
    assert not project.run()
    assert fault in project.said and (project.map.fog, project.map.tickets[1]) == (before.fog, before.tickets[1])


def test_fog_gets_its_last_look_also_beside_a_waiting_ticket(project):
    project.chart(draft("Rent"), fog=("Storm days.",))
    project.tracker.apply(Wait(project.ticket("Rent").ref, Waiting("the treasurer")))
    assert not project.run()
    assert project.map.fog == () and "Storm days" in project.map.frontier[0].title


def test_a_scan_adds_and_removes_edges(project):
    project.chart(draft("Rates", "research"), draft("Rent"), draft("Gate", after=["Rent"]), draft("Shed"))
    edges = [("03-gate.md", "remove", "02-rent.md"), ("04-shed.md", "add", "03-gate.md")]
    project.on(scan=after("Rates", edges=[dict(zip(("ticket", "action", "blocker"), e, strict=True)) for e in edges]))
    project.run()
    assert [ticket.title for ticket in project.map.frontier] == ["Rent", "Gate"]


def test_an_unattended_scan_leaves_it_to_the_person_whether_fog_is_settled(project):
    project.chart(draft("Rates", "research"), fog=("What to charge.",))
    project.on(scan=after("Rates", fog=[fog_change(1, "settled", ["01-rates.md"])]))
    assert not project.run() and project.map.fog == ("What to charge.",)
    assert project.run(Person("1"))
