import pytest

from orchestrator.domain.errors import NoSuchTicket
from orchestrator.domain.map import Map, detect
from orchestrator.domain.prompt import Answer, Option, Prompt, objection, understand
from orchestrator.domain.ticket import Ticket
from orchestrator.engine.conversation.skills import missing_from, named_in

OPTIONS = (Option("Flat rent"), Option("By area"))
QUESTION = Prompt("Which?", OPTIONS, free_text="words", commands=(("/park", ""),))
CONFIRMATION = Prompt("Record it?", OPTIONS, free_text="words", confirmation=True)


@pytest.mark.parametrize(
    ("typed", "prompt", "meant"),
    [
        *((typed, QUESTION, Answer(2)) for typed in ("2", " 2. ", "２", "by AREA")),
        *((typed, CONFIRMATION, Answer(1)) for typed in ("1", "１", "y", "Yes!", "好", "是", "好的。")),
        *((typed, CONFIRMATION, Answer(2)) for typed in ("no", "不")),
        *((typed, QUESTION, Answer(text=typed)) for typed in ("30", "yes", "2 at most")),
        ("yes, but not in May", CONFIRMATION, Answer(text="yes, but not in May")),
        ("／park a\nthought", QUESTION, Answer(command="park", text="a\nthought")),
        ("//billing", QUESTION, Answer(text="/billing")),
    ],
)
def test_what_a_line_means(typed, prompt, meant):
    assert understand(typed, prompt) == meant
    assert objection(meant, prompt) is None


@pytest.mark.parametrize(
    ("typed", "prompt"),
    [
        ("/prak this", QUESTION),
        ("/billing is the route", QUESTION),
        ("/wrap", QUESTION),
        ("7", CONFIRMATION),
        ("1\n2", QUESTION),
        ("words", Prompt("Which?", OPTIONS)),
    ],
)
def test_a_slip_is_not_an_answer(typed, prompt):
    assert objection(understand(typed, prompt), prompt)


@pytest.mark.parametrize(
    ("notes", "named"),
    [
        ("Do the research first.", []),
        ("Use /research and house-style.", ["house-style", "research"]),
        ("Skills:\n- research\n\nMore tdd later.", ["research"]),
        ("技能：tdd", ["tdd"]),
        ("See docs/research for more.", []),
    ],
)
def test_skills_are_found_in_notes(notes, named):
    assert named_in(notes, ["research", "house-style", "tdd"]) == named


def test_a_skill_that_does_not_exist_is_noticed():
    assert missing_from("Skills: `tdd`, /gone; see `docs/a.md`\nRun `make`.", ["tdd"]) == ["gone"]


@pytest.mark.parametrize(
    ("text", "code"), [("给 Postgres 做个迁移方案", "zh"), ("Plan the 琴房 booking system", ""), ("予約のしくみ", "ja")]
)
def test_a_language_is_told_by_its_script(text, code):
    assert detect(text) == code


def test_a_ticket_is_found_by_ref_id_or_part_of_its_title():
    map = Map("plan", tickets=(Ticket("01-a.md", "01", "Rent in 2 parts"), Ticket("02-b.md", "02", "Rent day")))
    assert [map.find(name).id for name in ("01-a.md", "01-a", "2", "#02", "ＤＡＹ")] == ["01", "01", "02", "02", "02"]
    for name, message in (("rent", "several"), ("gate", "no ticket"), ("", "no ticket")):
        with pytest.raises(NoSuchTicket, match=message):
            map.find(name)
