"""An interview, and the commands that steer it."""

import pytest

from orchestrator.domain.decision import constraints_of
from tests.project import Person, agreeable, draft
from tests.standin.brain.shapes import ask, conclude, question


def script(project, *replies, tickets=("Rent",)):
    project.chart(*map(draft, tickets))
    project.on(grilling=lambda seen: replies[len(seen.calls)] if seen.title == "Rent" else None)


def test_a_round_needs_one_model_call_and_holds_back_what_depends_on_it(project):
    script(
        project,
        ask("a", question("b", depends_on=["a"]), "c", later=["d"]),
        ask(question("b", depends_on=["a"])),
        conclude(),
    )
    calls = []
    person = Person(then=lambda prompt: calls.append(len(project.seen("grilling"))) or "1")
    assert project.run(person)
    assert person.asked == ["What about a?", "What about c?", "What about b?", "Record this decision?"]
    assert calls == [1, 1, 2, 3]
    assert [prompt.progress for prompt in person.prompts[:2]] == ["Question 1 of 4 so far", "Question 2 of 4 so far"]
    assert "What about b?" in project.seen("grilling")[1].result


@pytest.mark.parametrize(
    "faulty",
    [
        ask(question("a", "Why " * 60)),
        ask(question("a", options=["Only this"])),
        ask(question("a", options="vwxyz")),
        ask(question("a", recommended=3)),
        ask(question("a", depends_on=["a"])),
        ask("a", "a"),
        conclude("I have decided for them."),
    ],
)
def test_a_bad_card_or_an_answer_given_for_the_person_is_never_shown(project, faulty):
    script(project, faulty, ask("good"), conclude())
    person = agreeable()
    assert project.run(person)
    assert person.asked == ["What about good?", "Record this decision?"]


def test_the_resolution_says_what_was_decided_by_whom_how_and_in_their_words(project):
    fields = {
        "rejected": ["A flat rent: unfair."],
        "constraints": [{"about": "Rate", "quote": "0.40 a square metre"}],
        "set_aside": ["Maybe 9."],
    }
    script(
        project,
        ask("a", "b", "c"),
        conclude("By area.", constraints=[{"about": "Rate", "quote": "0.4"}]),
        conclude("By area.", **fields),
    )
    typed = "Maybe 9. Make it 0.40 a square metre. Never bill in winter. I like roses."
    assert project.run(Person(typed, "1", "/delegate", "1"))
    ticket = project.ticket("Rent")
    assert constraints_of(ticket.answer) == ["Make it 0.40 a square metre.", "Never bill in winter."]
    assert "square metre. ← Rate" in ticket.answer and "winter. ← What about a?" in ticket.answer
    assert "The person said so." in ticket.answer and "A flat rent: unfair." in ticket.answer
    assert (ticket.decided_by, ticket.decided_how) == ("Tester", "chose, accepted, delegated")
    assert typed in ticket.transcript and "**What about c?** (delegated)" in ticket.transcript


@pytest.mark.parametrize(("meaning", "recorded"), [("1", "The smaller way"), ("3", "好")])
def test_a_bare_yes_is_never_guessed_at(project, meaning, recorded):
    script(project, ask("a"), conclude())
    assert project.run(Person("好", meaning, "是"))
    assert project.ticket("Rent").transcript.split("\n\n")[1].startswith(recorded)


def test_commands_that_leave_the_question_unspent(project):
    script(project, ask("a"), conclude())
    asides = ("/why the smaller?", "/help", "/map", "/park a  water meter", "/park", "/back", "/wrap", "/nonsense")
    person = Person(*asides, "2", "1")
    project.run(person, once=True)
    assert person.asked == ["What about a?"] * 9 + ["Record this decision?"]
    assert project.seen("explain")[0].tag("person_asks") == "the smaller?"
    for said in ("later tickets build on it", "/delegate", "Parked in the fog: a water meter", "first question"):
        assert said in project.said
    assert "a water meter" in project.seen("scan")[0].tag("fog")


def test_back_within_a_round_replaces_the_answer(project):
    script(project, ask("a", "b"), conclude())
    assert project.run(agreeable("my first thought", "/back", "my second thought"))
    assert "first thought" not in project.ticket("Rent").transcript + project.seen("grilling")[1].said


@pytest.mark.parametrize("second", [ask("b"), conclude("From the first thought.")])
def test_back_into_an_earlier_round_tells_the_model(project, second):
    script(project, ask("a"), second, conclude("From the second."))
    assert project.run(agreeable("my first thought", "/back", "my second thought"))
    assert "my second thought" in project.seen("grilling")[2].result
    ticket = project.ticket("Rent")
    assert "first thought" not in ticket.transcript and ticket.gist == "From the second."


def test_skip_goes_to_another_ticket_and_keeps_the_answers(project):
    script(project, ask("a", "b"), conclude(), tickets=("Rent", "Gate", "Shed"))
    person = agreeable("by area", "/skip shed")
    assert not project.run(person)
    assert list(dict.fromkeys(prompt.about for prompt in person.prompts)) == ["Rent", "Shed", "Gate"]
    project.events.clear()
    assert project.run(agreeable())
    assert project.said.splitlines()[:3] == [
        "Resuming: Rent",
        "Answers so far: 1. The last: by area",
        "Next: What about b?",
    ]


def test_wait_asks_nothing_further_and_a_later_run_takes_the_fact(project):
    project.chart(draft("Rent"))
    person = Person("by area", "/wait the treasurer")
    assert not project.run(person)
    ticket = project.ticket("Rent")
    assert len(person.prompts) == 2 and len(project.server.requests) == 1
    assert (ticket.status, ticket.waiting.obstacle) == ("waiting", "the treasurer") and "by area" in ticket.remarks
    assert project.run(agreeable("She says 40 at most."))
    for said in ("by area", "She says 40 at most."):
        assert said in project.seen("grilling")[1].tag("earlier_answers") and said in project.ticket("Rent").transcript
    assert constraints_of(project.ticket("Rent").answer) == ["She says 40 at most."]


def test_wrap_keeps_what_is_unanswered_and_allows_no_more_questions(project):
    follow_up = {"number": 1, "title": "Which day?", "question": "On which day is it due?"}
    script(project, ask("a", "b", later=["Late payers"]), ask("c"), conclude(follow_ups=[follow_up]))
    person = Person("1", "/wrap", "1")
    project.run(person, once=True)
    assert "What about c?" not in person.asked
    assert project.ticket("Which day?").blocked_by == (project.ticket("Rent").ref,)
    assert project.seen("scan")[0].tag("fog") == "1. Late payers (Rent)"


def test_a_long_interview_checks_in(project):
    script(project, ask(*"abcdef"), ask(*"ghij"), conclude())
    person = agreeable(*"1" * 8, "2")
    project.run(person, once=True)
    assert person.asked[8].startswith("That makes 8 answers") and "What about i?" not in person.asked


@pytest.mark.parametrize(
    ("typed", "answers"),
    [
        (["２ 1 2"], ["The larger", "The smaller", "The larger"]),
        (["1"], ["The smaller"] * 3),
        (["2; my words; 1"], ["The larger", "my words", "The smaller"]),
        (["2 9 2", "my words"], ["The larger", "my words", "The larger"]),
    ],
)
def test_a_whole_round_can_be_answered_at_once(project, typed, answers):
    script(project, ask("a", "b", "c"), conclude())
    assert project.run(Person("/round", *typed, "1"))
    given = project.seen("grilling")[1].answers
    assert [answer[: len(start)] for answer, start in zip(sorted(given), sorted(answers), strict=True)] == sorted(
        answers
    )


def test_terms_reach_the_glossary_only_once_confirmed_and_a_clash_is_shown(project):
    project.write("CONTEXT.md", "# Words\n\n**Plot**: any ground.\n")
    terms = [{"term": "plot", "definition": "Ground let under one agreement."}]
    script(project, ask("a"), conclude(terms=terms))
    person = Person("1")
    assert not project.run(person)
    assert "any ground." in person.prompts[-1].body[1] and "one agreement" not in project.read("CONTEXT.md")
    assert project.run(agreeable())
    assert "Ground let under one agreement." in project.read("CONTEXT.md")


def test_a_change_can_be_asked_for_before_recording(project):
    script(project, ask("a"), conclude("Flat."), conclude("By area."))
    assert project.run(Person("1", "no", "Make it by area.", "1"))
    assert project.ticket("Rent").gist == "By area." and "Make it by area." in project.seen("grilling")[2].result


def test_quit_pauses_and_keeps_the_answers(project):
    script(project, ask("a", "b"), conclude())
    assert not project.run(Person("by area", "/quit", "never read"))
    assert project.run(agreeable()) and "by area" in project.ticket("Rent").transcript


def test_the_language_comes_from_the_idea_and_stays_with_the_map(project):
    assert project.run(agreeable(), idea="每年向租户收一次地租")
    assert project.map.lang == "zh" and "## Decisions so far" in project.read(project.map.location)
    assert all("language is `zh`" in seen.opening for seen in project.seen())
    assert "**理由**" in project.ticket("首先给谁用").answer


def test_wrap_holds_through_back_and_passes_on_words_given_for_a_whole_round(project):
    script(project, ask("a", "b", "c"), conclude(), conclude())
    project.run(Person("/round", "Keep it cheap", "1", "/wrap", "/back", "2", "1"), once=True)
    assert "Keep it cheap" in project.seen("grilling")[1].result
    assert project.seen("scan")[0].tag("fog") == "1. What about b? (Rent)\n2. What about c? (Rent)"
