"""A task ticket: the agent does the legwork that it may, and hands the rest over as a checklist."""

from __future__ import annotations

import asyncio
import shlex
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import ConfigDict, Field

from orchestrator.assets import phrase
from orchestrator.domain import decision
from orchestrator.domain.changes import Remark, Resolution, Resolve, Wait
from orchestrator.domain.commands import allowed_prefix
from orchestrator.domain.decision import Exchange, label, paragraphs, section
from orchestrator.domain.errors import GitFailed, NeedsApproval, StepFailed
from orchestrator.domain.execution import notes_permit_execution
from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.quotations import is_quoted, too_short, typed_sentences
from orchestrator.domain.redaction import MARKER
from orchestrator.domain.statements import Statement, Whose, gist_of_answer, without_ids, written
from orchestrator.domain.text import Text, without_controls
from orchestrator.domain.ticket import Mode, Ticket, Waiting
from orchestrator.engine.conversation import briefing
from orchestrator.engine.conversation.briefing import bullets, numbered, tagged
from orchestrator.engine.conversation.evidence import supported
from orchestrator.engine.conversation.flow import TicketFlow
from orchestrator.engine.conversation.history import History
from orchestrator.engine.conversation.lookups import project_lookups, ticket_lookup
from orchestrator.engine.conversation.memory import TicketMemory
from orchestrator.engine.conversation.tools import Gist, Line, Lookup, Markdown, MaybeLine, Move, Prose, Shape, few
from orchestrator.engine.conversation.turn import Finish, Tell, Turn
from orchestrator.engine.flows.publishing import branch_line
from orchestrator.engine.interview.listening import record_heard, record_of
from orchestrator.engine.interview.previews import next_card
from orchestrator.engine.interview.record import DEALT_WITH
from orchestrator.engine.interview.reply import Quotation, Respond, Short
from orchestrator.engine.interview.responding import change_the_map, reply_faults
from orchestrator.engine.interview.rounds import CHANGE, Round, cards_for, confirm, confirmation
from orchestrator.engine.interview.saved_answers import answers_kept
from orchestrator.engine.interview.skipped import offer_skipped
from orchestrator.engine.services import Services
from orchestrator.ports import Json


class RunCommand(Shape):
    model_config = ConfigDict(str_strip_whitespace=False)
    command: list[Annotated[str, Field(max_length=2000)]] = Field(min_length=1, max_length=40)
    purpose: Short


class WriteFile(Shape):
    model_config = ConfigDict(str_strip_whitespace=False)
    path: str
    content: Annotated[str, Field(max_length=200_000)]


class Fact(Shape):
    text: Markdown
    quote: Quotation = ""


class RecordFacts(Shape):
    summary: Prose
    gist: Gist
    facts: Annotated[list[Fact], few(20), Field(min_length=1)]


class HandOver(Shape):
    tried: Prose
    obstacle: Line
    checklist: Annotated[list[Line], few(10), Field(min_length=1)]
    resume_when: Line
    facts: list[Fact] = []
    who: MaybeLine = ""
    assume: MaybeLine = ""


@dataclass(frozen=True)
class TaskMemory(TicketMemory):
    commands: Sequence[str] = ()  # each with how it ended


def _command_faults(call: RunCommand) -> list[str]:
    return [phrase("redacted_in_command")] if any(MARKER in argument for argument in call.command) else []


class Task(TicketFlow):
    step = "task"
    interviews = True
    max_turns = 25

    def __init__(self, services: Services, ticket: Ticket) -> None:
        super().__init__(services, ticket)
        permitted = services.options.allow_execution and notes_permit_execution(services.tracker.map.notes)
        self._copy = services.task_checkout(ticket.stem)  # an earlier run may have left changes in it
        self.task_checkout = self._copy if permitted else None
        self._attempt = uuid.uuid4().hex

    @property
    def memory(self) -> TaskMemory:
        return TaskMemory.of(self.journal)

    def moves(self) -> Sequence[Move]:
        respond = Move("respond", Respond, self._respond, self._faults, preview=next_card)
        return [
            *([respond] if self.ticket.mode is Mode.HITL else []),
            Move("run_command", RunCommand, self._run_command, _command_faults, legwork=True),
            Move("record_facts", RecordFacts, self._record_facts),
            Move("hand_over", HandOver, self._hand_over),
        ]

    def lookups(self) -> Sequence[Lookup]:
        if not (task_checkout := self.task_checkout):
            return super().lookups()

        async def write_file(call: WriteFile) -> str:
            await asyncio.to_thread(task_checkout.write, call.path, call.content)
            return phrase("written")

        reading = project_lookups(self.services, task_checkout.files)
        return [*reading, ticket_lookup(self.services), Lookup("write_file", WriteFile, write_file)]

    def circumstances(self) -> str:
        """A command meant for the working copy must never be run in the person's own."""
        private = record_of(self).private  # it goes on without having heard them, since its commands have the network
        return f"{super().circumstances()} {bool(self.task_checkout)}" + (f" {len(private)}" if private else "")

    async def set_up(self) -> None:
        await super().set_up()
        try:
            if self.task_checkout:
                await asyncio.to_thread(self.task_checkout.open)
        except GitFailed as error:
            raise StepFailed(error.message) from error

    async def opening(self) -> str:
        record = record_of(self)
        answers = [replace(given, answer=record.without_private(given.answer)) for given in record.exchanges]
        allowed = bullets(shlex.join(prefix) for prefix in self.services.options.allowed_commands)
        return paragraphs(
            tagged("allowed_commands", allowed),
            phrase("person_approves" if self.attended else "nobody_approves"),
            phrase("may_change_files" if self.task_checkout else "may_not_change_files"),
            await briefing.for_ticket(self.services, self.ticket.ref, answers, self.web),
        )

    def premature(self) -> dict[str, str]:
        return {"respond": phrase("no_more_questions")} if self.memory.wrapped else {}

    def _faults(self, reply: Respond) -> list[str]:
        return reply_faults(self, reply) if reply.cards or reply.amend or reply.tickets else ["It needs a card."]

    async def _respond(self, reply: Respond, turn: Turn) -> Tell:
        new = record_heard(self, turn, reply)
        if isinstance(told := await change_the_map(self, turn, reply), Tell):
            return told
        round = Round(self, turn, cards_for(self, reply, new), turn.say_once(reply.say)).run()
        return round.tell(*told, phrase("no_more_questions") if round.wrapped else "")

    async def _marked(self, facts: list[Fact], turn: Turn, shown: bool) -> list[Statement]:
        """A fact is `said` if it quotes the person and is shown to them, and `found` if its quotation bears it out."""
        results = [str(block["content"]) for block in History(self.journal.entries).blocks if "content" in block]
        typed = "\n".join([*decision.supplied(self.ticket.remarks), *(e.answer for e in self.exchanges if e.typed)])
        said = {f.text for f in facts if is_quoted(f.quote, typed) and (shown or f.text in typed_sentences(typed))}
        evidence = {
            fact.text: fact.quote
            for fact in facts
            if fact.text not in said
            and not too_short(fact.quote)
            and any(is_quoted(fact.quote, text) for text in (*results, typed))
        }
        found = await turn.once("supported", lambda: supported(self, evidence))
        turn.fixed(DEALT_WITH, [fact.quote for fact in facts])
        statements = {statement.text: statement for statement in record_of(self).decided}
        for fact in facts:
            whose = Whose.SAID if fact.text in said else Whose.FOUND if fact.text in found else Whose.ASSUMED
            statements.setdefault(fact.text, Statement(fact.text, whose))
        return list(statements.values())

    async def _run_command(self, call: RunCommand, turn: Turn) -> Tell:
        line, sandbox, why = shlex.join(call.command), list[str](), ""
        prefix = allowed_prefix(call.command, self.services.options.allowed_commands)
        asked = turn.was_answered("approve")
        if prefix and not (asked or self.task_checkout or turn.done("ran")):
            try:
                with self.busy():
                    sandbox = await asyncio.to_thread(self.services.guard.confine, call.command, prefix)
            except NeedsApproval as doubt:
                why = doubt.message
        if (asked or why or not prefix) and (refusal := self._seek_approval(call, turn, why)):
            return refusal
        ran = await turn.once("ran", lambda: self._execute([*sandbox, *call.command], turn))
        report = paragraphs(ran["ending"], tagged("output", ran["output"]), phrase("sandboxed") if sandbox else "")
        return Tell(report, replace(self.memory, commands=[*self.memory.commands, f"`{line}`: {ran['ending']}"]))

    def _seek_approval(self, call: RunCommand, turn: Turn, why: str) -> Tell | None:
        """What to tell the model, unless the person approves."""
        if not self.attended and not turn.was_answered("approve"):
            return Tell(phrase("command_needs_approval", why=why) if why else phrase("command_not_allowed"))
        line = shlex.join(call.command)
        prompt = Prompt(
            Text("Run this command?"),
            (Option(Text("Run it")), Option(Text("Do not run it"))),
            self.label,
            (Text("In a separate working copy:") if self.task_checkout else Text("In your project's folder:"),),
            line,
            call.purpose,
            free_text=Text("or type what to do instead"),
            confirmation=True,
            footer=(why,) if why else (),
        )
        if (answer := turn.ask("approve", prompt)).option == 1:
            return None
        if answer.text:
            turn.record(Exchange(f"{turn.start}:command", f"{prompt.question} {line}", answer.text, typed=True))
        return Tell(paragraphs(phrase("command_declined"), tagged("request", answer.text)))

    async def _execute(self, command: list[str], turn: Turn) -> Json:
        if turn.fixed("started by", self._attempt) != self._attempt:  # one approval is for one run of it
            return {"ending": phrase("command_interrupted"), "output": ""}
        folder = self.task_checkout.folder if self.task_checkout else self.services.root
        with self.busy():
            ran = await self.services.shell.run(command, folder)
        return {"ending": ran.ending, "output": ran.output}

    def _commands(self) -> str:
        return section("Commands run", self.memory.commands, self.lang)

    async def _branch(self) -> str:
        """Commits what the task changed, and names the branch."""
        try:
            branch = await asyncio.to_thread(self._copy.close, without_controls(self.ticket.title))
        except GitFailed as error:
            raise StepFailed(error.message) from error
        return branch_line(branch, self.lang)

    async def _record_facts(self, record: RecordFacts, turn: Turn) -> Tell | Finish:
        waiters = (t.title for t in self.services.tracker.map.tickets if self.ticket.ref in t.blocked_by)
        facts = await self._marked(record.facts, turn, shown=self.ticket.mode is Mode.HITL)
        if isinstance(skipped := offer_skipped(self, turn), Tell):
            return skipped
        facts += [statement for statement in skipped if statement not in facts]
        found = paragraphs(record.summary, written(facts, self.lang))
        by, how, gist = self.model, "done alone", record.gist
        if self.ticket.mode is Mode.HITL:
            prompt = confirmation(self, Text("Record these facts?"), (without_ids(found),), Text("Record it"), CHANGE)
            if isinstance(reply := confirm(self, turn, replace(prompt, editable=found)), Tell):
                return reply
            by, how = self.services.options.user, "confirmed"
            if reply.command:
                found, gist = reply.text, gist_of_answer(reply.text)
        known = {gist: bullets(fact.text for fact in facts if fact.whose is not Whose.ASSUMED)}
        unsure = how != "confirmed" and not await turn.once("gist supported", lambda: supported(self, known))
        gist = f"[{label(Whose.ASSUMED if unsure else Whose.FOUND, self.lang)}] {gist}"
        unblocks = section("Unblocks", waiters, self.lang)
        answer = paragraphs(found, self._commands(), unblocks)
        answer = paragraphs(answer, await turn.once("branch", self._branch))
        resolution = Resolution(answer, gist, by, how)
        return Finish((Resolve(self.ticket.ref, resolution),))

    async def _hand_over(self, handover: HandOver, turn: Turn) -> Finish:
        steps = numbered(handover.checklist)
        waiting = Waiting(
            handover.obstacle,
            paragraphs(handover.tried, self._commands(), await turn.once("branch", self._branch)),
            paragraphs(handover.resume_when, f"**{label('Checklist', self.lang)}**", steps),
            handover.who,
            handover.assume,
        )
        facts = written(await self._marked(handover.facts, turn, shown=False), self.lang) if handover.facts else ""
        known = [Remark(self.thread, paragraphs(f"**{label('Facts', self.lang)}**", facts))] if facts else []
        return Finish((*known, *answers_kept(self.ticket.ref, self.journal, self.lang), Wait(self.ticket.ref, waiting)))
