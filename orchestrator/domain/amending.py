"""Changing one part of a decision, or of Notes, and leaving the rest as it stands."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from orchestrator.domain.changes import Amend, Assume, Change, SetDestination, SetNotes
from orchestrator.domain.decision import quotes
from orchestrator.domain.map import NOTES_TARGET, Map
from orchestrator.domain.statements import Statement, Whose, gist_of_answer, statements_in, unmarked
from orchestrator.domain.text import fold, one_line
from orchestrator.domain.ticket import Status
from orchestrator.domain.wording import share, words

NOTES, DESTINATION = NOTES_TARGET, "destination"
MUCH_KEPT = 6  # words of a proposal that survive a change; with this many, it is not all the person's own


@dataclass(frozen=True)
class Amendment:
    where: str  # the ref of a resolved ticket or of a waiting one's assumption, NOTES or DESTINATION
    old: str  # the words to replace; nothing, to add a statement
    new: Statement  # with no text, the old words are removed
    gist: str = ""  # the ticket's, if it must change too


def text_at(map: Map, where: str) -> str | None:
    if where in (NOTES, DESTINATION):
        return map.notes if where == NOTES else map.destination
    ticket = map.by_ref.get(where)
    if ticket and ticket.status is Status.WAITING:
        return ticket.assumption or None
    return ticket.answer if ticket and ticket.status is Status.RESOLVED else None


def _pattern(old: str) -> re.Pattern[str]:
    parts = unmarked("- " + old.strip().removeprefix("- "))[2:].rstrip(".。").split()
    between = r"\s+".join(re.escape(part) for part in parts)
    return re.compile(rf"(?<![A-Za-z\d])(?<!\d[.,:]){between}(?![A-Za-z\d]|[.,:]\d)", re.IGNORECASE)


def is_ambiguous(map: Map, where: str, old: str) -> bool:
    """Prose may say one thing twice, but two statements are two things."""
    texts = [statement.text for statement in statements_in(text_at(map, where) or "")]
    return (
        bool(old)
        and sum(bool(_pattern(old).search(text)) for text in texts) > 1
        and not any(_pattern(old).fullmatch(text.rstrip(".。")) for text in texts)
    )


def is_there(map: Map, where: str, old: str) -> bool:
    text = text_at(map, where)
    return text is not None and (where == DESTINATION or not old or bool(_pattern(old).search(text)))


def amended(text: str, amendment: Amendment, lang: str) -> str:
    """Doing it again changes nothing."""
    old, new = amendment.old, amendment.new
    lines = text.split("\n") if text else []
    if not old and new.line(lang) in lines:
        return text
    if not old:
        marked = [number for number, line in enumerate(lines, 1) if statements_in(line)]
        at = marked[-1] if marked else len(lines)
        gap = [""] if lines and not lines[at - 1].startswith(("- ", "* ")) else []
        return "\n".join([*lines[:at], *gap, new.line(lang), *lines[at:]])
    pattern, fragment = _pattern(old), new.text.rstrip(".。")
    whole = [line for line in lines for s in statements_in(line) if pattern.fullmatch(s.text.rstrip(".。"))]
    if pattern.search(new.text) and not whole and _pattern(new.text).search(text):
        return text  # the new words hold the old ones, and are there already
    if not (meant := whole or [line for line in lines if pattern.search(line)]):  # prose that was wrapped by hand
        return pattern.sub(lambda _: fragment, text)
    changed = [_line(line, pattern, new, lang) if line in meant else line for line in lines]
    return "\n".join(
        line
        for n, line in enumerate(changed)
        if line is not None and not (line == new.line(lang) and line in changed[:n])
    )


def _line(line: str, pattern: re.Pattern[str], new: Statement, lang: str) -> str | None:
    was = next(iter(statements_in(line)), None)
    rest = pattern.sub("", was.text if was else line)
    if not new.text and not words(rest):
        return None
    swapped = pattern.sub(lambda _: new.text.rstrip(".。"), was.text if was else line)
    if was is None:
        return swapped
    kept = words(was.text) & words(f"{rest} {new.text}")
    if was.whose in (Whose.DEFAULT, Whose.AMENDED) and new.whose == Whose.SAID and len(kept) >= MUCH_KEPT:
        new = replace(new, whose=Whose.AMENDED)
    if share(rest, words(new.text)) >= 0.6:  # the new text is the whole statement, though `old` was only a part
        return new.line(lang)
    return replace(new, text=swapped, tally=new.tally or was.tally).line(lang)


def replaced_figures(amendment: Amendment) -> list[str]:
    """Each number that the amendment takes away, with the word after it."""
    figures = re.findall(r"(\d+(?:[.,:]\d+)*)(\s?(?:[A-Za-z]{3,}|[%\u4e00-\u9fff])?)", unmarked(amendment.old))
    return [n + unit for n, unit in figures if (unit.strip() or len(n) > 2) and not quotes(n, amendment.new.text)]


def after(map: Map, amendments: list[Amendment], lang: str) -> dict[str, str]:
    """The new text of each place that changes."""
    texts: dict[str, str] = {}
    for amendment in amendments:
        if (text := texts.get(amendment.where, text_at(map, amendment.where))) is not None:
            whole = amendment.where == DESTINATION
            texts[amendment.where] = amendment.new.text if whole else amended(text, amendment, lang)
    return {where: text for where, text in texts.items() if text != text_at(map, where)}


def changes_for(map: Map, amendments: list[Amendment], lang: str) -> dict[str, Change]:
    """By the place that each changes."""
    changes: dict[str, Change] = {}
    for where, text in after(map, amendments, lang).items():
        if where in (NOTES, DESTINATION):
            changes[where] = SetNotes(text) if where == NOTES else SetDestination(text)
            continue
        if map.by_ref[where].status is Status.WAITING:
            changes[where] = Assume(where, one_line(unmarked(text).replace("\n- ", " ")))
            continue
        own = [amendment for amendment in amendments if amendment.where == where]
        gist = next((amendment.gist for amendment in reversed(own) if amendment.gist), map.by_ref[where].gist)
        gone = [a.old for a in own if a.old and fold(a.old) not in fold(a.new.text)]
        gone += [figure for amendment in own for figure in replaced_figures(amendment)]
        removed = (
            words(" ".join(a.old for a in own)) - words(unmarked(text)) if gist == map.by_ref[where].gist else set()
        )
        if removed & words(gist) or any(quotes(part, gist) and not quotes(part, text) for part in gone):
            gist = gist_of_answer(text)
        changes[where] = Amend(where, text, gist)
    return changes
