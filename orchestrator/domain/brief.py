"""The brief: the idea, and the statements that the person confirmed while charting, kept beside the map."""

from __future__ import annotations

from itertools import takewhile

from orchestrator.domain.decision import CONFIRMED, heading_of, label, paragraphs
from orchestrator.domain.markdown import Kind, blocks, live
from orchestrator.domain.quotations import figures, share, typed_sentences


def write_brief(title: str, idea: str, notes: str, lang: str) -> str:
    heading = f"**{label(CONFIRMED, lang)}**" if notes.strip() else ""
    return paragraphs(f"# {label('Brief', lang)}: {title}", idea, heading, notes)


def without_statements(brief: str) -> str:
    """Those are in Notes too."""
    start = next((block.start for block in blocks(brief) if heading_of(block) == CONFIRMED), None)
    return "\n".join(brief.split("\n")[:start]).strip()


def striking(brief: str, statement: str) -> str:
    """Strikes through the sentence that a statement came from, now that the statement has been taken back."""
    theirs = (
        b
        for b in blocks(live(without_statements(brief)))
        if b.kind not in (Kind.HEADING, Kind.QUOTE) and b.text[:2] != "**"
    )
    said = [sentence for block in theirs for sentence in typed_sentences(block.text)]
    source = max(said, key=lambda sentence: share(statement, sentence), default="")
    same_figures = figures(statement) and figures(statement) <= figures(source)
    if not source or share(statement, source) < (0.25 if same_figures else 0.6):
        return brief
    return brief.replace(source, f"~~{source}~~", 1)


def idea_in(brief: str) -> str:
    """What stands between its title and its first question."""
    text = live(brief)
    below_the_title = (block for block in blocks(text) if block.start or block.kind is not Kind.HEADING)
    idea = list(takewhile(lambda block: not block.text.startswith("**"), below_the_title))
    return "\n".join(text.split("\n")[idea[0].start : idea[-1].end]).strip() if idea else ""
