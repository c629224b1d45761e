"""The files and pages that a conversation was really shown."""

from __future__ import annotations

import re

from orchestrator.domain.evidence import SERVER_TOOL, Evidence
from orchestrator.domain.pictures import pictures_in
from orchestrator.engine.conversation.history import History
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
        elif block["type"] == "tool_use" and block["name"].startswith(SERVER_TOOL):
            asked[block["id"]] = block
        elif block["type"] == "tool_result" and block["tool_use_id"] in asked and not block.get("is_error"):
            call = asked[block["tool_use_id"]]
            evidence.saw_result(call["name"], call["input"], str(content).rpartition("</result>")[0])
        elif block["type"] == "web_search_tool_result" and isinstance(content, list):
            for hit in content:
                evidence.saw_page(hit["url"])
        elif block["type"] == "web_fetch_tool_result" and isinstance(content, dict) and "url" in content:
            evidence.saw_page(content["url"], _page_text(content))
    return evidence


def _page_text(fetched: Json) -> str:
    source = fetched.get("content", {}).get("source", {})
    return str(source.get("data", "")) if source.get("type") == "text" else ""  # a PDF arrives as base64
