"""The one loop that serves every step: call the model, run its lookups, check its move."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Unpack

from pydantic import ValidationError

from orchestrator.assets import phrase
from orchestrator.domain.decision import paragraphs
from orchestrator.domain.errors import (
    ContextFull,
    HistoryRejected,
    ModelRefused,
    StepFailed,
    ToolRefused,
    ToolsOutdated,
)
from orchestrator.domain.statements import unmarked
from orchestrator.domain.text import Text, digest, shorten
from orchestrator.engine.conversation.briefing import DECISION, QUESTION, bullets, tagged
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.history import History, awaits_server, calls_in
from orchestrator.engine.conversation.paths import places, pointed_at, report_refusal
from orchestrator.engine.conversation.previewer import Previewer
from orchestrator.engine.conversation.tools import Move, explain, schema_of, spec, style_warnings
from orchestrator.engine.conversation.turn import Tell, keep_stray_answers
from orchestrator.entries import Failed, Moved, Opened, Replied, Sent, Steering
from orchestrator.ports import Json, Request

REPAIRS = 2
REPEATS = 3
VERSION = 3  # of the interviews' prompts and tools
GRACE = REPAIRS + 1  # calls left for finishing, once a limit is reached


def result(call: Json | Moved, text: str | list[Json], error: bool = False) -> Json:
    block = {"type": "tool_result", "tool_use_id": call["id"], "content": text or phrase("nothing")}
    return {**block, "is_error": True} if error else block


@dataclass
class Conversation:
    """It holds no state of its own. Every step is in the journal before the next begins."""

    flow: Flow

    def __post_init__(self) -> None:
        flow = self.flow
        self.journal = flow.journal
        self.moves = {move.name: move for move in flow.moves()}
        self.lookups = {lookup.name: lookup for lookup in flow.lookups()}
        self.previewer = Previewer(flow, self.moves)
        self._restarted = False

    @property
    def history(self) -> History:
        return History(self.journal.entries)

    async def begin(self) -> None:
        """Opens the conversation, or a fresh one if the stored one no longer fits the map."""
        await self.flow.set_up()
        history = self.history
        other_flow = not history.entries or history.header["step"] != self.flow.step
        gave_up = len(history.failures) > 1 or any(failure["final"] for failure in history.failures)
        if other_flow or gave_up or self._outdated(history) or (history.move and not self._is_valid(history.move)):
            await self.open()

    def _is_valid(self, call: Moved) -> bool:
        """A move that is pending may have been made under an earlier release's tools, or before a change of mode."""
        with suppress(KeyError, ValidationError):
            return bool(self.moves[call["name"]].shape.model_validate(call["input"]))
        return False

    def _outdated(self, history: History) -> bool:
        return any(key.startswith((DECISION, QUESTION)) for key in history.seen - self.flow.news().keys())

    def _news(self) -> dict[str, str]:
        return self.flow.news() | places(self.flow.services) | pointed_at(self.journal) | self._private()

    def _private(self) -> dict[str, str]:
        notes = unmarked(self.flow.services.private.notes()) if self.flow.knows_private else ""
        return {digest(notes): paragraphs(tagged("private", notes), phrase("about_private"))} if notes.strip() else {}

    async def open(self) -> None:
        flow = self.flow
        keep_stray_answers(self.journal, flow.lang)
        specs = [*map(spec, self.lookups.values()), *map(spec, self.moves.values())]
        seen = list(self._news())
        opening = paragraphs(await flow.opening(), *pointed_at(self.journal).values(), *self._private().values())
        opened = Opened(
            kind="open",
            step=flow.step,
            version=VERSION,
            model=flow.model,
            dialect=flow.services.model.dialect(flow.model),
            web=flow.web,
            system=flow.system(),
            tools=flow.services.model.tools(flow.model, specs, flow.web),
            content=[{"type": "text", "text": opening}, *flow.pictures()],
            seen=seen,
            notes=replace(flow.memory, wrapped=False).unsaved(self.journal),  # what was left open may now need asking
        )
        self.journal.append(opened)

    async def advance(self) -> tuple[Move, Any]:
        """Runs until the model has made a valid move, and returns it with its input."""
        if (move := self.history.move) is None:
            with self.flow.busy():
                while (move := (history := self.history).move) is None:
                    await (self._react(history, history.reply) if history.reply else self._call(history))
        return self.moves[move["name"]], self._proposed(move)

    def _proposed(self, call: Json | Moved) -> Any:
        return self.moves[call["name"]].shape.model_validate(call["input"]).in_full(self.flow.memory)

    async def conclude(self) -> Any:
        """For a step with no person in it: the input of its one move."""
        await self.begin()
        with self.previewer:
            return (await self.advance())[1]

    def tell(self, tell: Tell, from_person: bool) -> None:
        """Answers the pending move, and passes on what has changed on the map meanwhile."""
        history = self.history
        move, known = history.move, history.seen
        assert move
        unseen = {key: text for key, text in self._news().items() if key not in known}
        must_call, nudge = ([], "") if from_person else self._at_a_limit(history)
        self._say(
            [*move["results"], result(move, tell.text)],
            paragraphs(tagged("news", "\n".join(filter(None, unseen.values()))), nudge),
            seen=list(unseen),
            notes=tell.memory.unsaved(self.journal) if tell.memory else {},
            must_call=must_call,
            from_person=from_person,
        )

    async def _call(self, history: History) -> None:
        flow, header = self.flow, history.header
        flow.require_unchanged()
        older = flow.interviews and header.get("version") != VERSION
        dialect = flow.services.model.dialect(flow.model)
        other_model = (header["model"], header.get("dialect", "anthropic")) != (flow.model, dialect)
        offered = {tool["name"] for tool in header["tools"]}  # a call to one that has since gone is merely refused
        more_tools = any(lookup.spec and name not in offered for name, lookup in self.lookups.items())
        if older or other_model or more_tools or (header["web"] and not flow.web) or self._outdated(history):
            return await self.open()
        if len(history.replies) >= flow.max_turns + GRACE or self._tokens(history) > flow.max_tokens * 1.5:
            raise self._give_up(Text("The model did not finish within its limit of turns and tokens."))
        request = Request(
            flow.model, header["system"], header["tools"], history.messages,
            flow.ticket.ref if flow.ticket else flow.thread, flow.label, history.must_call, flow.attended,
            flow.services.options.thinking or flow.thinking, self.previewer.writing,
        )  # fmt: skip
        try:
            reply = await flow.services.model.send(request)
        except ToolsOutdated:
            return await self.open()
        except StepFailed as error:
            outgrown = isinstance(error, ContextFull | HistoryRejected)
            if outgrown and not self._restarted and len(history.entries) > 1:
                self._restarted = True
                return await self.open()
            final = outgrown or isinstance(error, ModelRefused)
            self.journal.append(Failed(kind="failed", final=final, message=error.message))
            raise
        replied = Replied(kind="reply", content=reply.content, stop_reason=reply.stop_reason, tokens=reply.tokens)
        if reply.blind:
            replied["blind"] = True
        self.journal.append(replied)

    async def _react(self, history: History, reply: Replied) -> None:
        calls = calls_in(reply["content"])
        if not calls or reply["stop_reason"] != "tool_use":
            unrun = [result(call, phrase("not_run"), error=True) for call in calls]
            names = self._ways_on(history)
            why = Text("it ended without calling a tool")
            return self._repair(history, unrun, why, phrase("finish_with", tools=", ".join(names)), names)
        if history.most_repeated >= REPEATS + 2:
            raise self._give_up(Text("The model kept repeating itself, and was stopped."))
        move = next((call for call in calls if call["name"] in self.moves), None)
        results = list(await asyncio.gather(*(self._look_up(call) for call in calls if call is not move)))
        if move is None:
            must_call, nudge = self._at_a_limit(history)
            return self._say(results, nudge, must_call=must_call)
        if faults := self._faults(move):
            instead = self._ways_on(history) if move["name"] in self.flow.premature() else []
            refusal = result(move, phrase("repair", faults=bullets(faults)), error=True)
            return self._repair(history, [*results, refusal], shorten(" ".join(faults), 400), "", instead)
        if not history.warned and len(history.replies) < self.flow.max_turns and (warnings := self._warnings(move)):
            advice = result(move, phrase("warning", faults=bullets(warnings)), error=True)
            return self._say([*results, advice], warning=True)
        self.journal.append(Moved(kind="move", id=move["id"], name=move["name"], input=move["input"], results=results))

    def _at_a_limit(self, history: History) -> tuple[list[str], str]:
        """The moves to finish with and the message that says so, or nothing while there is room to go on."""
        spent = len(history.replies) >= self.flow.max_turns or self._tokens(history) > self.flow.max_tokens
        if not spent and history.most_repeated < REPEATS:
            return [], ""
        names = self._ways_on(history)
        return names, phrase("time_to_finish", tools=", ".join(names))

    def _ways_on(self, history: History) -> list[str]:
        names = [name for name, move in self.moves.items() if not move.legwork and name not in self.flow.premature()]
        return [name for name in names if name in history.must_call] or names

    async def _look_up(self, call: Json) -> Json:
        if call["name"] in self.moves:
            return result(call, phrase("one_move"), error=True)
        if (lookup := self.lookups.get(call["name"])) is None:
            return result(call, phrase("no_such_tool", tools=", ".join([*self.lookups, *self.moves])), error=True)
        try:
            return result(call, await lookup.run(lookup.shape.model_validate(call["input"])))
        except ValidationError as error:
            return result(call, bullets(explain(error)), error=True)
        except ToolRefused as error:
            await report_refusal(self.flow, call["input"].get("path"))
            return result(call, error.message, error=True)

    def _faults(self, call: Json) -> list[str]:
        move = self.moves[call["name"]]
        if reason := self.flow.premature().get(move.name):
            return [reason]
        try:
            proposed = self._proposed(call)
        except ValidationError as error:
            return explain(error)
        return move.faults(proposed)

    def _warnings(self, call: Json) -> list[str]:
        move = self.moves[call["name"]]
        style = style_warnings(call["input"], schema_of(move.shape), self.flow.lang)
        return move.warnings(self._proposed(call)) + style

    def _repair(
        self, history: History, results: list[Json], why: str, text: str = "", must_call: Sequence[str] = ()
    ) -> None:
        if history.repairs >= REPAIRS:
            raise self._give_up(Text("The model's reply was still unusable after two repairs: {why}", why=why))
        self._say(results, text, repair=True, must_call=list(must_call))

    def _say(self, results: list[Json], text: str = "", **steering: Unpack[Steering]) -> None:
        reply = next(entry for entry in reversed(self.history.entries) if entry["kind"] == "reply")
        if text and results and awaits_server(reply["content"]):
            # Anything but results would end the turn in which the server still has to answer its own call.
            last = results[-1]["content"]
            longer = f"{last}\n\n{text}" if isinstance(last, str) else [*last, {"type": "text", "text": text}]
            results, text = [*results[:-1], {**results[-1], "content": longer}], ""
        content = [*results, {"type": "text", "text": text}] if text else results
        self.journal.append(Sent(kind="user", content=content, **steering))

    def _give_up(self, why: str) -> StepFailed:
        self.journal.append(Failed(kind="failed", final=True, message=why))
        return StepFailed(why)

    @staticmethod
    def _tokens(history: History) -> int:
        return sum(reply["tokens"] for reply in history.replies)
