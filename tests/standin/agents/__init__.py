"""Serves Claude Code and Codex. Each request is unwrapped into the Messages form, so scenarios work unchanged.

A log entry's `body` is that form, and its `raw` is what the program sent.
"""

from tests.standin import prompt, wire
from tests.standin.agents.claude_code import ClaudeCode
from tests.standin.agents.codex import Codex
from tests.standin.agents.envelope import unwrapped
from tests.standin.replies import HTTP_FAULTS, Fault, Rejected, Reply

PLAN_LIMIT = Fault("rate_limit", message="The plan's limit is reached.")
RESETS = 1_900_000_000  # 17 March 2030


def serve(handler, route, raw):
    """Whether the request came from one of the programs, and has been answered."""
    if route == "GET /v1/responses":
        raise Rejected("There is no WebSocket here.", 426)
    kind = next((kind for kind in (ClaudeCode, Codex) if isinstance(raw, dict) and kind.sent(route, raw)), None)
    if kind is None:
        return False
    if not (handler.headers.get("x-api-key") or handler.headers.get("authorization")):
        raise Rejected("An API key is required.", 401, "authentication_error")
    program, searches = kind(handler, raw), handler.standin.searches
    if (query := program.query()) is not None:
        program.send_hits(searches[query][0])
    elif (query := program.searched()) is not None:
        _send(program, Reply(searches[query][1]))
    else:
        _answer(program, handler, handler.standin)
    return True


def _answer(program, handler, standin):
    request = unwrapped(program.raw["model"], *program.parts())
    handler.exchange = standin.open(request, handler.headers)
    handler.exchange.raw = program.raw
    if problem := program.problem():
        standin.rejections.append(problem)
        raise Rejected(problem)
    standin.check(request | {"model": prompt.HOSTED[0]}, "")
    answer = standin.answer(request)
    if not isinstance(answer, Fault):
        return _send(program, answer)
    handler.exchange.fault = answer.kind
    if answer == PLAN_LIMIT:
        return program.send_limit(RESETS)
    if answer.kind in HTTP_FAULTS and answer.kind not in program.streamed_faults:
        status, kind, message, code = HTTP_FAULTS[answer.kind]
        raise Rejected(answer.message or message, status, kind, code, answer.retry_after)
    _send(program, wire.spoiled(request, answer.kind), answer)


def _send(program, answer, fault=None):
    handler = program.handler
    program.begin()
    reply = handler._when_ready(answer)
    if handler.exchange and not fault:
        handler.exchange.reply = reply.blocks
    kinds = [block["type"] for block in reply.blocks]
    if "web_search_tool_result" in kinds and program.can_search():
        # The program runs the search by a request of its own, and then comes back for the rest of the reply.
        at = kinds.index("web_search_tool_result")
        query, hits = reply.blocks[at - 1]["input"]["query"], reply.blocks[at]["content"]
        handler.standin.searches[query] = (hits, reply.blocks[at + 1 :])
        return program.send_search(query)
    program.send(reply, fault)
