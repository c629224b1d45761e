"""Edits to a map's text. Each returns the new document, which is the old one if there is nothing to do."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from urllib.parse import quote

from orchestrator.domain.changes import MapDraft
from orchestrator.domain.text import fold
from orchestrator.trackers.batches import TextChanges
from orchestrator.trackers.content import clean, clean_line, has_block, literal, protect, read_block
from orchestrator.trackers.document import Document, Section
from orchestrator.trackers.fields import BULLET
from orchestrator.trackers.mapbody import FORMAT, HEADINGS, SEPARATOR, Entry, MapBody, read_entry
from orchestrator.trackers.words import lists_undecided, map_role

SHORT_FILLER = 60  # a longer "None" explains itself, and is worth keeping


def new_map(draft: MapDraft, **facts: str) -> Document:
    title = literal(clean_line(draft.title) or "Map", lambda line: not map_role(line, 1))
    headings = "".join(f"\n## {heading}\n" for heading in HEADINGS.values())
    facts |= {"lang": draft.lang, "depth": draft.depth, "readers": draft.readers}
    document = stamp(MapBody(Document(f"# {title}\n{headings}")), **facts)
    document = set_text(MapBody(document), "destination", draft.destination)
    document = set_text(MapBody(document), "notes", draft.notes)
    document = add_entries(MapBody(document), "fog", draft.fog)
    return add_entries(MapBody(document), "out_of_scope", draft.out_of_scope)


def stamp(body: MapBody, **facts: str) -> Document:
    if body.stamp_line is None and not any(facts.values()):
        return body.document
    pairs = {"format": str(FORMAT), **body.stamp, **facts}
    line = f"<!-- wayfinder {' '.join(f'{key}={quote(value)}' for key, value in pairs.items() if value)} -->"
    if body.stamp_line is None:
        return body.document.insert_block(body.document.below_title(body.title_line), [line])
    return body.document.splice(body.stamp_line, body.stamp_line + 1, [line])


def set_text(body: MapBody, role: str, text: str) -> Document:
    if body.text(role) == clean(text):
        return body.document
    while len(sections := body.having(role)) > 1:
        body = MapBody(body.document.splice(sections[-1].line, sections[-1].end))
    body, section = _section(body, role)
    return body.document.fill(section, protect(text, section.level))


def set_notes(body: MapBody, text: str, shown: Callable[[str], str]) -> Document:
    """Keeps each line that reads as it should, unless the lines around it would then change its meaning.

    `shown` turns stored text into what a reader of the map is given.
    """
    wanted, sections = shown(clean(text)), body.having("notes")
    if shown(body.text("notes")) == wanted:
        return body.document
    old: list[tuple[int | None, str]] = []  # the blank line between two sections stands nowhere
    for section in sections:
        if said := body.document.content(section.body):
            if old:
                old.append((None, ""))
            old += zip(said, shown(read_block(body.document, section.body)).split("\n"), strict=False)
    if not old or not wanted:
        return set_text(body, "notes", text)
    document, written = body.document, protect(text, max(section.level for section in sections))
    matcher = SequenceMatcher(None, [line for _, line in old], wanted.split("\n"), autojunk=False)
    for kind, start, stop, new_start, new_stop in reversed(matcher.get_opcodes()):
        if kind != "equal":
            gone = [at for at, _ in old[start:stop] if at is not None]
            places = (*gone, *(at + 1 for at, _ in reversed(old[:start]) if at is not None), old[0][0] or 0)
            document = document.without(gone).splice(places[0], places[0], written[new_start:new_stop])
    return document if shown(MapBody(document).text("notes")) == wanted else set_text(body, "notes", text)


def add_notes(body: MapBody, texts: Iterable[str]) -> Document:
    for simple, group in groupby(filter(str.strip, texts), _is_a_phrase):
        for some in [list(group)] if simple else ([text] for text in group):
            body = MapBody(_add_notes(body, some))
    return body.document


def _is_a_phrase(text: str) -> bool:
    """One line that is no list item, heading or the like, and so leaves the next note to be added in the same way."""
    return "\n" not in clean(text) and clean(text)[:1].isalnum() and not BULLET.match(clean(text))


def _add_notes(body: MapBody, texts: Sequence[str]) -> Document:
    notes = body.text("notes")
    lines = {BULLET.sub("", line, 1) for line in notes.split("\n")}
    new = [text for text in dict.fromkeys(map(clean, texts)) if text not in lines and not has_block(notes, text)]
    if not new:
        return body.document
    body, _ = _section(body, "notes")
    section = body.having("notes")[-1]
    last = next((entry for entry in reversed(body.entries("notes")) if entry.lines.start in section.body), None)
    if last and last.bullet and "\n" not in new[0]:
        items = [line for step, text in enumerate(new, 1) for line in protect(_next_bullet(last, step) + text)]
        return body.document.splice(last.lines.stop, last.lines.stop, items)
    return body.document.append(section, [line for text in new for line in ("", *protect(text, section.level))][1:])


def add_entries(body: MapBody, role: str, texts: Iterable[str]) -> Document:
    present = {fold(text) for text in body.live(role)}
    lines = []
    for text in filter(None, map(clean_line, texts)):
        if fold(text) not in present:
            present.add(fold(text))
            lines.append(_written(text))
    return _add(body, role, lines)


def add_linked(body: MapBody, role: str, tickets: Iterable[tuple[str, str]]) -> Document:
    """Lists tickets, each a link and a gist, with the punctuation that the entries before them use."""
    separator = " — "
    for entry in body.entries(role):
        found = SEPARATOR.match(entry.text, entry.subject.end) if entry.subject and entry.bullet else None
        separator = found[1] if found and found[1].strip() and not entry.verbatim else separator
    separator = separator + " " if separator.endswith(("-", ">")) else separator
    cleaned = ((link, clean_line(gist)) for link, gist in tickets)
    return _add(body, role, [_written(f"{link}{separator}{gist}" if gist else link, gist) for link, gist in cleaned])


def replace_gists(body: MapBody, gists: Iterable[tuple[Entry, str, str]], removed: Iterable[Entry] = ()) -> Document:
    """Each entry, given with a link and its new gist, is rewritten where it stands."""
    edits = [(e.lines.start, e.lines.stop, [_with_gist(body, e, link, gist)]) for e, link, gist in gists]
    return body.document.splice_all([*edits, *((at, at + 1, []) for at in _lines_of(body, removed))])


def _with_gist(body: MapBody, entry: Entry, link: str, gist: str) -> str:
    """All that comes before its gist stays as written, if it opens with a link."""
    document, gist = body.document, clean_line(gist)
    first = document.lines[entry.lines.start]
    line = (entry.bullet or "- ") + _written(f"{link} — {gist}" if gist else link, gist)
    separator = SEPARATOR.match(entry.text, entry.subject.end) if entry.subject and entry.live else None
    if gist and separator and separator[1].strip() and (head := entry.text[: separator.end()]) in first:
        kept = first[: first.index(head)] + head + gist + (" |" if first.lstrip().startswith("|") else "")
        if (read := read_entry([kept], range(1))) and read.live and read.gist == gist:
            line = kept
    return line


def remove_entries(body: MapBody, entries: Iterable[Entry]) -> Document:
    return body.document.without(_lines_of(body, entries))


def _lines_of(body: MapBody, entries: Iterable[Entry]) -> set[int]:
    """With the blank lines that their going would double."""
    lines = body.document.lines
    gone: set[int] = set()
    above = -1  # the last line before this entry that stays
    for span in sorted((entry.lines for entry in entries), key=lambda span: span.start):
        gone.update(span)
        above = above if span.start - 1 in gone else span.start - 1
        while above in gone:
            above -= 1
        if above >= 0 and not lines[above].strip() and not "".join(lines[span.stop : span.stop + 1]).strip():
            gone.add(above)
    return gone


def edit_text(body: MapBody, edit: TextChanges, shown: Callable[[str], str] = str) -> Document:
    """`shown` is as for `set_notes`."""
    if edit.destination is not None:
        body = MapBody(set_text(body, "destination", edit.destination), body.name)
    if edit.notes is not None:
        body = MapBody(set_notes(body, edit.notes, shown), body.name)
    if edit.more_notes:
        body = MapBody(add_notes(body, edit.more_notes), body.name)
    if edit.lifted or edit.fog:
        body = MapBody(_edit_fog(body, edit.lifted, list(edit.fog.values())), body.name)
    if edit.ruled_out:
        body = MapBody(add_entries(body, "out_of_scope", edit.ruled_out), body.name)
    return stamp(body, **edit.stamp) if edit.stamp else body.document


def _edit_fog(body: MapBody, remove: Sequence[str], add: Sequence[str]) -> Document:
    unwanted = {fold(clean_line(text)) for text in remove}
    document = remove_entries(body, (e for e in body.entries("fog") if e.live and fold(e.text) in unwanted))
    return add_entries(MapBody(document), "fog", add)


def _written(text: str, gist: str | None = None) -> str:
    def reads_back(line: str) -> bool:
        entry = read_entry([f"- {line}"], range(1))
        return bool(entry and entry.live and entry.text == text and gist in (None, entry.gist))

    return literal(text, reads_back)


def _add(body: MapBody, role: str, texts: Sequence[str]) -> Document:
    """After the last entry above any sub-heading, in place of a "None". Never among what is still undecided."""
    if not texts:
        return body.document
    fillers = [e for e in body.entries(role) if e.filler and not e.undecided]
    fillers = [e for e in fillers if len(e.text) < SHORT_FILLER and e.text[-1] not in ":："]
    body, section = _section(MapBody(remove_entries(body, fillers)) if fillers else body, role)
    document = body.document
    entries, headings = body.entries(role), document.headings(section.body)
    ends = [*(at for at, _, _ in headings), *(e.lines.start for e in entries if e.undecided), section.end]
    main = range(section.line, min(ends))
    last = next((e for e in reversed(entries) if e.bullet and e.lines.start in main), None)
    if not last and (any(e.undecided for e in entries) or any(lists_undecided(name) for _, _, name in headings)):
        last = next((e for e in reversed(entries) if e.bullet and e.live), None)
    if not last:
        bullet = next((e.bullet for r in HEADINGS for e in body.entries(r) if e.bullet in ("- ", "* ", "+ ")), "- ")
        return document.insert_block(document.tail(main), [bullet + text for text in texts])
    lines = [_next_bullet(last, number) + text for number, text in enumerate(texts, 1)]
    return document.splice(last.lines.stop, last.lines.stop, lines)


def _next_bullet(entry: Entry, step: int) -> str:
    mark = entry.bullet.strip()
    return f"{int(mark[:-1]) + step}{mark[-1]} " if mark[0].isdigit() else f"{mark} "


def _section(body: MapBody, role: str) -> tuple[MapBody, Section]:
    """The section, added in its usual place if the map lacks it."""
    if not body.having(role):
        later = list(HEADINGS)[list(HEADINGS).index(role) + 1 :]
        at = next((section.line for section in body.sections if section.role in later), len(body.document.lines))
        level = next((section.level for section in body.sections if section.role), 2)
        body = MapBody(body.document.insert_block(at, [f"{'#' * level} {HEADINGS[role]}"]))
    return body, body.having(role)[0]
