"""Ticket ids: strings such as 008, G1 and P1b-01, taken from file names."""

from __future__ import annotations

import re
import unicodedata

ID = re.compile(
    r"(?!\d{4}-\d\d-\d\d)(?:\d{1,9}(?:\.\d{1,3})*[a-z]?"
    r"|(?:[A-Z]{1,8}[-_]?|[a-z]{1,2}-?|(?:ticket|issue|task|research|grilling|prototype|decision)-"
    r"|[a-z]{3,12}-(?=0\d|\d\d(?:-|$)))"
    r"\d{1,9}(?:\.\d{1,3})*[a-z]?(?:-\d\d\d?(?![^\W_]))?)(?![A-Za-z0-9])",
)
DIGITS = re.compile(r"([0-9]{1,18})")


def id_in(name: str) -> str:
    """The id that a file name or a phrase begins with, if any."""
    return match[0] if (match := ID.match(name)) else ""


def id_key(id: str) -> str:
    """Equal for 8, 008 and #08, and for T-1 and t01."""
    parts = DIGITS.split(unicodedata.normalize("NFKC", id).casefold().lstrip("#"))
    return "".join(str(int(part)) if n % 2 else part.rstrip("-_") or part for n, part in enumerate(parts))


def split_id(id: str) -> tuple[str, str]:
    """What comes before its last number, and that number."""
    parts = DIGITS.split(id)
    return ("".join(parts[:-2]), parts[-2]) if len(parts) > 1 else (id, "")


def natural(name: str) -> list[tuple[str, int]]:
    """A sort key that puts K2 before K10."""
    parts = [*DIGITS.split(name.casefold()), "-1"]
    return [(parts[at], int(parts[at + 1])) for at in range(0, len(parts), 2)]
