"""Gives a requirement the id that it had in the last spec, and a new one an id that none has had.

The ledger beside the map holds only digests, so nothing overturned or made private lives on in it.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from difflib import SequenceMatcher
from pathlib import Path

from orchestrator.disk import read_regular, replace_file, writing
from orchestrator.domain.encoding import skim
from orchestrator.domain.errors import BrokenRule
from orchestrator.domain.map import Map
from orchestrator.domain.markdown import unlinked
from orchestrator.domain.quotations import words
from orchestrator.domain.text import Text, digest, fold
from orchestrator.exports.spec.parts import LIMITS, UNNUMBERED, Requirement, Spec
from orchestrator.exports.spec.reading import (
    decisions_behind,
    first_paragraph,
    requirements_in,
    subjects_in,
    wording_of,
)
from orchestrator.exports.spec.sources import Source, sources_of

LEDGER, FORMAT = "requirements.json", 1
ALIKE = 0.6  # the share of its words that a requirement must keep, if nothing else shows that it is the same one


@dataclass(frozen=True)
class Entry:
    """What is kept of one requirement. One from a spec that had no ledger has only its wording and its decisions."""

    wordings: Sequence[str] = ()  # each that a spec has given it since it last changed
    sources: Sequence[str] = ()  # the statements behind it, by their text
    places: Sequence[str] = ()  # the same by their decision and id, as "DECISION ID"
    content: str = ""  # its words, with the tables and code under them
    checked: str = ""  # the one of `wordings` that passed the check of meaning, and so can be used again
    is_limit: bool = False
    private: bool = False
    changed: bool = False  # ever


@dataclass
class Ledger:
    last: int = 0  # the highest number ever given
    lang: str = ""
    live: dict[str, Entry] = field(default_factory=dict)
    explained: Sequence[str] = ()  # the sources that also gave a reason or some background
    successors: Mapping[str, Sequence[str]] = field(default_factory=dict)  # what a decision gained as it lost this one

    def in_place_of(self, id: str) -> list[str]:
        return (
            [id] if id in self.live else [last for new in self.successors.get(id, ()) for last in self.in_place_of(new)]
        )

    def is_same(self, id: str, then: str, now: str) -> bool:
        """Whether two wordings are of one requirement, unchanged. `then` is empty if nobody noted it."""
        entry = self.live.get(id, Entry())
        return then == now or {then, now} <= set(entry.wordings) if then else not entry.changed

    def outdated(self, map: Map) -> list[str]:
        """The requirements that rest on a statement which the map no longer has."""
        now = {_text_of(map, source) for source in sources_of(map)}
        return [id for id, entry in self.live.items() if not now.issuperset(entry.sources)]

    def save(self, folder: Path) -> None:
        saved = {"type": "wayfinder requirements", "format": FORMAT, **asdict(self)}
        with writing(folder / LEDGER):
            folder.mkdir(parents=True, exist_ok=True)
            replace_file(folder / LEDGER, f"{json.dumps(saved, indent=1)}\n".encode())


def read_ledger(folder: Path) -> Ledger:
    """A damaged one is refused, since starting afresh would give old ids to new requirements."""
    if not (folder / LEDGER).exists():
        return Ledger()
    try:
        saved = json.loads(skim(read_regular(folder / LEDGER)))
        if saved["format"] == FORMAT:
            live = {id: Entry(**entry) for id, entry in saved["live"].items()}
            return Ledger(int(saved["last"]), saved["lang"], live, saved["explained"], saved["successors"])
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        pass
    raise BrokenRule(
        Text(
            "{path} is damaged, unmerged or from a newer version. Restore it from git, or delete it to take the ids "
            "from the spec.",
            path=str(folder / LEDGER),
        )
    )


class Numbering:
    def __init__(self, ledger: Ledger, earlier_specs: Iterable[str]) -> None:
        """The first of `earlier_specs` counts most. Without a ledger, the ids are taken from it."""
        self.texts: dict[str, str] = {}
        self._subjects: dict[str, str] = {}
        self._shown: dict[str, str] = {}  # as the last spec has them, edited or merged as it may be
        for spec in earlier_specs:
            listed = {id: parts for id, parts in requirements_in(spec).items() if id.startswith("R")}
            found = {id: text for id, (text, _) in listed.items()}
            if not ledger.last:
                ledger.live = {id: _unnoted(*parts) for id, parts in listed.items()}
            self._shown = self._shown or {
                id: t for id, t in found.items() if id in ledger.live or int(id[1:]) > ledger.last
            }
            ledger.last = max([ledger.last, *(int(id[1:]) for id in found)])
            ours = {id: text for id, text in found.items() if wording_of(text) in ledger.live.get(id, Entry()).wordings}
            self.texts, self._subjects = ours | self.texts, subjects_in(spec) | self._subjects
        self._before = self.ledger = ledger
        self._changed: dict[str, str] = {}

    def still_good(self, map: Map, lang: str) -> tuple[list[Requirement], list[Source]]:
        """The checked requirements whose sources are as they were, and the sources that are left to write about."""
        sources, kept, unsettled = sources_of(map), [], set(self.ledger.explained)
        by_text = {_text_of(map, source): source for source in sources}
        for id, entry in self.ledger.live.items():
            text = self.texts.get(id, "")
            if lang == self.ledger.lang and entry.checked == wording_of(text) and by_text.keys() >= set(entry.sources):
                subject, cited = (
                    LIMITS if entry.is_limit else self._subjects[id],
                    tuple(by_text[s] for s in entry.sources),
                )
                kept.append(Requirement(subject, first_paragraph(text), cited, entry.private))
            else:
                unsettled.update(entry.sources)
        done = {source for requirement in kept for source in requirement.sources}
        return kept, [source for source in sources if source not in done or _text_of(map, source) in unsettled]

    def numbered(self, map: Map, spec: Spec, lang: str, checked: bool) -> Spec:
        """`checked` says that a model has worded the requirements."""
        order = {subject: place for place, subject in enumerate((LIMITS, *spec.subjects))}
        wanted = sorted((r for r in spec.requirements if r.subject in order), key=lambda r: order[r.subject])
        entries = {requirement: _entry(map, requirement) for requirement in wanted}
        ids, last, live = self._matched(entries), self._before.last, {}
        for requirement, new in entries.items():
            if requirement not in ids:
                ids[requirement] = f"R{(last := last + 1)}"
            old = self._before.live.get(id := ids[requirement], Entry())
            is_reworded = id in self.texts and _plain(self.texts[id]) != _plain(requirement.text)
            if set(old.sources) != set(new.sources) and old.content != new.content if old.sources else is_reworded:
                self._changed[id], old = requirement.text, Entry(changed=True)
            live[id] = replace(new, wordings=old.wordings, changed=old.changed, checked=old.checked)
        self._new = {id: requirement for requirement, id in ids.items()}
        self._checked = {id for id, requirement in self._new.items() if checked and not requirement.unconfirmed}
        explained = {_text_of(map, s) for r in spec.requirements if r.subject in UNNUMBERED for s in r.sources}
        added = {id: entry for id, entry in live.items() if id not in self._before.live}
        successors = {
            id: [new for new, entry in added.items() if _decisions(entry) & _decisions(old)]
            for id, old in self._before.live.items()
            if id not in live
        }
        self.ledger = Ledger(last, lang, live, sorted(explained), {**self._before.successors, **successors})
        return replace(spec, requirements=[replace(r, id=ids.get(r, "")) for r in spec.requirements])

    def _matched(self, entries: Mapping[Requirement, Entry]) -> dict[Requirement, str]:
        """From the surest sign down. Where several fit, the one whose words are most alike."""
        old_words = {id: _plain(text) for id, text in self.texts.items()}
        signs: Sequence[tuple[Callable[[Entry, Sequence[str]], Iterable[object]], float]] = (
            (lambda entry, _: [(entry.content, *sorted(entry.sources))], 0),
            (lambda _, said: [said] if said else [], 0),
            (lambda entry, _: entry.sources, 0),
            (lambda entry, _: entry.places if entry.sources else (), 0),
            (lambda entry, _: sorted(_decisions(entry)), ALIKE),
        )
        ids: dict[Requirement, str] = {}
        free = dict(self._before.live)
        for signs_of, least in signs:
            known: dict[object, list[str]] = {}
            for id, entry in free.items():
                for sign in signs_of(entry, old_words.get(id, ())):
                    known.setdefault(sign, []).append(id)
            pairs = [
                (SequenceMatcher(None, old_words.get(id, ()), _plain(requirement.text)).ratio(), requirement, id)
                for requirement, entry in entries.items()
                if requirement not in ids
                for sign in signs_of(entry, _plain(requirement.text))
                for id in known.get(sign, ())
            ]
            for likeness, requirement, id in sorted(pairs, key=lambda pair: -pair[0]):
                if likeness >= least and requirement not in ids and id in free:
                    ids[requirement] = id
                    del free[id]
        return ids

    def save(self, folder: Path, spec: str) -> None:
        """Notes the wordings that this spec has."""
        for id, (text, _) in requirements_in(spec).items():
            if (entry := self.ledger.live.get(id)) and _plain(text) == _plain(self._new[id].text):
                wording = wording_of(text)
                checked = wording if id in self._checked else entry.checked
                self.ledger.live[id] = replace(
                    entry, wordings=[*dict.fromkeys([*entry.wordings, wording])], checked=checked
                )
        self.ledger.save(folder)

    def news(self) -> list[Text]:
        """What this spec has done to the one before it."""
        before, now = self._before.live, self.ledger.live
        by_words = {_plain(requirement.text): id for id, requirement in self._new.items()}
        told = [Text("Added {id}: {text}", id=id, text=self._new[id].text) for id in now if before and id not in before]
        told += [Text("Changed {id}: {text}", id=id, text=text) for id, text in self._changed.items()]
        for id, text in (dict.fromkeys(before, "…") | self.texts | self._shown).items():
            if id not in now:
                told.append(Text("Retired {id}: {text}", id=id, text=first_paragraph(text)))
            elif id not in self.texts and by_words.get(_plain(text), id) != id:  # two branches each gave it out
                told.append(Text("{old} is now {new}.", old=id, new=by_words[_plain(text)]))
        return told or ([Text("No requirement was added, changed or retired.")] if before else [])


def _unnoted(text: str, links: str) -> Entry:
    return Entry([wording_of(text)], places=[digest(fold(title)) for title in decisions_behind(links)])


def _decisions(entry: Entry) -> set[str]:
    return {place.partition(" ")[0] for place in entry.places}


def _plain(text: str) -> tuple[str, ...]:
    return words(unlinked(first_paragraph(text)))


def _decision_of(map: Map, source: Source) -> str:
    """By its title, which outlasts a new number."""
    return digest(fold(map.by_ref[source.ref].title if source.ref in map.by_ref else source.ref))


def _text_of(map: Map, source: Source) -> str:
    return digest(fold(f"{_decision_of(map, source)} {source.heading} {source.text}"))


def _entry(map: Map, requirement: Requirement) -> Entry:
    sources = requirement.sources
    return Entry(
        sources=[_text_of(map, source) for source in sources],
        places=[f"{_decision_of(map, s)} {s.statement_id or digest(s.text)}" for s in sources],
        content=digest(fold(" ".join([unlinked(requirement.text), *(source.block for source in sources)]))),
        is_limit=requirement.subject == LIMITS,
        private=requirement.private,
    )
