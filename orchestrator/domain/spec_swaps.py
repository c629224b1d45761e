"""One value put in another's place. A value that is merely gone may have been reworded, so it is not named here."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate

from orchestrator.domain.figures import bounded, labels, numbers, rough
from orchestrator.domain.wording import clauses, typed_sentences, words

SERIES = re.compile(r"(?<![\w'’-])[\w'’-]+(?:(?:,? (?:and|or|&) |, |/)[\w'’-]+)+")


def swaps(source: str, text: str, beside: str) -> Iterator[str]:
    """`beside` is whatever else the text was made from."""
    said = f"{source}\n{beside}"
    yield from (f"the value “{value}”" for value in (*_labels(source, text, said), *_members(source, text, said)))
    softened = (bounded(source) & rough(text)) - bounded(text) - rough(said)
    yield from (f"the limit of {number}, which is no estimate" for number in sorted(softened))
    own = numbers(source)
    yield from (f"what the number {number} belongs to" for number in _crossed(text, said) if number in own)


def _labels(source: str, text: str, said: str) -> Iterator[str]:
    """One for one: "not on Sunday" may well become "Monday to Saturday"."""
    before, after, given = labels(source), labels(text), labels(said)
    for slot, values in before.items():
        gone, new = values.keys() - after.get(slot, {}), after.get(slot, {}).keys() - given.get(slot, {})
        if len(gone) == len(new):
            yield from (values[value] for value in sorted(gone))


def _members(source: str, text: str, said: str) -> Iterator[str]:
    """Of a pair, only a name counts: "kids and adults" may well become "children and adults"."""
    replacing: dict[tuple[int, str], list[tuple[str, frozenset[str]]]] = {}  # by the place, and a word beside it
    for after, place in _with_one_lacking(text, said):
        for word in (own := words(" ".join(after))):
            replacing.setdefault((place, word), []).append((after[place], own))
    for before, place in _with_one_lacking(source, text):
        gone, own = before[place], words(" ".join(before))
        others = (other for word in own for other in replacing.get((place, word), ()))
        if any(
            (len(own & theirs) > 1 and gone != before[0]) or (_is_name(gone, source) and _is_name(new, text))
            for new, theirs in others
        ):
            yield gone


def _with_one_lacking(text: str, other: str) -> Iterator[tuple[list[str], int]]:
    """Each series of which the other text lacks just one member, and its place. A short form is the same word."""
    known = words(other)
    short = {start for word in known for start in accumulate(word)}

    def lacks(value: str) -> bool:
        own = [word for word in words(value) if not word.isdigit()]
        return bool(own) and not any(word in short or not known.isdisjoint(accumulate(word)) for word in own)

    for series in dict.fromkeys(SERIES.findall(text)):
        members = re.split(r",? (?:and|or|&) |, |/", series)
        if len(places := [place for place, value in enumerate(members) if lacks(value)]) == 1:
            yield members, places[0]


def _is_name(value: str, text: str) -> bool:
    return value[1:] != value[1:].lower() or (value[0].isupper() and bool(re.search(rf"[\w,:][ /]{value}", text)))


def _crossed(text: str, said: str) -> list[str]:
    """Two numbers, each of which now stands among the other's words and none of its own."""
    before, after = _company(said), _company(text)

    less = cache(frozenset.difference)  # the numbers of one clause share their company
    gained = {n: new for n in sorted(before.keys() & after.keys()) if (new := less(after[n], before[n]))}
    sought = frozenset().union(*set(gained.values()))
    wanted = cache(sought.intersection)
    owners: dict[str, list[str]] = {}
    for number in gained:
        for word in wanted(before[number]):
            owners.setdefault(word, []).append(number)

    def moved(one: str, other: str) -> bool:
        return bool(gained[one] & before[other]) and not after[one] & less(before[one], before[other])

    return [
        one
        for one, new in gained.items()
        if any(moved(one, other) and moved(other, one) for word in new for other in owners.get(word, ()))
    ]


def _company(text: str) -> dict[str, frozenset[str]]:
    """The words of the clauses that each number stands in."""
    found: dict[str, set[frozenset[str]]] = {}
    for clause in (c for line in text.splitlines() for sentence in typed_sentences(line) for c in clauses(sentence)):
        company = frozenset(word for word in words(clause) if not word.isdigit())
        for number in numbers(clause):
            found.setdefault(number, set()).add(company)
    return {number: sets.pop() if len(sets) == 1 else frozenset().union(*sets) for number, sets in found.items()}
