"""A ticket's graph, driven as any front end would drive it."""

from langgraph.types import Command

from orchestrator.domain.prompt import Answer
from orchestrator.engine.conversation.conversation import Conversation
from orchestrator.engine.conversation.thread import State, graph_for
from orchestrator.engine.flows.grilling import Grilling
from tests.project import draft
from tests.standin.brain.shapes import respond


def test_a_thread_pauses_with_the_card_resumes_with_the_answer_and_returns_its_outcome(project):
    project.chart(draft("Rent"))
    project.on(
        grilling=lambda seen: respond("day", record=seen.typed, gist=seen.typed[0]) if seen.calls else respond("size")
    )

    async def drive(services):
        conversation = Conversation(Grilling(services, (await services.tracker.read()).find("Rent")))
        await conversation.begin()
        graph, outputs = graph_for(conversation), []
        for step in (State(), Command(resume=Answer(text="By area.")), Command(resume=Answer(option=1))):
            outputs.append(await graph.ainvoke(step, context=conversation))
        return outputs

    *paused, ended = project.engine(drive)
    cards = [output["__interrupt__"][0].value.prompt.question for output in paused]
    assert cards == ["What about size?", "What about day?"]
    assert "__interrupt__" not in ended and ended["outcome"].resolution.gist == "By area."
    assert project.statuses == {"Rent": "open"}  # writing is the main graph's job
