"""What the person typed and the model skipped comes back to them, once, before the conversation ends."""

from __future__ import annotations

from orchestrator.assets import phrase
from orchestrator.domain.amending import NOTES, Amendment
from orchestrator.domain.decision import Exchange, paragraphs
from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.quotations import unquoted, words
from orchestrator.domain.statements import Statement, Whose
from orchestrator.domain.text import Text
from orchestrator.engine.conversation.briefing import bullets
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.turn import Finish, Tell, Turn
from orchestrator.engine.interview.amending import write_amendments
from orchestrator.engine.interview.listening import record_for_model, record_of, report
from orchestrator.engine.interview.private import keep_private
from orchestrator.engine.interview.record import SHOWN_BACK, WITHDRAWN


def offer_skipped(flow: Flow, turn: Turn, earlier: str = "") -> Tell | list[Statement]:
    """The statements that the person has added to the record, or else their own words for the model.

    `earlier` is what was skipped in the conversations that this one closes.
    """
    record = record_of(flow)
    if not (skipped := turn.fixed("skipped words", [*unquoted(earlier, record.used), *record.skipped])):
        return []
    question = Text("These words of yours are not in the record. What should become of them?")
    options = (
        Option(Text("Leave them out")),
        Option(Text("Record them as I typed them")),
        Option(Text("Keep them private")),
    )
    hint = Text("or say which to record")
    answer = turn.ask("skipped", Prompt(question, options, flow.label, (bullets(skipped),), free_text=hint))
    id = f"{turn.start}:skipped"
    if not answer.option:
        turn.record(given := Exchange(id, question, answer.text, typed=True, lines=skipped))
        turn.fixed(SHOWN_BACK, [*skipped, answer.text])
        return Tell(paragraphs(report([given]), phrase("about_skipped_words"), record_for_model(flow)))
    asked = {given.answer: given.question for given in record.exchanges if len(words(given.answer)) < 3}
    texts = {typed: f"{asked.get(typed, '')} {typed}".strip() for typed in skipped}  # "2" means nothing alone
    statements = [Statement(text, Whose.SAID, quote=typed) for typed, text in texts.items()]
    if answer.option == 3 and not turn.done(WITHDRAWN):
        keep_private(flow.services, statements, flow.lang)
        turn.fixed(WITHDRAWN, skipped)
    recorded = statements if answer.option == 2 else []
    if recorded:
        turn.record(Exchange(id, question, options[1].label), None, recorded)
    turn.fixed(SHOWN_BACK, skipped)
    return recorded


async def offer_skipped_as_notes(flow: Flow, turn: Turn, earlier: str = "") -> Tell | Finish:
    """Ends a conversation that has no ticket to hold them."""
    if isinstance(recorded := offer_skipped(flow, turn, earlier), Tell):
        return recorded
    if notes := [*recorded, *record_of(flow).doubts]:
        await write_amendments(flow.services, [Amendment(NOTES, "", statement) for statement in notes])
    return Finish()
