"""The person reads a turn while the model writes it, and each step thinks as much as it needs."""

import json
import random
import threading

import pytest

from orchestrator.domain.errors import ModelUnavailable
from orchestrator.engine.conversation.conversation import Conversation
from orchestrator.engine.flows.grilling import Grilling
from orchestrator.ports import Preview
from tests.engine.scripted import FEES, ODD, recorded, script
from tests.project import Person, agreeable, draft
from tests.standin import wire
from tests.standin.brain.reading import Seen
from tests.standin.brain.shapes import card, respond, said
from tests.standin.handler import Handler
from tests.standin.replies import Fault, call


@pytest.fixture(autouse=True)
def rent(project, monkeypatch):
    monkeypatch.setattr(wire, "PIECE", 7)
    project.chart(draft("Rent"))


def previews(project):
    return [event.prompt for event in project.events if isinstance(event, Preview)]


def test_the_reply_and_the_card_grow_until_they_are_what_is_asked(project):
    script(project, respond(FEES, "size", say="Two things are left.", gist="March"))
    person = agreeable()
    assert project.run(person)
    *growing, last, cleared = previews(project)
    assert growing[0].lead and "Two things are left.".startswith(growing[0].lead) and not growing[0].question
    assert any(prompt.lines == ("Bills go out in March.",) for prompt in growing)
    first = person.prompts[0]
    assert (last.lead, last.question, last.lines) == (first.lead, first.question, first.lines) and cleared is None


def test_what_is_read_comes_before_the_record_and_nothing_empty_is_required(project):
    project.run(Person())
    [tool] = [tool for tool in project.server.requests[0]["tools"] if tool["name"] == "respond"]
    assert list(tool["input_schema"]["properties"])[:3] == ["say", "cards", "again"]
    assert tool["eager_input_streaming"] and "strict" not in tool and "required" not in tool["input_schema"]


def test_cards_come_again_by_number_after_the_new_ones(project):
    heard = {"keep": ["a"], "record": [said("Late payers get 30 days.", "30 days")], "gist": "March"}
    script(project, respond(FEES, "stale", "size"), respond(ODD, again=[3], **heard))
    assert project.run(person := agreeable("30 days"))
    assert person.asked == ["Fees", "What is odd here?", "What about size?"]
    assert "3. What about size?" in project.seen("grilling")[-1].said and "The smaller size." in recorded(project)


def test_a_card_that_comes_again_is_read_at_once(project):
    script(project, respond(FEES, "size"), respond(again=[2], keep=["a", "b"], asides=["all fine"], gist="March"))
    assert project.run(agreeable("all fine"))
    assert previews(project)[-2].question == "What about size?"


def test_a_card_that_comes_again_is_checked_against_what_has_become_private(project):
    keys = card("proposal", "Keys", ["Since the warden is leaving, the clerk holds the keys."])
    secret = said("The warden is leaving.", "privately, the warden is leaving")
    rewritten = respond(FEES, private=[secret], gist="March")
    script(project, respond(ODD, keys), respond(again=[2], private=[secret]), rewritten)
    project.on(privacy=lambda seen: [call("report_leaks", leaks=["the clerk"] * ("the clerk" in seen.opening))])
    person = agreeable("privately, the warden is leaving")
    assert project.run(person) and person.asked == ["What is odd here?", "Fees"]


def test_a_fresh_conversation_is_told_the_waiting_cards_and_none_that_was_edited(project):
    script(project, respond(FEES, ODD, "size"), Fault("bad_key"))
    with pytest.raises(ModelUnavailable):
        project.run(Person("/edit", "What do you mean?", edit=lambda text: "- Bills go out in May."))
    assert project.cli("run", "plan", "--plain", "--model", "claude-sonnet-5-6").returncode == 3
    waiting = project.seen("grilling")[-1].tag("your_cards")
    assert "1. (They have replied to this one.) What is odd here?\n2. What about size?" in waiting


def test_a_line_break_that_the_model_left_unescaped_costs_no_second_call(project):
    [whole] = respond(FEES, say="One.\nTwo.", gist="March")
    script(project, [whole | {"input": json.dumps(whole["input"]).replace("\\n", "\n")}])
    person = agreeable()
    assert project.run(person) and person.prompts[0].lead == "One.\nTwo." and len(project.seen("grilling")) == 1


def test_a_card_that_proves_faulty_is_taken_back_and_never_asked(project):
    script(project, respond(card("choice", "Bad", ["Only this"])), respond("good", gist="Good"))
    assert project.run(person := agreeable())
    shown = [prompt and prompt.question for prompt in previews(project)]
    assert shown[shown.index(None) - 1] == "Bad" and person.asked == ["What about good?"]


def test_nothing_is_shown_of_work_that_nobody_waits_for(project):
    async def prepare(services):
        await Conversation(Grilling(services, (await services.tracker.read()).find("Rent"))).conclude()

    project.engine(prepare)
    assert project.seen("grilling") and not previews(project)


def test_no_input_however_wrong_or_short_breaks_the_call(project):
    chance = random.Random(1)

    def junk(depth=0):
        names = ["say", "cards", "again", "kind", "question", "lines", "text"]
        if depth < 4 and chance.random() < 0.4:
            return {name: junk(depth + 1) for name in chance.sample(names, 4)}
        if depth < 4 and chance.random() < 0.5:
            return [junk(depth + 1)]
        return chance.choice([None, 9, -1, "", "open", "Words \ud83d", True])

    async def write(services):
        flow = Grilling(services, project.ticket("Rent"))
        flow.attended = True
        previewer = Conversation(flow).previewer
        for whole in [*(json.dumps(junk()) for _ in range(100)), '{"say": "Whole"}']:
            for end in range(0, len(whole) + 1, 3):
                previewer.writing("respond", whole[:end])

    project.engine(write)
    assert previews(project)[-1].lead == "Whole"


@pytest.fixture
def read(monkeypatch):
    """No reply ends until this is set."""
    send, read = Handler._send_events, threading.Event()

    def holding_the_end(handler, events):
        for event in events:
            if event["type"] == "message_delta":
                read.wait(60)
            send(handler, [event])

    monkeypatch.setattr(Handler, "_send_events", holding_the_end)
    return read


def test_a_terminal_takes_no_answer_to_an_unfinished_card_and_keeps_only_the_finished_one(project, read):
    script(project, respond(FEES, say="One thing is left.", gist="March"))
    with project.terminal("run", "plan", rows=16) as terminal:
        terminal.wait_until(lambda screen: "One thing is left." in screen and "b. Late payers get 14 days." in screen)
        terminal.answer("1")
        terminal.wait_until(lambda screen: "Still being written…\n· 1\n\n" in screen)
        read.set()
        terminal.wait_until(lambda screen: "\n> 1" in screen)
        assert terminal.history().count("One thing is left.") == terminal.history().count("Bills go out") == 1
    assert not project.ticket("Rent").closed


def test_a_number_typed_at_one_unfinished_card_is_not_offered_to_another(project, read):
    script(project, respond(card("choice", "Bad", ["Only this"])), respond("good", gist="Good"))
    with project.terminal("run", "plan") as terminal:
        terminal.wait_until(lambda screen: "Only this" in screen)
        terminal.send("2")
        terminal.wait_until(lambda screen: "\n· 2" in screen)
        read.set()
        terminal.wait_until(lambda screen: "was for another question" in screen and "\n>\n" in screen)


def efforts(project):
    sent = list(project.server.requests)
    return {Seen(request).step: request["output_config"]["effort"] for request in sent}


def test_thinking_and_room_fit_the_step(project):
    assert project.cli("add", "plan", "How", "--type", "design", "--question", "How will it work?").returncode == 0
    assert project.run(agreeable())
    wanted = {"grilling": "low", "scan": "medium", "design": "high", "design_review": "high"}
    assert wanted.items() <= efforts(project).items()
    room = {request["output_config"]["effort"]: request["max_tokens"] for request in project.server.requests}
    assert room["high"] == 2 * room["low"]


@pytest.mark.parametrize(("flags", "env"), [(["--thinking", "High"], {}), ([], {"WAYFINDER_THINKING": "high"})])
def test_the_person_can_set_one_level_for_every_step(project, flags, env):
    assert project.cli("run", "plan", "--plain", *flags, env=env, input="1\n" * 20).returncode == 0
    assert set(efforts(project).values()) == {"high"}


def test_an_unknown_level_is_refused(project):
    done = project.cli("run", "plan", "--thinking", "lots")
    assert done.returncode == 2 and "low, medium, high" in done.stderr + done.stdout and not project.server.requests
