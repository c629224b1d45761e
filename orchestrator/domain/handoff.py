"""The parts of a handoff that a model writes, and what in one should not travel unnoticed."""

from __future__ import annotations

import re
from dataclasses import dataclass

from orchestrator.domain.text import Text

SECRET = re.compile(
    r"""(?ixa) \[redacted\] | ://[^/\s:@]+:[^/\s@]+@ | \bbearer\ [\w.~+/-]{16,}
    | (?:password|passwd|secret|token|api[\ _-]?key|密码|密钥)\w*["']?\s*
      (?: [:=：]\s*\S{6,} | (?:is|是|为)\s*(?=[!-~]*\d)[!-~]{6,} )
    | \b(?:sk|pk|rk|xox[a-z])[-_][\w-]{16,} | \beyJ[\w-]{10,}\.[\w-]{10,}"""
)
ADDRESS = r"(?a)(?<![\w.+-])[\w.+-]+@(?:[\w-]+\.)+[A-Za-z]{2,}"
HOME = r"(?<![A-Za-z0-9.])(?:/(?:home|Users)/[\w.-]+|/root/|[A-Za-z]:\\Users\\[^\\\s]+|~/[\w.-]+)"


@dataclass(frozen=True)
class Handoff:
    project: str
    next_steps: tuple[str, ...]
    pitfalls: tuple[tuple[str, str], ...]  # a change, and its consequence
    reasons: tuple[tuple[str, str], ...]  # a ticket's ref, and why it went as it did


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
