"""The files and pages that a conversation was really shown, and whether they bear out its claims.

Code proves that a quotation is real. Whether it supports what is claimed, a fresh call judges.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from orchestrator.domain.decision import paragraphs
from orchestrator.domain.errors import StepFailed
from orchestrator.domain.evidence import EXPERIMENT, SERVER_TOOL, Evidence, Experiment
from orchestrator.domain.pictures import pictures_in
from orchestrator.engine.conversation.briefing import tagged
from orchestrator.engine.conversation.conversation import Conversation
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.history import History
from orchestrator.engine.conversation.memory import MemoryJournal
from orchestrator.engine.conversation.tools import Lookup, Move, Shape
from orchestrator.ports import Journal, Json


def gathered(journal: Journal) -> Evidence:
    history, evidence, paths = History(journal.entries), Evidence(), {}
    asked: dict[str, Json] = {}
    beside_the_move = history.move["results"] if history.move else []
    blind = any(entry.get("blind") for entry in history.entries)
    for block in (*history.blocks, *beside_the_move):
        content = block.get("content")
        if block["type"] == "tool_use" and block["name"] == "read_file":
            paths[block["id"]] = block["input"].get("path")
        elif block["type"] == "tool_result" and block["tool_use_id"] in paths and not block.get("is_error"):
            if pictures_in(content) and not blind:
                evidence.saw_picture(paths[block["tool_use_id"]])
            place = ""
            for above, number, text in re.findall(r"(?m)^(?:\[(.*)\]\n)? *(\d+)\t(.*)$", str(content)):
                place = above or place
                evidence.saw_line(paths[block["tool_use_id"]], int(number), text, place)
        elif block["type"] == "tool_use" and block["name"].startswith((SERVER_TOOL, EXPERIMENT)):
            asked[block["id"]] = block
        elif block["type"] == "tool_result" and block["tool_use_id"] in asked and not block.get("is_error"):
            call = asked[block["tool_use_id"]]
            text = str(content).rpartition("</result>")[0]
            if call["name"] == EXPERIMENT:
                evidence.experiments.append(Experiment(call["input"]["script"], text.partition("\n")[2].strip()))
            else:
                evidence.saw_result(call["name"], call["input"], text)
        elif block["type"] == "web_search_tool_result" and isinstance(content, list):
            for hit in content:
                evidence.saw_page(hit["url"])
        elif block["type"] == "web_fetch_tool_result" and isinstance(content, dict) and "url" in content:
            evidence.saw_page(content["url"], _page_text(content))
    return evidence


def _page_text(fetched: Json) -> str:
    source = fetched.get("content", {}).get("source", {})
    return str(source.get("data", "")) if source.get("type") == "text" else ""  # a PDF arrives as base64


class Support(Shape):
    supported: list[int]


class SupportCheck(Flow):
    step = "support"
    thinking = "high"
    max_turns = 1

    def __init__(self, work: Flow, claims: Sequence[tuple[str, str]]) -> None:
        super().__init__(work.services, work.thread, work.label, MemoryJournal())
        self.model, self.attended, self.claims = work.model, work.attended, claims

    def moves(self) -> Sequence[Move]:
        return [Move("judge_support", Support)]

    def lookups(self) -> Sequence[Lookup]:
        return ()

    async def opening(self) -> str:
        return paragraphs(
            *(
                tagged("claim", f"{tagged('text', text)}\n{tagged('evidence', evidence)}", number=str(number))
                for number, (text, evidence) in enumerate(self.claims, 1)
            )
        )


async def supported(work: Flow, claims: dict[str, str]) -> list[str]:
    """Given each claim's evidence, the claims that it bears out. With no verdict, none."""
    if not (asked := [(text, evidence) for text, evidence in claims.items() if evidence]):
        return []
    try:
        verdict: Support = await Conversation(SupportCheck(work, asked)).conclude()
    except StepFailed:
        return []
    return [text for number, (text, _) in enumerate(asked, 1) if number in verdict.supported]
