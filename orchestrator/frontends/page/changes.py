"""What differs between two versions of a text, line by line as a reader counts lines."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher

from orchestrator.domain import design
from orchestrator.domain.decision import label
from orchestrator.domain.markdown import Kind, blocks, uncommented
from orchestrator.domain.statements import unmarked
from orchestrator.domain.text import Text, fold
from orchestrator.frontends.messages import translate
from orchestrator.frontends.page.markup import Html, Writer
from orchestrator.frontends.page.plan import Plan


def lines_in(text: str) -> list[str]:
    """Each statement, paragraph, step and row of a table."""
    lines = []
    for block in blocks(uncommented(unmarked(text))):
        rows = block.text.split("\n")
        if block.kind is Kind.TABLE:
            lines += [" · ".join(cell.strip() for cell in row.strip("| ").split("|")) for row in (rows[0], *rows[2:])]
        elif block.kind is not Kind.RULE:
            lines.append(block.text)
    return lines


def no_longer_in(answer: str, superseded: str) -> list[str]:
    """The lines of earlier answers that this one has lost. An old gist only repeats them."""
    if not superseded:
        return []
    held = set(map(fold, lines_in(answer)))
    gone = [line for line in dict.fromkeys(lines_in(superseded)) if fold(line) not in held and not _is_label(line)]
    return [line for line in gone if not line.startswith("**Gist:**")] or gone


def _is_label(line: str) -> bool:
    return (
        line.startswith("**") and line.endswith("**") and line.count("**") == 2 and not line.endswith((".**", "。**"))
    )


def lines_of(plan: Plan, lang: str) -> dict[str, list[str]]:
    """By the name of the place where they stand."""
    map = plan.map
    texts = {translate(Text("Destination"), lang): map.destination, translate(Text("Notes"), lang): map.notes}
    texts |= {t.title: t.answer if t.closed else t.assumption for t in map.tickets if not t.is_design}
    for one in plan.designs:
        texts[one.ticket.title] = one.page
        for part in list(design.Part)[:3]:
            texts[f"{one.ticket.title}: {label(part, lang)}"] = design.text_of(one.sections, part)
    return {place: lines_in(text) for place, text in texts.items()}


def changes(html: Writer, before: Mapping[str, Sequence[str]], now: Mapping[str, Sequence[str]]) -> Html:
    places = (
        html.section("div", place, *_differences(html, before.get(place, ()), now.get(place, ())), level=3)
        for place in dict.fromkeys([*now, *before])
    )
    return html.join(places)


def _differences(html: Writer, before: Sequence[str], now: Sequence[str]) -> Iterator[Html]:
    for kind, old, old_end, new, new_end in SequenceMatcher(None, before, now, autojunk=False).get_opcodes():
        if kind != "equal":
            yield from (html.tag("del", html.tag("b", Text("Was")), html.prose(s, "")) for s in before[old:old_end])
            yield from (html.tag("ins", html.tag("b", Text("Now")), html.prose(s, "")) for s in now[new:new_end])
