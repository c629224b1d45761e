"""How much of the person's time an effort has taken, against what they meant to give it."""

from __future__ import annotations

from functools import cached_property

from orchestrator.ports import Journal, Records

PROMPTS = "prompts"  # the thread that counts them
OPENED = "opened"  # the thread that records what the model may read beyond the project
DEPTHS = {"quick": 15, "normal": 35, "deep": 70}


class Pace:
    def __init__(self, records: Records) -> None:
        self._records = records

    @cached_property
    def _journal(self) -> Journal:
        return self._records.journal(PROMPTS)

    def count(self, own_words: bool) -> None:
        self._journal.append("prompt", own_words=own_words)

    @property
    def used(self) -> int:
        return len(self._journal.entries)

    @property
    def in_own_words(self) -> int:
        return sum(bool(entry.get("own_words")) for entry in self._journal.entries)

    @property
    def by_numbers(self) -> bool:
        """Whether the person has lately been picking options, so that a card prepared ahead is likely to be used."""
        return not any(entry.get("own_words") for entry in self._journal.entries[-3:])
