"""A conversation, read back from its journal.

Four kinds of entry carry it. `open` begins one, with the exact system prompt and tools that it keeps for life;
`user` and `reply` are its messages; `move` says that a call in the last reply passed its checks. A later `open`
starts afresh. Other kinds belong to the thread.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Sequence

from orchestrator.ports import Json

SPINE = ("open", "user", "reply", "move")


def calls_in(content: Sequence[Json]) -> list[Json]:
    return [block for block in content if block["type"] == "tool_use"]


def awaits_server(content: Sequence[Json]) -> bool:
    answered = {block.get("tool_use_id") for block in content}
    return any(block["type"] == "server_tool_use" and block["id"] not in answered for block in content)


class History:
    def __init__(self, entries: Sequence[Json]) -> None:
        spine = [(place, entry) for place, entry in enumerate(entries) if entry["kind"] in SPINE]
        opens = [number for number, (_, entry) in enumerate(spine) if entry["kind"] == "open"]
        self.entries = [entry for _, entry in spine[opens[-1] :]] if opens else []
        self.place = spine[-1][0] if opens else 0  # of the last entry, in the journal
        since_open = entries[spine[opens[-1]][0] :] if opens else ()
        self._forgotten = {key for entry in since_open if entry["kind"] == "forget" for key in entry["keys"]}
        self.failures = [entry for entry in entries[self.place :] if entry["kind"] == "failed"]

    @property
    def header(self) -> Json:
        return self.entries[0]

    @property
    def last(self) -> Json:
        return self.entries[-1]

    @property
    def move(self) -> Json | None:
        """The move that awaits our reply."""
        return self.last if self.entries and self.last["kind"] == "move" else None

    @property
    def messages(self) -> list[Json]:
        return [
            {"role": "assistant" if entry["kind"] == "reply" else "user", "content": entry["content"]}
            for entry in self.entries
            if entry.get("content")  # the API sometimes sends an empty reply, but refuses one sent back
        ]

    @property
    def blocks(self) -> Iterator[Json]:
        return (block for entry in self.entries for block in entry.get("content", ()))

    @property
    def seen(self) -> set[str]:
        return {key for entry in self.entries for key in entry.get("seen", ())} - self._forgotten

    @property
    def stretch(self) -> list[Json]:
        """What has happened since the person last had a say. Limits apply to this."""
        start = max(number for number, entry in enumerate(self.entries) if number == 0 or entry.get("from_person"))
        return self.entries[start:]

    @property
    def replies(self) -> list[Json]:
        return [entry for entry in self.stretch if entry["kind"] == "reply"]

    @property
    def repairs(self) -> int:
        return sum(bool(entry.get("repair")) for entry in self.stretch)

    @property
    def warned(self) -> bool:
        return any(entry.get("warning") for entry in self.stretch)

    @property
    def must_call(self) -> list[str]:
        return next((entry["must_call"] for entry in reversed(self.stretch) if entry.get("must_call")), [])

    @property
    def most_repeated(self) -> int:
        calls = (call for reply in self.replies for call in calls_in(reply["content"]))
        return max(Counter(json.dumps([c["name"], c["input"]], sort_keys=True) for c in calls).values(), default=0)
