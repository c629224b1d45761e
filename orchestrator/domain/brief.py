"""The brief: the idea and the charting answers, word for word, kept beside the map."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from orchestrator.domain.decision import ALSO_SAID, Exchange, label, listed, paragraphs, section, transcript
from orchestrator.domain.wording import share, typed_sentences, words

STRUCK = re.compile(r"~~.*?~~", re.DOTALL)


def write_brief(title: str, idea: str, exchanges: Sequence[Exchange], lang: str) -> str:
    return paragraphs(f"# {label('Brief', lang)}: {title}", idea, transcript(exchanges, lang))


def carrying(brief: str, said: Iterable[str], lang: str) -> str:
    """Adds what the person typed and no record has used. The closing review takes it up."""
    known = listed(ALSO_SAID, brief)
    before = brief.replace(section(ALSO_SAID, known, lang), "") if known else brief
    return paragraphs(before, section(ALSO_SAID, dict.fromkeys([*known, *said]), lang))


def striking(brief: str, statement: str) -> str:
    """Strikes through the sentence that a statement came from, now that the statement has been taken back."""
    said = typed_sentences(re.sub(r"(?m)^(?:#|\*\*|>).*", "", STRUCK.sub("", brief)))
    source = max(said, key=lambda sentence: share(statement, words(sentence)), default="")
    figures = {word for word in words(statement) if word.isdigit()}
    fit = share(statement, words(source))
    if not source or fit < (0.3 if figures and figures <= words(source) else 0.6):
        return brief
    return re.sub(r"\s+".join(map(re.escape, source.split())), r"~~\g<0>~~", brief, count=1)


def live(brief: str, instead: str) -> str:
    return STRUCK.sub(instead, brief)


def idea_in(brief: str) -> str:
    """What stands between its title and its first question."""
    return STRUCK.sub("", re.split(r"(?m)^\*\*", re.sub(r"\A\s*# .*", "", brief))[0]).strip()
