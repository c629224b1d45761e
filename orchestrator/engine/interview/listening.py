"""Takes what the model heard into the record, shows the person what that was, and tells the model where it stands."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace

from orchestrator.assets import phrase
from orchestrator.domain.amounts import Amount, Total, amount_of, in_figures, parts_of, totals
from orchestrator.domain.decision import ALSO_SAID, Exchange, listed, paragraphs
from orchestrator.domain.prompt import Answer
from orchestrator.domain.quotations import figures, is_quoted, share, typed_sentences
from orchestrator.domain.statements import Statement, Whose, statements_in
from orchestrator.domain.text import Text, fold, remembered
from orchestrator.engine.conversation.briefing import bullets, numbered, tagged, within_limit
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.turn import Turn
from orchestrator.engine.interview.private import keep_private
from orchestrator.engine.interview.record import RECORD, Record, exchange_behind, whose_words
from orchestrator.engine.interview.reply import Ask, Heard, Question, Respond, Rule, Said
from orchestrator.ports import Json, Notice

FOR_THE_REVIEW = 4  # prompts that are kept back for the closing review
FOR_A_DESIGN = 0.3  # of them all: for its questions and its page, and because it settles how without asking


def record_of(flow: Flow) -> Record:
    return Record.of(flow.journal.entries)


@remembered
def _also_said(place: str) -> str:
    return "\n".join(listed(ALSO_SAID, place))


def source_of(flow: Flow, text: str, quote: str, replaces: str = "") -> Exchange | None:
    """The person's words may be from this conversation, from the idea, or under "Also said" in an older map."""
    map = flow.services.tracker.map
    carried = (_also_said(place) for place in (flow.services.tracker.brief, *(t.answer for t in map.resolved)))
    earlier = Exchange("carried", "", "\n".join([flow.idea, *filter(None, carried)]), typed=True)
    return exchange_behind(text, quote, [earlier, *flow.exchanges], f"{map.destination} {flow.label} {replaces}")


def misquoted(flow: Flow, heard: Heard) -> list[str]:
    wrong = (
        said.quote for said in (*heard.record, *heard.private) if said.quote and not source_of(flow, "", said.quote)
    )
    return [phrase("not_their_words", quote=quote) for quote in wrong]


def amount_faults(flow: Flow, tallies: Iterable[str]) -> list[str]:
    """An amount that could not be added up would be dropped without a word."""
    parts = {part.strip(): amount_of(part) for tally in tallies for part in parts_of(tally)}
    faults = [phrase("not_an_amount", tally=part) for part, amount in parts.items() if amount is None]
    amounts = list(filter(None, parts.values()))
    limits = running_totals(flow, amounts) if amounts else []
    for amount in (amount for amount in amounts if not any(map(amount.counts_towards, limits))):
        namesakes = (limit for limit in limits if fold(limit.name) == fold(amount.name))
        faults += [phrase("other_unit", tally=str(amount), unit=limit.unit) for limit in namesakes]
    return faults


def record_heard(flow: Flow, turn: Turn, heard: Heard) -> list[Rule]:
    """Returns what does not rest on the person's words. That is recorded only once they accept it."""
    taken = turn.done(RECORD) or turn.fixed(RECORD, _taken(flow, heard))
    return [Rule(**fields) for fields in taken["new"]]


def _taken(flow: Flow, heard: Heard) -> Json:
    record = record_of(flow)
    retracted = [record.statements[number] for number in heard.retract if number in record.statements]
    kept, dropped = _lines_kept(record, heard)
    sources = [
        (said, source_of(flow, said.text, said.quote, " ".join(s.text for s in retracted))) for said in heard.record
    ]
    noted = [(source.id, _statement(record, said, source, retracted)) for said, source in sources if source]
    new = [{"text": said.text, "tally": said.tally} for said, source in sources if not source]
    used = [*heard.asides, *heard.keep, *(words for said in heard.record for words in _taken_up(said))]
    terms = {}
    if isinstance(heard, Respond):
        used += [request.quote for request in heard.tickets if request.action != "drop"]
        terms = {term.term: term.definition for term in heard.terms}
        new += [{"text": f"{term}: {meaning}"} for term, meaning in terms.items()]
    keep_private(flow.services, [Statement(s.text, reason=s.reason) for s in heard.private], flow.lang)
    _show_back(flow, heard, [statement for _, statement in noted], [*(s.text for s in retracted), *dropped])
    return {
        "add": [
            (source, asdict(statement))
            for source, statement in (*kept, *noted, *(("doubt", d.statement) for d in heard.doubts))
        ],
        "retract": heard.retract,
        "used": used,
        "private": [said.quote or said.text for said in heard.private],
        "terms": terms,
        "new": new,
    }


def _taken_up(said: Said) -> list[str]:
    """A quotation of several sentences accounts only for those that the statement has something of."""
    sentences = typed_sentences(said.quote)
    kept = [one for one in sentences if len(sentences) == 1 or share(one, f"{said.text} {said.reason}") >= 0.25]
    return [*kept, said.reason]


def _lines_kept(record: Record, heard: Heard) -> tuple[list[tuple[str, Statement]], list[str]]:
    """Of the card that the person answered in words: the lines that stand, and those of a proposal that do not."""
    last = record.exchanges[-1] if record.exchanges else None
    if not (last and last.typed and last.id in record.cards):
        return [], []
    card = Question.model_validate(record.cards[last.id])
    kept = [line for name, line in card.named().items() if name in heard.keep]
    dropped = [line.text for line in card.lines if kept and card.kind == "proposal" and line not in kept]
    return [(last.id, statement) for statement in card.kept(kept)], dropped


def _statement(record: Record, said: Said, source: Exchange, retracted: Sequence[Statement]) -> Statement:
    card = Question.model_validate(record.cards[source.id]) if source.id in record.cards else None
    proposed = [
        *(line.text for line in (card.lines if card else ())),
        *(s.text for s in retracted if s.whose != Whose.SAID),
    ]
    statement = Statement(
        said.text, whose_words(said.text, source.answer, proposed), said.tally, said.reason, said.quote
    )
    picked = card and card.kind == "choice" and statement.whose is Whose.DEFAULT
    return replace(statement, whose=Whose.CHOSEN) if picked else statement


def _show_back(flow: Flow, heard: Heard, noted: Sequence[Statement], gone: Sequence[str]) -> None:
    """Nothing is recorded from the person's words, or passed over, without their seeing it."""
    coming = [line.text for card in heard.cards[:1] for line in card.lines] if isinstance(heard, Ask) else []
    amended = [change.text for change in heard.amend] if isinstance(heard, Respond) else []
    replacements = [*coming, *amended, *(said.text for said in heard.private), *(statement.text for statement in noted)]
    lines = [Text("Noted: {statement}", statement=statement.shown) for statement in noted]
    for doubt in heard.doubts:
        risk, assumed = Text("Listed as a risk: {text}", text=doubt.text), Text("Assumed: {text}", text=doubt.text)
        lines.append(risk if doubt.kind == "risk" else assumed)
    lost = (text for text in gone if not any(share(text, other) >= 0.5 for other in replacements))
    lines += [Text("Not kept: {statement}", statement=text) for text in lost]
    typed = "\n".join(exchange.answer for exchange in flow.exchanges if exchange.typed)
    if asides := [words for words in heard.asides if is_quoted(words, typed) and not _is_plainly_chatter(words, heard)]:
        lines.append(Text("Heard, and no new rule made of it: {words}", words=" · ".join(asides)))
    for line in lines:
        flow.services.emit(Notice(line))


def _is_plainly_chatter(words: str, heard: Heard) -> bool:
    """A bare yes, a few words that keep lines of the card, or a question that is about to be answered."""
    keeps_lines = bool(heard.keep) and len(words) <= 20 and figures(words) <= set(heard.keep)
    return Answer(text=words).bare_yes or keeps_lines or (words.endswith(("?", "？")) and bool(heard.say))


def running_totals(flow: Flow, more: Iterable[Amount] = ()) -> list[Total]:
    """Over Notes, every decision and this conversation, and then `more`."""
    map = flow.services.tracker.map
    decided = [s for text in (map.notes, *(ticket.answer for ticket in map.resolved)) for s in statements_in(text)]
    return totals([*(amount for s in (*decided, *record_of(flow).decided) for amount in s.amounts), *more])


def report(exchanges: list[Exchange]) -> str:
    return "\n".join(
        tagged("answer", within_limit(e.answer), question=" ".join([e.question, *e.lines]), how=e.manner)
        for e in exchanges
    )


def record_for_model(flow: Flow) -> str:
    """The record, what the model has missed, the totals, and how much of the person's time is left."""
    record, services = record_of(flow), flow.services
    map, remaining = services.tracker.map, services.prompts_left
    will_design = any(ticket.is_design for ticket in map.unfinished)
    remaining -= round(services.prompts_allowed * FOR_A_DESIGN) if will_design and not map.reviewed else 0
    others = sum(
        ticket.mode == "hitl" and ticket.ref != flow.thread and not ticket.waiting for ticket in map.unfinished
    )
    pace = phrase("pace", used=services.pace.used, allowed=services.prompts_allowed)
    if flow.ticket:
        asked = len(record.exchanges)
        kept_back = 0 if map.reviewed else FOR_THE_REVIEW
        fair = round((remaining + asked - kept_back) / (others + 1) - 0.2)
        pace += " " + phrase(
            "pace_of_a_ticket", others=others, cards=max(2, min(fair, 4) if others else fair), asked=asked
        )
    if will_design and flow.ticket:
        pace += " " + phrase("a_design_follows")
    recorded = (
        f"{number}. {within_limit(s.text)} ({'; '.join(filter(None, (s.whose, s.tally)))})"
        for number, s in record.statements.items()
    )
    sums = (f"{t.name}: {in_figures(t.used, t.unit)} of {in_figures(t.limit, t.unit)}" for t in running_totals(flow))
    return paragraphs(
        tagged("recorded", "\n".join(recorded)),
        tagged("not_yet_recorded", within_limit(bullets(record.skipped)) if record.used or record.statements else ""),
        tagged("totals", bullets(sums)),
        tagged("pace", pace),
    )


def so_far(flow: Flow) -> str:
    """The end of an interview's first message, which may open it afresh in mid-course."""
    answers = tagged("earlier_answers", report(flow.exchanges))
    waiting = waiting_cards(flow, flow.memory.pending)
    return paragraphs(answers, phrase("earlier_answers") if answers else "", waiting, record_for_model(flow))


def waiting_cards(flow: Flow, pending: Sequence[Json]) -> str:
    """By the numbers that put them again."""
    answered = {exchange.question for exchange in flow.exchanges}
    shown = (
        phrase("card_answered", question=card.question)
        if card.question in answered
        else " ".join([card.question, *(line.text for line in card.lines)])
        for card in map(Question.model_validate, pending)
    )
    return tagged("your_cards", numbered(shown))
