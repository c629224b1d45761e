"""What an outsider should perhaps not be shown."""

from __future__ import annotations

import re
from collections.abc import Iterable

from orchestrator.domain.handoff import sensitive
from orchestrator.domain.text import fold

MONEY = r"[£$€¥]\s?\d|\d\s?(?:[元万块]|(?:k|grand|quid|usd|eur|gbp|euros?|dollars?|pounds?)\b)|\b(?:usd|eur|gbp)\b"
TOPICS = (
    r"budget|salar|\bwages?\b|confidential|privat|secret|password|about [\d,.]+ of|预算|经费|工资|保密|私密|密码|上限"
)
HUSHED = (
    r"(?:\bnot|n['’]t|\bnever|\bno one|\bnobody) (?:\w+ ){0,2}(?:tell|told|mention|reveal|disclos|shar(?:e|ing)|know\b)"
    r"|\bkeep (?:\w+ ){1,3}(?:quiet|to ourselves|from the)|between (?:us|ourselves)|off the record|internal(?:ly)? only"
    r"|if pushed|negotiat|walk[- ]away|(?:[不别勿]|不[要能得可])(?:告诉|透露|外传|公开|让.{1,6}知道)|底价|底线|仅限内部"
)
PHONE = r"\+?\d(?:[ -]?\d){8,}"


def may_be_private(text: str, flagged: Iterable[str]) -> bool:
    """`flagged` are words or whole requirements that a model pointed at."""
    marked = any(fold(words) in fold(text) for words in flagged if words.strip())
    return marked or bool(sensitive(text) or re.search(f"{MONEY}|{TOPICS}|{HUSHED}|{PHONE}", fold(text)))
