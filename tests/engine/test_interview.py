"""An interview: its cards, its record, and the commands that steer it."""

import pytest

from orchestrator.domain.decision import listed
from orchestrator.domain.statements import statements_in
from tests.engine.scripted import FEES, ODD, decide, recorded, script, shown
from tests.project import Person, agreeable, draft
from tests.standin.brain.shapes import card, respond, said


@pytest.fixture(autouse=True)
def rent(project):
    project.chart(draft("Rent"), notes="- It costs at most 900. (said; budget <= £900)")


def test_numbers_go_from_card_to_card_and_close_the_ticket_with_one_model_call(project):
    script(project, respond("size", FEES, ODD, gist="Small, in March"))
    person = agreeable()
    assert project.run(person)
    assert person.asked == ["What about size?", "Fees", "What is odd here?"] and len(project.seen("grilling")) == 1
    assert [prompt.recommended for prompt in person.prompts] == [1, 0, 0]
    assert [prompt.progress for prompt in person.prompts] == [f"{n} of about 35" for n in (1, 2, 3)]
    assert recorded(project) == {
        "The smaller size.": "chosen",
        "Bills go out in March.": "accepted default",
        "Late payers get 14 days.": "accepted default",
    }
    ticket = project.ticket("Rent")
    assert (ticket.gist, ticket.decided_by) == ("Small, in March", "Tester")
    assert listed("Rejected", ticket.answer) == ["The larger size."]


def test_own_words_reach_the_model_before_the_next_card(project):
    heard = {"keep": ["a"], "record": [said("Late payers get 30 days.", "30 days")], "say": "That runs into April."}
    heard["asides"] = ["fine", "but"]
    script(project, respond(FEES, "stale"), respond("fresh", gist="March", **heard))
    person = agreeable("fine, but 30 days")
    assert project.run(person)
    assert person.asked == ["Fees", "What about fresh?"] and person.prompts[1].lead == "That runs into April."
    assert recorded(project) == {
        "Bills go out in March.": "accepted default",
        "Late payers get 30 days.": "amended default",
        "The smaller fresh.": "chosen",
    }
    assert "Noted: Late payers get 30 days." in project.said


def test_an_option_that_was_not_recommended_gets_a_gist_of_its_own(project):
    script(project, respond("size", gist="Small"), respond(gist="Large"))
    assert project.run(Person("2")) and project.ticket("Rent").gist == "Large"


def test_a_question_is_answered_and_the_card_stays(project):
    script(
        project, respond(FEES, "size"), respond(again=[1, 2], say="Before sowing.", asides=["why March?"], gist="March")
    )
    person = agreeable("why March?")
    assert project.run(person)
    assert person.asked == ["Fees", "Fees", "What about size?"]
    assert person.prompts[1].lead == "Before sowing."
    assert len(recorded(project)) == 3 and "as talk" not in project.said


@pytest.mark.parametrize(
    "new", [said("Dogs are banned.", ""), said("Plots cost 55.", "cost 40"), said("Dogs are banned.", "no dogs")]
)
def test_only_what_is_new_is_confirmed_and_it_is_never_marked_as_theirs(project, new):
    script(project, respond(ODD), *[respond(record=["Plots cost 40.", new], gist="Forty")] * 2)
    person = Person("Plots cost 40.", "1")
    assert project.run(person)
    assert person.prompts[1].lines == (new["text"],)
    assert recorded(project) == {"Plots cost 40.": "said", new["text"]: "accepted default"}


@pytest.mark.parametrize("text", ["Sheds allowed.", "Sheds banned.", "Sheds are not allowed."])
def test_whatever_is_recorded_as_said_is_shown_back(project, text):
    script(project, respond(ODD), respond(record=[said(text, "sheds allowed")], gist="Sheds"))
    assert project.run(Person("sheds allowed")) and f"Noted: {text}" in project.said


@pytest.mark.parametrize(("option", "added"), [("1", []), ("2", ["No dogs.", "Use Go."])])
def test_words_that_the_model_skips_come_back_once(project, option, added):
    first = respond("size", record=["Plots cost 40."], asides=["Cheers!"])
    script(project, respond(ODD), first, respond(gist="Forty"))
    person = Person("Plots cost 40. Cheers! No dogs. Use Go.", "1", option)
    assert project.run(person) and person.prompts[2].body == ("- No dogs.\n- Use Go.",)
    assert "<not_yet_recorded>\n- No dogs.\n- Use Go.\n" in project.seen("grilling")[2].result
    assert list(recorded(project)) == ["Plots cost 40.", "The smaller size.", *added]
    assert "no new rule made of it: Cheers!" in project.said


@pytest.mark.parametrize(
    ("typed", "quote"),
    [("No dogs. Use Go.", None), ("Use Go. Run `make; make test` first.", "Use Go.")],
)
def test_neither_a_wide_quotation_nor_a_code_span_loses_words(project, typed, quote):
    script(project, respond(ODD), respond(record=[said("Use Go.", quote or typed)], gist="Go"))
    assert project.run(Person(typed, "2")) and list(recorded(project)) == [
        "Use Go.",
        typed.replace("Use Go.", "").strip(),
    ]


def test_the_person_can_say_which_skipped_words_to_record(project):
    replies = (respond(record=[words], gist="Forty") for words in ("Plots cost 40.", "Use Go."))
    script(project, respond(ODD), *replies)
    assert project.run(Person("Plots cost 40. No dogs. Use Go.", "only the second"))
    assert list(recorded(project)) == ["Plots cost 40.", "Use Go."]


def test_a_table_and_a_reason_are_recorded_whole(project):
    table = "Fees:\n\n| Size | Fee |\n|---|---|\n| Half | 20 |"
    script(project, respond(ODD), respond(record=[said(table, reason="It is fair.")], gist="Fees"))
    assert project.run(Person(f"{table}\n\nIt is fair."))
    assert [(s.text, s.reason) for s in statements_in(project.ticket("Rent").answer)] == [(table, "It is fair.")]


@pytest.mark.parametrize("typed", ["1", "just the first"])
def test_a_proposed_line_is_recorded_as_it_was_shown_with_its_remark(project, typed):
    lines = [{"text": "Bills go by post.", "consequence": "Only for those without email."}, "Bills go by hand."]
    kept = respond(keep=["a"], asides=[typed], gist="Post")
    script(project, respond(card("proposal", "Bills", lines), gist="Post"), kept)
    person = Person(typed)
    assert project.run(person)
    assert (
        person.prompts[0].lines[0]
        == next(iter(recorded(project)))
        == "Bills go by post. (Only for those without email.)"
    )


@pytest.mark.parametrize(("typed", "asks_for_a_number"), [("2", False), ("1", True)])
def test_a_number_at_an_open_card_is_an_answer(project, typed, asks_for_a_number):
    sites = card("open", "How many sites?", asks_for_a_number=asks_for_a_number)
    script(project, respond(sites), respond(record=[said(f"Sites: {typed}.", typed)], gist="Sites"))
    assert project.run(Person(typed)) and recorded(project) == {f"Sites: {typed}.": "said"}


def test_a_statement_taken_back_within_the_interview_is_gone(project):
    again = respond(retract=[2], record=["Late payers get 30 days."], gist="March, 14 days")
    script(project, respond(FEES, ODD), again)
    assert project.run(Person("1", "Late payers get 30 days."))
    assert list(recorded(project)) == ["Bills go out in March.", "Late payers get 30 days."]
    assert "14" not in project.ticket("Rent").gist


def test_a_card_shows_the_running_total_across_decisions(project):
    project.cli("add", "plan", "Gate", "--question", "Which gate?")
    decide(project, "Gate", "- A keypad. (chosen; budget +600)")
    meter = {"text": "Each plot gets a meter.", "consequence": "", "tally": "Budget +£250"}
    script(project, respond(card("proposal", "Water", [meter]), "size"))
    person = agreeable()
    assert project.run(person)
    assert [p.footer for p in person.prompts[:2]] == [("With this, budget: about £850 of £900",), ()]
    assert person.prompts[0].lines == ("Each plot gets a meter. (Budget: ~£250)",)
    assert "budget: £850 of £900" in project.seen("grilling")[1].result


def test_the_total_on_a_choice_names_the_option_that_it_counts(project):
    options = [
        {"text": f"A {kind}.", "consequence": "", "tally": f"budget +{cost}"}
        for kind, cost in (("tap", 2.5), ("well", 700))
    ]
    script(project, respond(card("choice", "Water?", options), gist="A tap"))
    assert project.run(person := agreeable())
    assert person.prompts[0].footer == ("With option 1, budget: about £2.5 of £900",)


@pytest.mark.parametrize(
    "faulty",
    [
        respond(card("choice", "Bad", ["Only this"])),
        respond(card("choice", "Bad", "xy", recommended=3)),
        respond(card("proposal", "Bad")),
        respond(card("open", "Bad", ["A guess about their world."])),
        respond(again=[1]),
        respond(card("proposal", "Bad", [{"text": "A tap.", "tally": "budget +£5k"}])),
        respond(card("proposal", "Bad", [{"text": "A tap.", "tally": "budget +5 days"}])),
        respond(record=[said("I have decided for them.", "")], gist="Decided"),
    ],
)
def test_a_bad_card_or_an_answer_given_for_the_person_is_never_shown(project, faulty):
    script(project, faulty, respond("good", gist="Good"))
    person = agreeable()
    assert project.run(person) and person.asked == ["What about good?"]


@pytest.mark.parametrize(
    ("poor", "advice"),
    [
        (card("proposal", "Why " * 70, ["A line."]), "should do"),
        (card("proposal", "Many", [f"Line {n}." for n in range(9)]), "should do"),
        (card("proposal", "地租每年什么时候收，收多少钱", ["每年三月按面积收取地租。"]), "language"),
        (card("proposal", "Fees", ["In March.", "And who pays?"]), "would be skipped"),
    ],
)
def test_poor_writing_goes_back_once_and_is_then_taken(project, poor, advice):
    script(project, *[respond(poor, gist="好")] * 2)
    assert project.run(agreeable())
    assert [advice in seen.result for seen in project.seen("grilling")] == [False, True]


def test_commands_that_leave_the_card_unanswered(project):
    script(project, respond("size", gist="Small"))
    asides = (
        "/why the smaller?",
        "/help",
        "/map",
        "/park a  water meter",
        "/note No dogs.",
        "/park",
        "/back",
        "/show rent",
    )
    person = Person(*asides, "/billing is the route", "1")
    project.run(person, once=True)
    assert person.asked == ["What about size?"] * 10 and "billing" not in project.ticket("Rent").answer
    assert project.seen("explain")[0].tag("person_asks") == "the smaller?"
    for text in ("later tickets build on it", "/delegate", "first question", "/billing does not work here"):
        assert text in project.said
    assert "a water meter" in project.seen("scan")[0].tag("fog") and "\n- No dogs. (said) ^" in project.map.notes
    assert [e.ticket.title for e in project.events if type(e).__name__ == "TicketShown"] == ["Rent"]


def test_delegating_is_recorded_as_a_default(project):
    script(project, respond("size", gist="Small"))
    assert project.run(Person("/delegate"))
    assert recorded(project) == {"The smaller size.": "accepted default"}
    assert project.ticket("Rent").decided_how == "delegated"


def test_a_proposal_is_edited_by_hand_with_no_model_call(project):
    script(project, respond(FEES, gist="March, 14 days"))
    assert project.run(Person("/edit", edit=lambda text: text.replace("14", "30")))
    assert recorded(project) == {
        "Bills go out in March.": "accepted default",
        "Late payers get 30 days.": "amended default",
    }
    assert len(project.seen("grilling")) == 1 and "14" not in project.ticket("Rent").gist


def test_back_within_a_round_replaces_the_answer(project):
    script(project, respond("size", FEES), respond(gist="Large"))
    assert project.run(Person("1", "/back", "2", "1"))
    assert "The larger size." in recorded(project) and "The smaller size." not in recorded(project)


def test_back_into_an_earlier_round_tells_the_model_and_drops_what_was_recorded(project):
    script(project, respond(ODD), respond(FEES, record=["first thought"]), respond(record=["second idea"], gist="Two"))
    assert project.run(Person("first thought", "/back", "second idea"))
    assert "went back" in project.seen("grilling")[2].result and recorded(project) == {"second idea": "said"}


@pytest.mark.parametrize(
    ("typed", "sizes"),
    [(["２ 1 2"], "larger smaller larger"), (["1"], "smaller " * 3), (["2 9 2", "1"], "larger smaller larger")],
)
def test_a_whole_round_can_be_answered_at_once(project, typed, sizes):
    script(project, respond("a", "b", "c"), respond(gist="Done"))
    assert project.run(Person("/round", *typed))
    assert set(recorded(project)) == {f"The {size} {n}." for size, n in zip(sizes.split(), "abc", strict=True)}


def test_words_given_for_a_whole_round_reach_the_model(project):
    script(project, respond("a", "b"), respond(record=["Keep it cheap"], gist="Cheap"))
    assert project.run(Person("/round", "Keep it cheap")) and recorded(project) == {"Keep it cheap": "said"}


def test_skip_goes_to_another_ticket_and_keeps_the_answers(project):
    for title in ("Gate", "Shed"):
        project.cli("add", "plan", title, "--question", "Which?")
    person = agreeable("by area", "/skip shed")
    assert not project.run(person)
    assert list(dict.fromkeys(prompt.about for prompt in person.prompts)) == ["Rent", "Shed", "Gate"]
    project.events.clear()
    assert project.run(agreeable()) and recorded(project)["by area"] == "said"
    assert project.said.splitlines()[0] == "Resuming “Rent”. Your last answer: by area"


def test_terms_reach_the_glossary_only_once_confirmed_and_a_clash_is_shown(project):
    project.write("CONTEXT.md", "# Words\n\n**Plot**: any ground.\n")
    script(project, respond("size", gist="Small", terms=[{"term": "plot", "definition": "Ground let as one."}]))
    person = Person("1")
    assert not project.run(person)
    assert "any ground." in person.prompts[-1].why and "let as one" not in project.read("CONTEXT.md")
    assert project.run(agreeable())
    assert "Ground let as one." in project.read("CONTEXT.md") and list(recorded(project)) == ["The smaller size."]


def test_quit_pauses_and_the_same_card_comes_back_in_full(project):
    script(project, respond("size", FEES, gist="Small"))
    assert not project.run(Person("1", "/quit", "never read"))
    person = agreeable()
    assert project.run(person) and "14 days" in shown(person) and len(recorded(project)) == 3


def test_the_language_comes_from_the_idea_and_stays_with_the_map(project):
    project.effort = "dizu"
    assert project.run(agreeable(), idea="每年向租户收一次地租")
    assert project.map.lang == "zh" and "## Decisions so far" in project.read(project.map.location)
    assert all("language is `zh`" in seen.opening for seen in project.seen() if seen.step != "support")
    assert "先做小。 (本人选定)" in project.ticket("首先给谁用").answer


@pytest.mark.parametrize(("gist", "kept"), [("Water for 750", True), ("Water for 800", False)])
def test_a_gist_may_give_a_total_but_no_other_new_figure(project, gist, kept):
    lines = [
        {"text": f"A {name}.", "consequence": "", "tally": f"budget +{n}"} for name, n in (("tap", 450), ("butt", 300))
    ]
    script(project, respond(card("proposal", "Water", lines), gist=gist))
    assert project.run(agreeable()) and project.ticket("Rent").gist == (gist if kept else "A tap. A butt.")


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        ("Never allow dogs on the plots.", "allow dogs on the plots"),
        ("Should we charge a deposit?", "charge a deposit"),
        ("I don't know whether we charge a deposit.", "charge a deposit"),
        ("不要收押金", "收押金"),
    ],
)
def test_a_quotation_that_turns_their_meaning_is_never_recorded_unseen(project, typed, text):
    script(project, respond(ODD), respond(record=[text], gist="Done"))
    person = agreeable(typed)
    assert project.run(person) and (f"Noted: {text}" in project.said or person.prompts[1].lines == (text,))


@pytest.mark.parametrize("typed", ["/look-up the rates", "/?", "／查 一下"])
def test_what_looks_like_a_command_is_never_an_answer(project, typed):
    assert project.run(agreeable(typed)) and typed not in project.ticket("Rent").answer


def test_a_line_that_is_not_kept_is_pointed_out(project):
    script(project, respond(FEES), respond(keep=["a"], record=["Remind them by post."], gist="March"))
    assert project.run(Person("Remind them by post.")) and "Not kept: Late payers get 14 days." in project.said


@pytest.mark.parametrize(
    ("next_line", "told"), [("Late payers get 14 days from the letter.", False), ("Post is slow.", True)]
)
def test_unless_the_next_card_proposes_it_anew(project, next_line, told):
    again = respond(card("proposal", "Post", [next_line]), keep=["a"], record=["Remind them by post."], gist="March")
    script(project, respond(FEES), again)
    assert project.run(agreeable("Remind them by post.")) and ("Not kept" in project.said) == told


@pytest.mark.parametrize(
    "typed", ["/note /private OKAPI", "/park Later\n/private OKAPI", "/research Who? /private OKAPI"]
)
def test_private_inside_a_command_that_shares_saves_nothing(project, typed):
    assert project.run(agreeable(typed))
    assert "Give /private by itself" in project.said
    assert not any("OKAPI" in path.read_text() for path in project.root.glob("docs/**/*.md"))


@pytest.mark.parametrize(
    "path", ["~/private", "./private", "/private-api", "/private.md", "{id}/private", "资料/private"]
)
def test_a_path_is_not_the_command_private(project, path):
    assert project.run(agreeable(f"/note Keys go in {path} every night."))
    assert f"Keys go in {path} every night." in project.map.notes


def test_a_reason_given_for_an_option_is_kept_with_it(project):
    why = said("The larger size.", "the second, as barrows must fit", reason="Barrows must fit.")
    script(project, respond("size"), respond(keep=["2"], record=[why], gist="Large"))
    assert project.run(Person(why["quote"]))
    [kept] = statements_in(project.ticket("Rent").answer)
    assert (kept.text, kept.whose, kept.reason) == ("The larger size.", "chosen", "Barrows must fit.")
