"""What an outsider should perhaps not be shown."""

from __future__ import annotations

import re
from collections.abc import Iterable

from orchestrator.domain.text import Text, fold

SECRET = re.compile(
    r"""(?ixa) \[redacted\] | ://[^/\s:@]+:[^/\s@]+@ | \bbearer\ [\w.~+/-]{16,}
    | (?:password|passwd|secret|token|api[\ _-]?key|密码|密钥)\w*["']?\s*
      (?: [:=：]\s*\S{6,} | (?:is|是|为)\s*(?=[!-~]*\d)[!-~]{6,} )
    | \b(?:sk|pk|rk|xox[a-z])[-_][\w-]{16,} | \beyJ[\w-]{10,}\.[\w-]{10,}"""
)
ADDRESS = r"(?a)(?<![\w.+-])[\w.+-]+@(?:[\w-]+\.)+[A-Za-z]{2,}"
HOME = r"(?<![A-Za-z0-9.])(?:/(?:home|Users)/[\w.-]+|/root/|[A-Za-z]:\\Users\\[^\\\s]+|~/[\w.-]+)"


def sensitive(text: str) -> list[Text]:
    """A secret is pointed at but not repeated."""
    found = []
    for number, line in enumerate(text.splitlines(), 1):
        if re.search(SECRET, line):
            found.append(Text("Line {number} seems to hold a secret.", number=number))
        found += [
            Text("Line {number} has an e-mail address: {what}", number=number, what=what)
            for what in re.findall(ADDRESS, line)
        ]
        found += [
            Text("Line {number} has a home path: {what}", number=number, what=what) for what in re.findall(HOME, line)
        ]
    return found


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


def holds_any(text: str, phrases: Iterable[str]) -> bool:
    return any(fold(words) in fold(text) for words in phrases if words.strip())


def figures(text: str) -> set[str]:
    """Numbers long enough to be recognised elsewhere, without their separators."""
    found = (number.replace(",", "") for number in re.findall(r"(?<![R\d])\d+(?:,\d{3})*(?:\.\d+)?", text))
    return {number for number in found if len(number) > 2}


def may_be_private(text: str, flagged: Iterable[str]) -> bool:
    """`flagged` are words or whole requirements that a model pointed at."""
    return holds_any(text, flagged) or bool(
        sensitive(text) or re.search(f"{MONEY}|{TOPICS}|{HUSHED}|{PHONE}", fold(text))
    )


def is_hushed(text: str) -> bool:
    """Whether it says of itself that it is not for everybody."""
    return bool(re.search(HUSHED, fold(text).replace("know", "")))  # what nobody knows is the usual question
