"""What an outsider should perhaps not be shown."""

from __future__ import annotations

import re
from collections.abc import Iterable

from orchestrator.domain.handoff import sensitive
from orchestrator.domain.text import fold

MONEY = r"[£$€¥]\s?\d|\d\s?(?:[元万块]|(?:usd|eur|gbp|euros?|dollars?|pounds?)\b)|\b(?:usd|eur|gbp)\b"
TOPICS = (
    r"budget|salar|\bwages?\b|confidential|privat|secret|password|about [\d,.]+ of|预算|经费|工资|保密|私密|密码|上限"
)
PHONE = r"\+?\d(?:[ -]?\d){8,}"


def may_be_private(text: str, flagged: Iterable[str]) -> bool:
    """`flagged` are words or whole requirements that a model pointed at."""
    marked = any(fold(words) in fold(text) for words in flagged if words.strip())
    return marked or bool(sensitive(text) or re.search(f"{MONEY}|{TOPICS}|{PHONE}", fold(text)))
