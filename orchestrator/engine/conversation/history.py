"""A conversation, read back from its journal.

Four kinds of entry carry it. `open` begins one, with the exact system prompt and tools that it keeps for life;
`user` and `reply` are its messages; `move` says that a call in the last reply passed its checks. A later `open`
starts afresh. Other kinds belong to the thread.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Sequence

from orchestrator.entries import Entry, Failed, Moved, Opened, Replied, Sent, Step
from orchestrator.ports import Json


def calls_in(content: Sequence[Json]) -> list[Json]:
    return [block for block in content if block["type"] == "tool_use"]


def awaits_server(content: Sequence[Json]) -> bool:
    answered = {block.get("tool_use_id") for block in content}
    return any(block["type"] == "server_tool_use" and block["id"] not in answered for block in content)


class History:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries: list[Step] = []
        self.place = 0  # of the last of those, in the journal
        self.failures: list[Failed] = []  # since then
        self._forgotten: set[str] = set()
        start = next((at for at in reversed(range(len(entries))) if entries[at]["kind"] == "open"), len(entries))
        for place, entry in enumerate(entries[start:], start):
            if "content" in entry or entry["kind"] == "move":
                self.entries.append(entry)
                self.place, self.failures = place, []
            elif entry["kind"] == "failed":
                self.failures.append(entry)
            elif entry["kind"] == "forget":
                self._forgotten.update(entry["keys"])

    @property
    def header(self) -> Opened:
        first = self.entries[0]
        assert first["kind"] == "open"
        return first

    @property
    def move(self) -> Moved | None:
        """The move that awaits our reply."""
        return next((last for last in self.entries[-1:] if last["kind"] == "move"), None)

    @property
    def reply(self) -> Replied | None:
        """The finished reply that we have yet to act on."""
        last = self.entries[-1]
        return last if last["kind"] == "reply" and last["stop_reason"] != "pause_turn" else None

    @property
    def messages(self) -> list[Json]:
        return [
            {"role": "assistant" if entry["kind"] == "reply" else "user", "content": entry["content"]}
            for entry in self.entries
            if entry["kind"] != "move" and entry["content"]  # the API may send an empty reply, but refuses it back
        ]

    @property
    def blocks(self) -> Iterator[Json]:
        return (block for entry in self.entries if "content" in entry for block in entry["content"])

    @property
    def seen(self) -> set[str]:
        return {key for entry in self.entries if "seen" in entry for key in entry["seen"]} - self._forgotten

    @property
    def stretch(self) -> list[Step]:
        """What has happened since the person last had a say. Limits apply to this."""
        start = max(number for number, entry in enumerate(self.entries) if number == 0 or entry.get("from_person"))
        return self.entries[start:]

    @property
    def replies(self) -> list[Replied]:
        return [entry for entry in self.stretch if entry["kind"] == "reply"]

    @property
    def _sent(self) -> list[Sent]:
        return [entry for entry in self.stretch if entry["kind"] == "user"]

    @property
    def repairs(self) -> int:
        return sum(entry.get("repair", False) for entry in self._sent)

    @property
    def warned(self) -> bool:
        return any(entry.get("warning") for entry in self._sent)

    @property
    def must_call(self) -> list[str]:
        return next((entry["must_call"] for entry in reversed(self._sent) if entry.get("must_call")), [])

    @property
    def most_repeated(self) -> int:
        calls = (call for reply in self.replies for call in calls_in(reply["content"]))
        return max(Counter(json.dumps([c["name"], c["input"]], sort_keys=True) for c in calls).values(), default=0)
