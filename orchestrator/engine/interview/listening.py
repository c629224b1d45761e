"""Takes what the model heard into the record, and tells the model where the record stands."""

from __future__ import annotations

from dataclasses import asdict

from orchestrator.assets import phrase
from orchestrator.domain.decision import ALSO_SAID, Exchange, listed, paragraphs
from orchestrator.domain.quotations import is_quoted
from orchestrator.domain.statements import Statement, Total, statements_in, totals
from orchestrator.domain.text import Text, remembered
from orchestrator.domain.wording import does_not_know, share, words
from orchestrator.engine.conversation.briefing import bullets, tagged, within_limit
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.turn import Turn
from orchestrator.engine.interview.record import RECORD, Footing, Record, footing
from orchestrator.engine.interview.reply import Ask, Heard, Question, Respond, Rule
from orchestrator.ports import Json, Notice

FOR_THE_REVIEW = 4  # prompts that are kept back for the closing review


def record_of(flow: Flow) -> Record:
    return Record.of(flow.journal.entries)


@remembered
def _also_said(place: str) -> str:
    return "\n".join(listed(ALSO_SAID, place))


def footing_in(flow: Flow, text: str, quote: str, replaces: str = "") -> Footing:
    """The person's words may be from this conversation, or carried on from another that did not use them."""
    map = flow.services.tracker.map
    carried = (_also_said(place) for place in (flow.services.tracker.brief, *(t.answer for t in map.resolved)))
    earlier = Exchange("carried", "", "\n".join([flow.idea, *filter(None, carried)]), typed=True)
    return footing(text, quote, [earlier, *flow.exchanges], f"{map.destination} {flow.label} {replaces}")


def misquoted(flow: Flow, heard: Heard) -> list[str]:
    typed = [exchange.answer for exchange in flow.exchanges if exchange.typed]
    wrong = (said.quote for said in heard.record if said.quote and not footing_in(flow, "", said.quote).source)
    return [phrase("not_their_words", quote=q) for q in wrong if not any(is_quoted(q, answer) for answer in typed)]


def take_in(flow: Flow, turn: Turn, heard: Heard) -> list[Rule]:
    """Returns what the person neither said nor saw. That is recorded only once they accept it."""
    taken = turn.done(RECORD) or turn.fixed(RECORD, _taken(flow, heard))
    return [Rule(**fields) for fields in taken["new"]]


def _comes_again(text: str, heard: Heard) -> bool:
    """Whether the very next card proposes it anew, which says more than a notice that it was dropped."""
    lines = heard.cards[0].lines if isinstance(heard, Ask) and heard.cards else []
    return any(share(text, words(line.text)) >= 0.5 for line in lines)


def _taken(flow: Flow, heard: Heard) -> Json:
    record, emit = record_of(flow), flow.services.emit
    added: list[tuple[str, Statement]] = []
    gone = [record.statements[number].text for number in heard.retract if number in record.statements]
    last = record.exchanges[-1] if record.exchanges else None
    if last and last.typed and last.id in record.cards and not does_not_know(last.answer):
        card = Question.model_validate(record.cards[last.id])
        kept = [line for name, line in card.named().items() if name in heard.keep]
        added += [(last.id, statement) for statement in card.kept(kept)]
        dropped = [line.text for line in card.lines if kept and card.kind == "proposal" and line not in kept]
        gone += [text for text in dropped if not _comes_again(text, heard)]
    new, used = [], [*heard.reasons, *heard.asides]
    for said in (said for said in heard.record if not does_not_know(said.quote)):
        rests = footing_in(flow, said.text, said.quote)
        if rests.source is None:
            new.append({"text": said.text, "tally": said.tally})
            continue
        added.append((rests.source.id, Statement(said.text, rests.whose, said.tally)))
        used.append(said.quote)
        if rests.reworded:
            emit(Notice(Text("Noted: {statement}", statement=said.text)))
    amended = [change.text for change in heard.amend] if isinstance(heard, Respond) else []
    replacements = words(" ".join([*amended, *(statement.text for _, statement in added)]))
    for text in (text for text in gone if share(text, replacements) < 0.5):
        emit(Notice(Text("Not kept: {statement}", statement=text)))
    terms = {}
    if isinstance(heard, Respond):
        used += [request.quote for request in heard.tickets if request.action != "drop"]
        terms = {term.term: term.definition for term in heard.terms}
        new += [{"text": f"{term}: {meaning}"} for term, meaning in terms.items()]
    return {
        "add": [(source, asdict(statement)) for source, statement in added],
        "retract": heard.retract,
        "reasons": [reason for reason in heard.reasons if footing_in(flow, "", reason).source],
        "used": used,
        "terms": terms,
        "new": new,
    }


def running_totals(flow: Flow, *more: str) -> list[Total]:
    """Over Notes, every decision and this conversation, and then `more` tallies."""
    map = flow.services.tracker.map
    decided = statements_in("\n".join([map.notes, *(ticket.answer for ticket in map.resolved)]))
    return totals([*(statement.tally for statement in (*decided, *record_of(flow).decided)), *more])


def report(exchanges: list[Exchange]) -> str:
    return "\n".join(
        tagged("answer", within_limit(e.answer), question=" ".join([e.question, *e.lines]), how=e.manner)
        for e in exchanges
    )


def standing(flow: Flow) -> str:
    """For the model: the record, what it has missed, the totals, and how much of the person's time is left."""
    record, services = record_of(flow), flow.services
    map, left = services.tracker.map, services.prompts_left
    others = sum(
        ticket.mode == "hitl" and ticket.ref != flow.thread and not ticket.waiting for ticket in map.unfinished
    )
    pace = phrase("pace", used=services.pace.used, allowed=services.prompts_allowed)
    if flow.ticket:
        asked = len(record.exchanges)
        fair = round((left + asked - (0 if map.reviewed else FOR_THE_REVIEW)) / (others + 1) - 0.2)
        pace += " " + phrase(
            "pace_of_a_ticket", others=others, cards=max(1, min(fair, 4) if others else fair), asked=asked
        )
    return paragraphs(
        tagged(
            "recorded",
            "\n".join(f"{number}. {within_limit(s.line('en')[2:])}" for number, s in record.statements.items()),
        ),
        tagged("not_yet_recorded", within_limit(bullets(record.unused)) if record.used or record.statements else ""),
        tagged("totals", bullets(f"{t.name}: {t.used:.12g} of {t.limit:.12g}" for t in running_totals(flow))),
        tagged("pace", pace),
    )


def so_far(flow: Flow) -> str:
    """The end of an interview's first message, which may open it afresh in mid-course."""
    answers = tagged("earlier_answers", report(flow.exchanges))
    return paragraphs(answers, phrase("earlier_answers") if answers else "", standing(flow))
