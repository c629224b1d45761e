"""A later cut: a slice keeps its id, built work stays, and what has changed under that is reworked."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import count

from orchestrator.domain.text import Text, fold
from orchestrator.exports.slices.cut import AcceptedCut, Slice, blocked_within, in_build_order, rekeyed
from orchestrator.exports.slices.source import Source
from orchestrator.frontends.messages import translate


class Recut:
    def __init__(self, earlier: AcceptedCut | None, begun: Collection[str], source: Source, lang: str) -> None:
        self.earlier = {piece.key: piece for piece in (earlier.slices if earlier else ())}
        self.begun = [piece for piece in self.earlier.values() if piece.key in begun]
        self._last, self._source, self._lang = earlier.last if earlier else 0, source, lang

    def outdated(self, piece: Slice) -> list[str]:
        """Its requirements and sections that have changed or gone since it was cut."""
        return [
            n for n in (*piece.requirements, *piece.design) if not self._source.still_has(n, piece.cut_from.get(n, ""))
        ]

    def joined(self, fresh: Sequence[Slice], as_it_is: bool = False) -> list[Slice]:
        """`fresh` is a cut of the whole spec. Unless it is wanted `as_it_is`, an unaffected slice keeps its words."""
        pairs = _paired(fresh, [piece for piece in self.earlier.values() if not piece.reworks])
        keys = {piece.key: pairs[piece.key].key if piece.key in pairs else f"new {piece.key}" for piece in fresh}
        now, begun = {piece.key: piece for piece in rekeyed(fresh, keys)}, {piece.key for piece in self.begun}
        slices = [piece if as_it_is else self._steady(piece) for piece in now.values() if piece.key not in begun]
        covered = {id for piece in (*self.begun, *slices) for id in piece.requirements}
        for first in (piece for piece in self.begun if not piece.reworks):
            added = [id for id in now[first.key].requirements if id not in covered] if first.key in now else []
            covered.update(added)
            slices += self._rework(first, now.get(first.key), added)
        return self.numbered(slices)

    def numbered(self, slices: Sequence[Slice]) -> list[Slice]:
        """With the begun ones, in build order. Each new one gets the next id that no slice has had."""
        ordered, numbers = in_build_order([*blocked_within(self.begun), *slices]), count(self._last + 1)
        return rekeyed(ordered, {s.key: f"S{next(numbers)}" for s in ordered if s.key not in self.earlier})

    @property
    def keys_begun(self) -> set[str]:
        return {piece.key for piece in self.begun}

    def _steady(self, piece: Slice) -> Slice:
        old = self.earlier.get(piece.key)
        is_same = old and old.cut_from and set(old.requirements) == set(piece.requirements) and not self.outdated(old)
        return replace(old, blocked_by=piece.blocked_by) if old and is_same else piece

    def _rework(self, first: Slice, fresh: Slice | None, added: Sequence[str]) -> Iterator[Slice]:
        """`fresh` is how that slice would be cut today. Reworks that are begun count as built."""
        chain = [first, *(piece for piece in self.begun if piece.reworks == first.key)]
        built: dict[str, str] = {}
        for piece in chain:
            built |= {name: piece.cut_from.get(name, "") for name in (*piece.requirements, *piece.design)}
            built = {name: wording for name, wording in built.items() if name not in piece.retires}
        source = self._source
        outdated = [name for name, wording in built.items() if not source.still_has(name, wording)]
        instead = (new for id in outdated for new in (id, *source.ledger.in_place_of(id)))
        ids = list(dict.fromkeys([*(id for id in instead if id in source.requirements), *added]))
        sections = [name for name in outdated if name in source.design]
        gone = [name for name in outdated if name not in (*ids, *sections) and not name.startswith("N")]
        if not (ids or sections or gone):
            return
        checked = {fold(check) for piece in chain for check in piece.acceptance}
        checks: list[str] = [check for check in (fresh.acceptance if fresh else ()) if fold(check) not in checked]
        checks += [Text("{id} holds as it now reads.", id=id) for id in ids]
        checks += [Text("What was built follows “{heading}” as it now reads.", heading=name) for name in sections]
        checks += [Text("Nothing is left that served only {what}, which is retired.", what=name) for name in gone]
        delivers = Text(
            "{slice} was built before {what} changed. Bring it up to date, and keep the rest of it working.",
            slice=chain[-1].key,
            what=", ".join([*ids, *sections, *gone]),
        )
        waiting = (s.key for s in self.earlier.values() if s.reworks == first.key and s not in chain)
        model = fresh or first
        yield Slice(
            next(waiting, f"rework {first.key}"),
            translate(Text("Rework {slice}: {title}", slice=chain[-1].key, title=model.title), self._lang),
            translate(delivers, self._lang),
            tuple(translate(check, self._lang) for check in checks),
            tuple(ids),
            (chain[-1].key,),
            tuple(dict.fromkeys(name for name in (*sections, *model.design) if name in source.design)),
            model.findings,
            model.files,
            first.key,
            tuple(gone),
        )


def _paired(fresh: Sequence[Slice], earlier: Sequence[Slice]) -> dict[str, Slice]:
    """By a fresh slice's key, the earlier one that is the same piece of work."""

    def likeness(new: Slice, old: Slice) -> float:
        shared = len({*new.requirements} & {*old.requirements}) / len({*new.requirements, *old.requirements})
        return shared + (fold(new.title) == fold(old.title)) + (0.5 if new.key == old.key and shared else 0)

    pairs: dict[str, Slice] = {}
    scored = sorted(((likeness(new, old), new, old) for new in fresh for old in earlier), key=lambda one: -one[0])
    for score, new, old in scored:
        if score >= 0.5 and new.key not in pairs and old not in pairs.values():
            pairs[new.key] = old
    return pairs
