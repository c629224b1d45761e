"""A statement's tally, such as `budget GBP +~300`, put into words for a reader."""

from __future__ import annotations

import re

from orchestrator.domain.statements import MARKED, TALLY
from orchestrator.domain.text import Text
from orchestrator.ui.messages import translate


def tallies_in_words(markdown: str, lang: str) -> str:
    def worded(line: re.Match[str]) -> str:
        if not (tally := TALLY.fullmatch(line[3] or "")):
            return line[0]
        name, sign, amount = tally.groups()
        words = (
            Text("estimated to add about {amount} to “{name}”", amount=amount, name=name)
            if sign == "+"
            else Text("limits “{name}” to {amount}", amount=amount, name=name)
        )
        return f"{line[0][: line.start(3) - line.start()]}{translate(words, lang)})"

    return MARKED.sub(worded, markdown)
