"""Somebody's reply to a waiting ticket: it is kept, put to the person, and taken as the answer if they accept it.

`questions --read` comes here as well as a run, so nothing here may need a model.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import asdict, dataclass, replace
from itertools import pairwise

from orchestrator.domain.authority import is_awaited
from orchestrator.domain.changes import Change, Propose, Remark, Resolution, Resolve, Resume, Withdraw
from orchestrator.domain.decision import Exchange, label, paragraphs, supplied, transcript
from orchestrator.domain.map import Proposal, ProposalKind, base
from orchestrator.domain.markdown import Kind, blocks
from orchestrator.domain.prompt import Answer, Option, Prompt
from orchestrator.domain.quotations import typed_sentences
from orchestrator.domain.statements import Statement, Whose, recorded_so_far, was_begun, written
from orchestrator.domain.text import Text, fold, one_line, shorten
from orchestrator.domain.ticket import LONGEST_GIST, Ticket
from orchestrator.engine.async_tracker import AsyncTracker
from orchestrator.engine.interview.saved_answers import has_begun, keep_supplied
from orchestrator.entries import Supplied
from orchestrator.ports import Emit, Notice, Records

# What is written into tickets, in English and in Chinese.
REPLY_FROM = ("**Reply from {who}** to “{question}”", "**{who}的回复**，针对“{question}”")
CONFIRMED = ("{who} confirmed:", "{who}确认：")
SHOWN = ("{who} was shown the assumption “{assumed}” and replied:", "{who}看到假设“{assumed}”后回复：")

ACCEPT = Option(Text("Accept it as the answer"))
LEAVE = Option(Text("Leave the ticket waiting"), Text("The reply stays on it as a remark."))
CONFIRM = Option(Text("It confirms the assumption"), Text("The assumption is recorded as their answer."))
OPEN = Option(Text("Open the ticket, and go on from this reply"))
LONGEST_QUESTION = 160  # characters that are repeated before an answer


def own_question(ticket: Ticket) -> bool:
    """Whether it waits for the answer to its own question, and not for one card or one obstacle."""
    return not ticket.waiting or fold(ticket.waiting.resume_when) in ("", fold(ticket.question))


def quoted(text: str) -> str:
    """As a quotation, so that nothing in a reply can pass for the ticket's own structure."""
    return "\n".join(f"> {line}".rstrip() for line in text.split("\n"))


@dataclass
class Replies:
    tracker: AsyncTracker
    records: Records
    emit: Emit
    lang: str

    def is_kept(self, reply: Proposal) -> bool:
        ticket = self._ticket(reply)
        remarks = [fold(paragraph) for paragraph in ticket.remarks.split("\n\n")]
        heading, words = map(fold, self._remark(reply).text.split("\n\n"))
        if is_awaited(ticket, reply):  # the same "yes" may have been given to an earlier question
            return (heading, words) in pairwise(remarks)
        text = fold(reply.text)  # the release before kept an answer only where it took effect
        in_facts = any(fold(fact).endswith(f"→ {text}") for fact in supplied(ticket.remarks))
        return words in remarks or in_facts or fold(ticket.transcript).endswith(f") {text}")

    async def keep(self, reply: Proposal) -> None:
        """The remark comes last, so that a reply that counts as kept has also been queued."""
        if is_awaited(self._ticket(reply), reply):
            await self.tracker.apply(Propose(reply), self._remark(reply))
        else:
            await self.tracker.apply(self._remark(reply))

    async def take_tick(self, reply: Proposal) -> None:
        """An option and nothing more needs nobody's judgement."""
        await self._take(reply, f"{reply.by}:", reply.text, Whose.CHOSEN)
        await self.tracker.apply(self._remark(reply))

    async def offer(self, reply: Proposal, ask: Callable[[Prompt], Awaitable[Answer]]) -> None:
        shown = reply
        while (answer := await ask(prompt := self._prompt(shown))).command == "edit":
            shown = replace(reply, text=answer.text.strip())
        ticket = (await self.tracker.read()).by_ref.get(reply.target)
        if ticket is None or not is_awaited(ticket, reply):
            self.emit(Notice(Text("That ticket changed meanwhile. The reply stays on it as a remark."), "warning"))
            return
        chosen = prompt.options[answer.option - 1]
        if chosen == LEAVE:
            await self.tracker.apply(Withdraw(reply))
            self.emit(Notice(Text("{ticket} still waits.", ticket=ticket.link)))
        elif chosen == CONFIRM:
            await self._take(shown, self._worded(CONFIRMED, who=reply.by), reply.assumed)
        elif chosen == OPEN:
            await self._resume(shown, self._lead(reply), shown.text)
        else:
            await self._take(shown, self._lead(reply), shown.text)

    def _remark(self, reply: Proposal) -> Remark:
        heading = self._worded(REPLY_FROM, who=reply.by, question=self._about(reply))
        return Remark(reply.target, paragraphs(heading, quoted(paragraphs(reply.typed, reply.text))))

    def _prompt(self, reply: Proposal) -> Prompt:
        ticket = self._ticket(reply)
        body = [Text("**Asked:** {text}", text=reply.asked)]
        options = [replace(ACCEPT, consequence=Text("The ticket opens again, since it has more to settle.")), LEAVE]
        if reply.assumed:
            body.append(Text("**Assumed meanwhile:** {text}", text=reply.assumed))
            options.append(CONFIRM)
        if reply.typed:
            body.append(Text("**They wrote this, which names an option:** {text}", text=reply.typed))
        if self._settles(ticket):
            options[0] = replace(ACCEPT, consequence=Text("The ticket closes."))
            options.append(OPEN)
        return Prompt(
            Text("Does this reply answer the question?"),
            tuple(options),
            ticket.link,
            (*body, Text("**{who} replied:**", who=reply.by), reply.text),
            confirmation=True,
            editable=reply.text,
        )

    def _settles(self, ticket: Ticket) -> bool:
        begun = was_begun(ticket) or has_begun(self.records.journal(ticket.ref))
        return own_question(ticket) and not begun and not self.tracker.map.open_blockers(ticket)

    async def _take(self, reply: Proposal, lead: str, text: str, whose: Whose = Whose.SAID) -> None:
        ticket = self._ticket(reply)
        if not self._settles(ticket):
            await self._resume(reply, lead, text)
            return
        statement = Statement(_after(f"{self._about(reply)} {lead}", text), whose)
        exchange = Exchange("", reply.asked, reply.text, typed=whose is Whose.SAID)
        answer, gist = written([statement], self.lang), shorten(text, LONGEST_GIST)
        resolution = Resolution(answer, gist, reply.by, "questionnaire", transcript([exchange], self.lang))
        await self.tracker.apply(Resolve(ticket.ref, resolution), *self._withdrawals(ticket))
        self.emit(Notice(Text("Resolved by {who}: {ticket} — {gist}", who=reply.by, ticket=ticket.link, gist=gist)))

    async def _resume(self, reply: Proposal, lead: str, text: str) -> None:
        ticket = self._ticket(reply)
        if ticket.is_interview:
            self._restore_record(ticket)
            keep_supplied(self.records, ticket, _after(lead, text), self.lang)
        fact = one_line(f"{reply.asked} {lead} →") + ("\n\n" if "\n" in text else " ") + text
        remark = Remark(ticket.ref, f"**{label('Supplied by', self.lang)} {reply.by}:** {fact}")
        await self.tracker.apply(remark, Resume(ticket.ref), *self._withdrawals(ticket))
        said = Text(
            "{ticket} is open again, since it has more to settle. {who} answered: {text}",
            ticket=ticket.link,
            who=reply.by,
            text=shorten(text, LONGEST_GIST),
        )
        self.emit(Notice(said))

    def _restore_record(self, ticket: Ticket) -> None:
        """The reply may reach another clone than the one that has the interview's journal."""
        if (statements := recorded_so_far(ticket)) and (unlock := self.records.lock(ticket.ref)):
            try:
                if not has_begun(journal := self.records.journal(ticket.ref)):
                    texts = " ".join(statement.text for statement in statements)
                    exchange = Exchange("restored", label("Recorded so far", self.lang), texts, "accepted")
                    stored = list(map(asdict, statements))
                    journal.append(Supplied(kind="supplied", exchange=asdict(exchange), statements=stored))
            finally:
                unlock()

    def _withdrawals(self, ticket: Ticket) -> list[Change]:
        replies = (proposal for proposal in self.tracker.map.proposals if proposal.kind is ProposalKind.REPLY)
        return [Withdraw(reply) for reply in replies if reply.target == ticket.ref]

    def _about(self, reply: Proposal) -> str:
        """The question in one line, without its options."""
        question = one_line(" ".join(block.text for block in blocks(reply.asked) if block.kind is Kind.PARAGRAPH))
        if 0 < len(question) <= LONGEST_QUESTION:
            return question
        last = next(
            (sentence for sentence in reversed(typed_sentences(question)) if sentence.endswith(("?", "？"))), ""
        )
        return f"{self._ticket(reply).title}: {last}".strip()

    def _lead(self, reply: Proposal) -> str:
        """“About double that” means nothing without the assumption."""
        return self._worded(SHOWN, who=reply.by, assumed=reply.assumed) if reply.assumed else f"{reply.by}:"

    def _ticket(self, reply: Proposal) -> Ticket:
        return self.tracker.map.ticket(reply.target)

    def _worded(self, wordings: tuple[str, str], **values: str) -> str:
        english, chinese = wordings
        return (chinese if base(self.lang) == "zh" else english).format(**values)


def _after(lead: str, text: str) -> str:
    """A table or a list must begin a block of its own."""
    return paragraphs(lead, text) if "\n" in text else f"{lead} {text}"
