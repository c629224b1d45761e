"""Knows an export by its content, whatever it is called, and keeps its text from the model."""

from __future__ import annotations

import re

WITHHELD = "[This is an export of a map, and may hold answers since overturned. Use open_ticket to read a decision.]"

# Every pattern of one entry must occur. The first entries are marks; the rest know an export that has lost its mark.
_SIGNS = (
    (r"^[ \t]*<!-- wayfinder (?:export|premises|slice|question)",),
    (r"\A\s*---\n(?:.+\n){0,20}?type: *[\"']?handoff\b",),
    (r'^\s*\{\s*"type": "wayfinder cut"',),
    (r"^[-*+] +\**R\d+\b", r" ← \[[^\n]{1,500}\]\("),
    (r"^[-*+] +\*\*R\d+\*\*", r"^# (?:(?:Partial spec|Spec): |规格说明)"),
    (r"^[-*+] +\*\*R\d+\*\*", r"^[*# ]+(?:Acceptance criteria|Source decisions|验收标准|依据的决定)"),
    (r"^## (?:Where it stands|目前进展)$", r"^(?:# Handoff: |# 交接：|\*\*Decisions so far|## Pitfalls|## 容易踩的坑)"),
    (r"(?i)\A\s*<(?:!doctype html|html)", r'http-equiv="x-dns-prefetch-control"', r'<section class="chart"'),
)
_DIAGRAM = r"^[ \t]*(?:flowchart|graph) \w\w\n(?:(?![ \t]*```).*\n){0,20}?[ \t]*destination>.*(?:\n(?![ \t]*```).*)*"


def without_exports(text: str) -> str:
    """A diagram may be pasted into a README, so only its own lines go, and the others keep their numbers."""
    if any(all(re.search(sign, text, re.MULTILINE) for sign in signs) for signs in _SIGNS):
        return WITHHELD
    if "destination>" in text:
        text = re.sub(_DIAGRAM, lambda found: WITHHELD + "\n" * found[0].count("\n"), text, flags=re.MULTILINE)
    return WITHHELD if re.search(r"\n%% wayfinder export\b.*\s*\Z", text) else text
