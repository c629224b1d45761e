"""The limit on an answer, and texts that a tracker has no room for."""

import asyncio
import re

import pytest

from orchestrator import cli
from orchestrator.domain.changes import AddNote, AddTickets, MapDraft, Remark, TicketDraft
from orchestrator.domain.limits import LONGEST_ANSWER
from orchestrator.engine.async_tracker import AsyncTracker
from orchestrator.frontends.terminal.plain import ENDLESS, _Lines
from orchestrator.trackers import files
from tests.engine.scripted import FEES, ODD, script
from tests.fake_github.server import FakeGitHub
from tests.project import Person, agreeable, draft
from tests.standin.brain.shapes import respond
from tests.trackers.hub import Hub

LONGEST = ("and so on " * LONGEST_ANSWER)[: LONGEST_ANSWER - 1] + "!"
OVER = LONGEST + "!"
REFUSED = "over the limit of 100,000 characters"


def whole(root, text):
    """What the file holds that the text points to."""
    return next(root.rglob(re.search(r"overflow/\w+\.txt", text)[0])).read_text(encoding="utf-8")


@pytest.mark.parametrize("typed", [OVER, f"/note {LONGEST}", "/edit"], ids=["answer", "command", "edit"])
def test_past_the_limit_the_card_stays_and_no_model_is_called(project, typed):
    project.chart(draft("Rent"))
    script(project, respond(FEES, gist="March"))
    person = agreeable(typed)
    person._edit = lambda text: OVER
    assert project.run(person) and person.asked == ["Fees", "Fees"] and REFUSED in project.said
    assert len(project.seen("grilling")) == 1 and "so on" not in project.ticket("Rent").answer


@pytest.mark.parametrize("paste", [f"\x1b[200~{LONGEST}\x1b[201~", f"{LONGEST}\r"], ids=["marked", "unmarked"])
def test_a_paste_past_the_limit_is_refused_and_what_was_typed_stays(project, paste):
    project.chart(draft("Rent"))
    with project.terminal("run", "plan") as terminal:
        terminal.wait_for("Type 1")
        terminal.send("front ")
        terminal.wait_until(lambda screen: "> front" in screen)
        terminal.send(paste)
        terminal.wait_for(REFUSED)
        terminal.answer("plots")
        terminal.wait_for("› front plots")


def test_line_mode_keeps_no_more_of_a_line_than_shows_it_too_long():
    lines = _Lines()
    lines.feed(f"{LONGEST}\r\n{LONGEST} {LONGEST}\n1\n".encode())
    assert list(lines.answers) == [LONGEST, LONGEST + " ", "1"]
    lines.feed(b"x" * (ENDLESS + 1))
    assert lines.ended


@pytest.mark.parametrize(
    "args",
    [
        ("run", "other", "--idea"),
        ("resolve", "plan", "Rent", "--answer"),
        ("revise", "plan", "Rent", "--change"),
        ("add", "plan", "Gate", "--question"),
        ("handoff", "plan"),
    ],
)
def test_an_argument_past_the_limit_changes_nothing(project, capsys, args):
    project.chart(draft("Rent"))
    assert cli.main(["-C", str(project.root), *args, OVER]) == 2 and REFUSED in capsys.readouterr().err
    assert project.statuses == {"Rent": "open"} and not project.server.requests


def test_a_questionnaire_with_an_answer_past_the_limit_is_refused_whole(project, capsys):
    project.chart(draft("Rent"))
    here = ["-C", str(project.root)]
    cli.main([*here, "wait", "plan", "Rent", "--for", "the treasurer"])
    cli.main([*here, "questions", "plan", "--out", "asked.md"])
    project.write("back.md", project.read("asked.md").replace("Answer:", f"Answer: {OVER}"))
    assert cli.main([*here, "questions", "plan", "--read", "back.md"]) == 2 and REFUSED in capsys.readouterr().err
    assert project.statuses == {"Rent": "waiting"}


def test_an_interview_that_outgrows_its_ticket_closes_with_nothing_lost(project, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 50_000)
    project.chart(draft("Rent"))
    script(project, respond(ODD), respond(record=["Be fair."], gist="Long"))
    assert project.run(agreeable(f"Be fair. {LONGEST[12:]}", "2"))
    assert LONGEST[12:].strip() in whole(project.root, project.ticket("Rent").answer) and not project.map.problems


def test_a_full_ticket_moves_its_history_out_to_be_claimed(project, monkeypatch):
    project.chart(draft("Rent"))
    project.tracker.apply(Remark(project.ticket("Rent").ref, LONGEST))
    monkeypatch.setattr(files, "MAX_BYTES", (project.root / project.ticket("Rent").location).stat().st_size)
    assert project.run(agreeable())
    assert whole(project.root, project.ticket("Rent").remarks).strip() == LONGEST


def test_a_ticket_in_which_no_room_can_be_made_fails_alone(project, monkeypatch):
    project.chart(TicketDraft("Rent", "Rent", LONGEST), draft("Gate"))
    monkeypatch.setattr(files, "MAX_BYTES", (project.root / project.ticket("Rent").location).stat().st_size)
    assert not project.run(Person(then="1")) and "01-rent.md would be over the limit" in project.said
    assert project.statuses == {"Rent": "open", "Gate": "resolved"}


def test_what_github_has_no_room_for_goes_beside_the_map(tmp_path):
    async def write(tracker):
        await tracker.create(MapDraft("Shed", "A shed.", notes=LONGEST, tickets=(draft("Roof"),)))
        return await tracker.apply(AddTickets((TicketDraft("Door", "Door", OVER),)), AddNote(OVER))

    with FakeGitHub() as github:
        map = asyncio.run(write(AsyncTracker(Hub(github, tmp_path).connect(), str, print)))
    first, second = filter(None, map.notes.splitlines())
    assert [whole(tmp_path, text) for text in (first, second, map.find("Door").question)] == [LONGEST, OVER, OVER]
    assert len(map.tickets) == 2
