"""Works out which tickets a blocker line or a map entry names."""

from __future__ import annotations

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from orchestrator.domain.text import fold
from orchestrator.trackers.content import Anchor, anchors, strip_spans
from orchestrator.trackers.fields import BULLET, id_in, id_key, split_id
from orchestrator.trackers.mapbody import Entry
from orchestrator.trackers.ticketfile import TicketFile
from orchestrator.trackers.words import starts_with_nothing

DECORATION = " \t*_`\"'[]"
NONE = ("", "none", "无")
CONNECTORS = ("", "/", "|", "→", "->", "or", "then")
LINK_MARK = "\0"  # stands for a link while the text around it is split; no file that we read holds one
LEAD = re.compile(
    r"(?i)(?:(?:blocked[ _-]by|depends on|and|after|tickets?|issues?|items?)\b[*:\s]++|[#*_`\"'\[\s票])*+"
)
# Most maps never need these, so they are compiled on first use.
END = r"(?i)(?<![\w-])(?:un)?blocks(?![\w-])|\.\s|。"
PIECES = r"[,;、·+&]|<br ?/?>| and | e | y |[和与及]\s*(?=[#\dA-Z\0])"
RANGE = r"\s*(?:[-–~…]|\.\.\.?|to |through )\s*#?"


class Named(NamedTuple):
    name: str
    refs: Sequence[str]  # none if it is missing, several if it is ambiguous
    is_prose: bool = False  # no id, file, link or title of a ticket


class Names:
    """One map's tickets, by everything that they can be called."""

    def __init__(self, files: Sequence[TicketFile], folder: str) -> None:
        self.folder = folder
        self.files = _by_ref(files)
        self.by_path = {_nfc(file.path): ref for ref, file in self.files.items()}
        self.by_stem: dict[str, list[str]] = defaultdict(list)
        self.by_id: dict[str, list[str]] = defaultdict(list)
        for ref, file in self.files.items():
            self.by_stem[fold(file.stem)].append(ref)
            for key in {id_key(id) for id in (file.id, file.value("id")[:40]) if id}:
                self.by_id[key].append(ref)

    @cached_property
    def by_title(self) -> dict[str, list[str]]:
        """Also by the words of the file name, and by a `name` field."""
        found = defaultdict(list)
        for ref, file in self.files.items():
            slug = file.stem.removeprefix(file.id).strip("-_ ")
            for name in {fold(file.title), fold(slug), fold(file.value("name") or slug)}:
                found[name].append(ref)
        return found

    @cached_property
    def by_number(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for ref, file in self.files.items():
            found[id_key(split_id(file.id)[1])].append(ref)
        return found

    def at(self, target: str, folder: str) -> str | None:
        """The ticket that a link from this folder leads to."""
        return self.by_path.get(_nfc(posixpath.normpath(posixpath.join(folder, target))))

    def _file(self, target: str, folder: str) -> Sequence[str]:
        if ref := self.at(target, folder):
            return [ref]
        parent, _, name = target.rpartition("/")
        found = self.by_stem.get(fold(name).removesuffix(".md"), [])
        # A link by way of the author's own disk, or of the project's web page, ends with the whole path.
        if ":" in target or target.startswith("/"):
            whole = [ref for ref in found if _nfc(target).endswith("/" + _nfc(self.files[ref].path))]
            if whole or ("://" in target and not target.startswith("file:///.")):
                return whole
        # A path into another effort is not ours, however alike the file names are.
        steps = {
            step for step in parent.split("/") if step.lstrip(".") not in ("", "file:", "tickets", "issues", "open")
        }
        return self._nearest([ref for ref in found if steps <= set(self.files[ref].path.split("/"))], folder)

    def _id(self, id: str, folder: str) -> Sequence[str]:
        prefix, number = split_id(id)
        found = self.by_id.get(id_key(id))
        if not found and not prefix:
            found = self.by_number.get(id_key(id))
        elif not found and prefix.lower().strip("-") in ("t", "ticket", "issue", "wf"):
            found = self.by_id.get(id_key(number))
        return self._nearest(found or [], folder)

    def _nearest(self, refs: list[str], folder: str) -> Sequence[str]:
        return refs if len(refs) < 2 else [r for r in refs if posixpath.dirname(self.files[r].path) == folder] or refs

    def blockers(self, value: str, folder: str) -> Iterator[Named]:
        """What a blocker field names. Remarks around the names are passed over, even if they mention tickets."""
        parts = [part.strip(" \"'") for part in value.strip("[]").split(",")]
        if all(part == id_in(part) != "" and id_key(part) in self.by_id for part in parts):
            yield from (Named(part, self._id(part, folder)) for part in parts)
            return
        for item in map(_unbracketed, _items(value)):
            bare = fold(item.strip(DECORATION))
            if bare not in NONE and not id_in(bare) and (whole := self.by_stem.get(bare) or self.by_title.get(bare)):
                yield Named(item, whole)
            elif not starts_with_nothing(item):
                yield from self._listed(item, folder)

    def _listed(self, item: str, folder: str) -> Iterator[Named]:
        links = anchors(item)
        text = strip_spans(strip_spans(unicodedata.normalize("NFKC", _marked(item, links)), "<!--", "-->"), "~~", "~~")
        remarked = False  # once a remark has begun, words that name nothing are more of it
        for piece in re.split(PIECES, re.split(END, _without_asides(text), maxsplit=1)[0]):
            piece = piece[lead.end() if (lead := LEAD.match(piece)) else 0 :].rstrip(DECORATION + ".")
            if not piece:
                continue
            found, rest = self._leading(piece, links, folder)
            if not found and not remarked:
                found, rest = self._described(piece, text, links, folder), ""
            yield from (named for named in found if named.refs or not remarked or _is_plainly_an_id(piece))
            remarked = remarked or bool(rest.strip())

    def _leading(self, piece: str, links: Sequence[Anchor], folder: str) -> tuple[list[Named], str]:
        """The links, files, ids and ranges that a piece opens with, and the rest of it."""
        found: list[Named] = []
        words = piece.split()
        if match := re.fullmatch(r"([\w.]{1,12})" + RANGE + r"(\w{1,12})", piece[:60]):
            words = [f"{match[1]}-{match[2]}"] if id_in(match[1]) and id_in(match[2]) else words
        for at, written in enumerate(words):
            word = written.strip(DECORATION + "#:")
            if word in CONNECTORS or (unicodedata.category(word[0]) == "So" and not any(map(str.isalnum, word))):
                continue
            named = self._word(word, links, folder)
            if not named or (found and not named[0].refs and word != id_in(word)):
                return found, " ".join(words[at:])
            found += named
        return found, ""

    def _word(self, word: str, links: Sequence[Anchor], folder: str) -> list[Named]:
        if LINK_MARK in word:
            return [self._link(links[int(number)], folder) for number in re.findall(r"\0(\d+)\0", word)]
        if word.lower().endswith(".md") or (word != id_in(word) and self._file(word, folder)):
            return [Named(word, self._file(word, folder))]
        if not (id := id_in(word)):
            return [Named(word, self._id(word, folder))] if id_key(word) in self.by_id else []
        first, _, last = word.replace("#", "").replace("–", "-").partition("-")
        if id_key(word) not in self.by_id and first == id_in(first) and last and last == id_in(last):
            return self._range(first, last, folder)
        parts = word.replace("#", "").split("/")
        return [Named(id, self._id(id, folder)) for id in (parts if all(p == id_in(p) != "" for p in parts) else [id])]

    def _link(self, link: Anchor, folder: str) -> Named:
        return Named(link.target or link.label, self._file(link.target, folder))

    def _range(self, first: str, last: str, folder: str) -> list[Named]:
        (prefix, low), (_, high) = split_id(first), split_id(last)
        if not 0 < int(high) - int(low) <= len(self.files) + 100:
            return [Named(f"{first}-{last}", [])]
        found = [Named(id, self._id(id, folder)) for id in (f"{prefix}{n}" for n in range(int(low), int(high) + 1))]
        return [named for named in found if named.refs or named in (found[0], found[-1])]

    def _described(self, piece: str, text: str, links: Sequence[Anchor], folder: str) -> list[Named]:
        """A ticket named by its title, or by a link or number among other words."""
        if refs := self.by_title.get(fold(re.split(r" [—–-] ", piece, maxsplit=1)[0].strip(DECORATION))):
            return [Named(piece, refs)]
        if LINK_MARK in piece:
            return self._word(piece, links, folder)
        numbered = re.search(r"(?i)(?:#|\bticket )([a-z]{0,3}-?\d{1,9})\b", piece[:300])
        aside = re.search(re.escape(piece[-20:]) + r"[*`\s]*\(#?([\w.-]{1,80})\)", text[:2000])
        named = self._word(match[1], links, folder) if (match := numbered or aside) else []
        return named or [Named(piece, [], is_prose=True)]

    def subject(self, entry: Entry) -> str | None:
        """The ticket that an entry of the map opens with."""
        if entry.subject and (ref := self.at(entry.subject.target, self.folder)):
            return ref
        if entry.subject and entry.subject.start < 3:
            refs = self._file(entry.subject.target, self.folder) or self.by_title.get(fold(entry.subject.label), [])
            return refs[0] if len(refs) == 1 else None
        head = re.split(r"\*\*|~~| [—–-] |[:：(（|]", entry.text[:400].lstrip("*~_`[ "), maxsplit=1)[0].strip(
            DECORATION
        )
        bare = re.sub(r"(?i)^(?:ticket |issue )?#?", "", head)
        id = id_in(bare)
        numbered = id and (bare != head or bare == id or not id.isdigit() or id.startswith("0"))
        refs = self.by_title.get(fold(head)) or (self._id(id, self.folder) if numbered else [])
        return refs[0] if len(refs) == 1 else None

    def mentioned(self, entry: Entry) -> list[str]:
        """The tickets that an entry links to or names by file or number."""
        found = [ref for link in entry.links for ref in self._file(link.target, self.folder)]
        text = _marked(entry.text, entry.links)
        if ".md" in text:
            words = re.split(r"[\s`()（）,，;]", text)
            found += [ref for word in words if word.endswith(".md") for ref in self._file(word, self.folder)]
        for id in re.findall(r"(?i)(?:#|\bticket |\()([a-z]{0,3}-?\d{1,9})\b", text):
            found += refs if len(refs := self._id(id, self.folder)) == 1 else []
        return found


def _nfc(path: str) -> str:
    return unicodedata.normalize("NFC", path)


def _by_ref(files: Sequence[TicketFile]) -> dict[str, TicketFile]:
    """A ref is the file's name, with as much of its folder as tells it from its namesakes."""
    namesakes = defaultdict(list)
    for file in files:
        namesakes[file.name].append(file.path)
    shared = {name: posixpath.commonpath(paths) + "/" for name, paths in namesakes.items() if len(paths) > 1}
    return {f.path.removeprefix(shared[f.name]) if f.name in shared else f.name: f for f in files}


def _items(value: str) -> list[str]:
    """One for each item of a list, with wrapped lines joined."""
    if value.startswith('["') and value.endswith('"]') and "\n" not in value:
        return re.split(r'", ?"', value[2:-2])
    items: list[list[str]] = [[]]
    for line in value.split("\n"):
        bullet = BULLET.match(line)
        if bullet and line[0].isdigit() and line == value and not re.match(r"[\[#\d]", line[bullet.end() :]):
            bullet = None  # "3. Blocks 5" is a sentence about ticket 3, not the third item of a list
        if bullet:
            items.append([])
        items[-1].append(line[bullet.end() if bullet else 0 :].removeprefix("[ ] ").removeprefix("[x] "))
    joined = [" ".join(item).strip() for item in items]
    return [item for number, item in enumerate(joined) if item and (number or not item.endswith((":", "：")))]


def _unbracketed(item: str) -> str:
    """Brackets that hold nothing but ids are no remark."""
    if item[:1] not in "(（" or item[-1:] not in ")）":
        return item
    parts = (part.strip(" #") for part in re.split(r"[,，、]", item[1:-1]))
    return item[1:-1] if all(part == id_in(part) != "" for part in parts) else item


def _is_plainly_an_id(piece: str) -> bool:
    """Unlike the number in "3 more sites"."""
    id = id_in(piece)
    return piece == id or (id.isdigit() and len(id) > 1 and id.startswith("0"))


def _marked(text: str, links: Sequence[Anchor]) -> str:
    parts, at = [], 0
    for number, link in enumerate(links):
        parts += [text[at : link.start].replace(LINK_MARK, ""), f"{LINK_MARK}{number}{LINK_MARK}"]
        at = link.end
    return "".join(parts) + text[at:].replace(LINK_MARK, "")


def _without_asides(text: str) -> str:
    if "(" not in text:
        return text
    kept, depth = [], 0
    for part in re.split(r"([()])", text):
        depth += part == "("
        kept.append(" " if depth else part)
        depth -= part == ")" and depth > 0
    return "".join(kept)
