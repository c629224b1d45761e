"""The loop that every step shares, and what a step is shown."""

import re

from orchestrator import assets
from orchestrator.domain.changes import Resolution, Resolve
from orchestrator.engine.services import DEPTHS
from tests.project import CHECKOUT, Person, agreeable, draft
from tests.standin.brain.shapes import report, respond
from tests.standin.replies import Fault, Reply, call, text, web_search


def system(seen):
    return "\n".join(block["text"] for block in seen.request["system"])


def test_an_interview_starts_fresh_and_can_read_files_and_open_tickets(project):
    project.write("CONTEXT.md", "**Plot**: a piece of ground.\n")
    project.chart(draft("Rates"), draft("Gate"), draft("Rent", after=["Rates"]), notes="- Keep it light.")
    for name, answer in (("Rates", "From 30 to 55."), ("Gate", "A keypad, changed each spring.")):
        project.tracker.apply(Resolve(project.ticket(name).ref, Resolution(answer, f"gist of {name}")))
    lookups = [call("read_file", path="README.md"), call("open_ticket", ticket="gate"), call("search", pattern="let")]
    project.on(grilling=lambda seen: [lookups, respond("size", gist="Small")][len(seen.request["messages"]) // 2])
    assert project.run(agreeable())
    first, second = project.seen("grilling")
    for known in ("From 30 to 55.", "gist of Gate", "Keep it light.", "a piece of ground"):
        assert known in first.opening
    for found in ("3\tWe let 40 plots.", "A keypad, changed each spring.", "README.md:3"):
        assert found in second.said


def test_skills_named_in_notes_are_loaded_from_the_project_or_from_ours(project):
    project.write(".claude/skills/house-style/SKILL.md", "---\nname: house-style\n---\nPrefer postcards.")
    project.write(".claude/skills/unused/SKILL.md", "---\nname: unused\n---\nPrefer telegrams.")
    project.chart(draft("Rent"), notes="Skills: `house-style`, `research`, `absent`")
    project.run(Person())
    prompt = system(project.seen()[0])
    assert "Prefer postcards." in prompt and '<skill name="research">' in prompt and "telegrams" not in prompt
    assert "“absent”" in project.said


def test_a_subagent_has_read_only_tools_and_cannot_start_another(project):
    project.chart(draft("Rates", "research"))
    assert project.run(experiments="off")
    assert set(project.seen("research")[0].tools) == {
        *("list_files", "search", "read_file", "open_ticket", "web_search", "web_fetch", "report", "not_found"),
        "search_on",
    }


def test_prose_a_paused_turn_and_an_unknown_tool_are_all_survived(project):
    project.chart(draft("Rates", "research"))
    replies = iter(
        [
            Reply(web_search("rents", [("https://example.org/rents", "Rents")]), "pause_turn"),
            [text("I am done.")],
            [call("write_map", text="all resolved"), call("read_file", file="README.md")],
            [*report(gist="first"), *report(gist="second")],
        ]
    )
    project.on(research=lambda seen: next(replies))
    assert project.run()
    assert project.ticket("Rates").gist == "[assumed] first"
    assert "no such tool" in project.seen("research")[-1].said


def test_a_subagent_that_repeats_itself_is_told_and_then_stopped(project):
    project.chart(draft("Rates", "research"))
    project.on(research=lambda seen: [call("search", pattern="rent")])
    assert not project.run()
    assert len(project.server.requests) == 5 and "repeating" in project.said


def test_a_subagent_has_a_limit_on_turns(project):
    project.chart(draft("Rates", "research"))
    project.on(research=lambda seen: [call("search", pattern=f"rent {len(seen.calls)}")])
    assert not project.run()
    assert len(project.server.requests) == 33 and "limit of turns" in project.said


def test_a_full_context_starts_afresh_with_the_answers(project):
    project.chart(draft("Rent"))

    def grilling(seen):
        if seen.tag("earlier_answers"):
            return respond(record=seen.typed, gist="Area")
        return Fault("context_full") if seen.calls else respond("size")

    project.on(grilling=grilling)
    assert project.run(agreeable("by the square metre"))
    assert "by the square metre" in project.ticket("Rent").answer


def test_a_conversation_keeps_its_prompt_and_tools_across_restarts(project):
    project.write("skills/house-style/SKILL.md", "Prefer postcards.")
    project.chart(draft("Rent"), notes="Use house-style.")
    project.run(Person("by area"))
    project.write("skills/house-style/SKILL.md", "Prefer letters.")
    assert project.run(agreeable())
    assert len({system(seen) for seen in project.seen("grilling")}) == 1


def test_a_model_that_was_mistyped_can_be_replaced(project):
    project.chart(draft("Rates", "research"))
    done = project.cli("run", "plan", "--research-model", "claude-sonet")
    assert done.returncode == 1 and "claude-sonet" in done.stderr
    assert project.statuses == {"Rates": "open"}
    assert project.run()


def test_every_message_to_the_model_exists_and_is_used():
    source = "".join(file.read_text(encoding="utf-8") for file in (CHECKOUT / "orchestrator").rglob("*.py"))
    messages = set(assets.table("messages"))
    assert set(re.findall(r'phrase\(\s*"(\w+)"', source)) <= messages
    composed = {name for name in messages if f'"{name}"' not in source and not name.startswith("review_as_")}
    assert composed == {"design_outline", *(f"chart_{depth}" for depth in DEPTHS)}
    assert [name for name, text in assets.table("messages").items() if re.search(r"(?<!{){\w+}", text)] == []
    assert [name for name in assets.table("tools") if name != "tools" and f"class {name}(" not in source] == []


def test_on_a_large_map_an_interview_sees_in_full_the_decisions_that_bear_on_it(project):
    project.chart(*(draft(f"Topic {n}") for n in range(20)), draft("Watering cans"))
    for n, ticket in enumerate(project.map.tickets[:20]):
        answer = "Watering is by hand. " if n == 17 else "Something else. "
        project.tracker.apply(Resolve(ticket.ref, Resolution(answer * 90, f"gist {n}")))
    project.run(Person())
    opening = project.seen("grilling")[0].opening
    assert "Watering is by hand." in opening and "gist 19" in opening and opening.count("<decision ") < 12
