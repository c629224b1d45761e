"""Every question is a card with an id, and is journalled with its answer."""

import pytest

from orchestrator.adapters.journal.folder import RunFolder
from orchestrator.domain.prompt import Answer, Option, Prompt
from orchestrator.engine.conversation.memory import MemoryJournal
from orchestrator.engine.conversation.turn import NeedsAnswer, Turn, save_answer
from orchestrator.engine.interview import aside
from orchestrator.engine.services import CARDS
from orchestrator.ports import Card, Typed
from tests.engine.scripted import script
from tests.project import Person, draft
from tests.standin.brain.shapes import respond

OPTIONS = (Option("Yes"), Option("No"))


@pytest.fixture
def rent(project):
    project.chart(draft("Rent"))
    return project


def journalled(project):
    records = RunFolder(project.root, project.tracker.effort, project.tracker.key, str)
    return records.journal(CARDS).entries


def test_an_answer_to_another_card_is_refused(rent):
    async def ask(services):
        await services.tracker.read()
        return await aside.ask(services, Prompt("Drop it?", OPTIONS))

    assert rent.engine(ask, Person(Typed("an earlier card", "1"), "2")) == Answer(2)
    assert "meant for an earlier question" in rent.said
    assert [(entry["key"], entry["answer"]["option"]) for entry in journalled(rent)] == [("Drop it?", 2)]


def test_a_command_without_a_model_journals_its_cards_and_never_replays_them(rent):
    assert rent.cli("resolve", "plan", "1", "--answer", "Forty a year.").returncode == 0
    for typed, status in (("2\n", "resolved"), ("1\n", "open")):
        rent.cli("revise", "plan", "1", "--plain", input=typed)
        assert rent.statuses == {"Rent": status}
    first, second = journalled(rent)
    assert (first["answer"]["option"], second["answer"]["option"]) == (2, 1) and first["card_id"] != second["card_id"]


def test_leave_for_one_command_is_not_replayed_for_another():
    journal, listing = MemoryJournal(), Prompt("Run this?", OPTIONS, verbatim="ls")
    save_answer(journal, Card(listing, "approve"), Answer(1))
    assert Turn(journal, 0).ask("approve", listing) == Answer(1)
    with pytest.raises(NeedsAnswer):
        Turn(journal, 0).ask("approve", Prompt("Run this?", OPTIONS, verbatim="make"))


def test_show_prints_no_statement_id(rent):
    script(rent, respond("size", gist="Small"))
    assert rent.run(Person("1")) and "(chosen) ^" in rent.ticket("Rent").answer
    assert rent.cli("revise", "plan", "1", "--answer", rent.ticket("Rent").answer + "\n\nAnd more.").returncode == 0
    shown = rent.cli("show", "plan", "1").stdout
    assert "(chosen)" in shown and "^" not in shown
