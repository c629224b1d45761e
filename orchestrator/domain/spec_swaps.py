"""One value put in another's place. A value that is merely gone may have been reworded, so it is not named here."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import permutations

from orchestrator.domain.figures import bounded, labels, numbers, rough
from orchestrator.domain.wording import clauses, typed_sentences, words

SERIES = re.compile(r"[\w'’-]+(?:(?:,? (?:and|or|&) |, |/)[\w'’-]+)+")


def swaps(source: str, text: str, beside: str) -> Iterator[str]:
    """`beside` is whatever else the text was made from."""
    said = f"{source}\n{beside}"
    yield from (f"the value “{value}”" for value in (*_labels(source, text, said), *_members(source, text, said)))
    softened = (bounded(source) & rough(text)) - bounded(text) - rough(said)
    yield from (f"the limit of {number}, which is no estimate" for number in sorted(softened))
    yield from (f"what the number {number} belongs to" for number in _crossed(text, said) if number in numbers(source))


def _labels(source: str, text: str, said: str) -> Iterator[str]:
    """One for one: "not on Sunday" may well become "Monday to Saturday"."""
    before, after, given = labels(source), labels(text), labels(said)
    for slot, values in before.items():
        gone, new = values.keys() - after.get(slot, {}), after.get(slot, {}).keys() - given.get(slot, {})
        if len(gone) == len(new):
            yield from (values[value] for value in sorted(gone))


def _members(source: str, text: str, said: str) -> Iterator[str]:
    """Of a pair, only a name counts: "kids and adults" may well become "children and adults"."""
    for before in _series(source):
        for after in _series(text):
            gone, new = [v for v in before if _lacks(text, v)], [v for v in after if _lacks(said, v)]
            kept = words(" ".join(before)) & words(" ".join(after))
            if len(gone) == len(new) == 1 and before.index(gone[0]) == after.index(new[0]):
                named = _is_name(gone[0], source) and _is_name(new[0], text)
                if (kept and named) or (len(kept) > 1 and gone[0] != before[0]):
                    yield gone[0]


def _series(text: str) -> list[list[str]]:
    return [re.split(r",? (?:and|or|&) |, |/", series) for series in SERIES.findall(text)]


def _lacks(text: str, value: str) -> bool:
    """A short form, such as "docs", is the same word."""
    own = {word for word in words(value) if not word.isdigit()}
    return bool(own) and not any(a.startswith(b) or b.startswith(a) for a in own for b in words(text))


def _is_name(value: str, text: str) -> bool:
    return value[1:] != value[1:].lower() or (value[0].isupper() and bool(re.search(rf"[\w,:][ /]{value}", text)))


def _crossed(text: str, said: str) -> list[str]:
    """Two numbers, each of which now stands among the other's words and none of its own."""
    before, after = _company(said), _company(text)

    def moved(one: str, other: str) -> bool:
        return bool(after[one] & (before[other] - before[one])) and not after[one] & (before[one] - before[other])

    pairs = permutations(sorted(before.keys() & after.keys()), 2)
    return list(dict.fromkeys(one for one, other in pairs if moved(one, other) and moved(other, one)))


def _company(text: str) -> dict[str, set[str]]:
    """The words of the clauses that each number stands in."""
    found: dict[str, set[str]] = {}
    for clause in (c for line in text.splitlines() for sentence in typed_sentences(line) for c in clauses(sentence)):
        for number in numbers(clause):
            found.setdefault(number, set()).update(word for word in words(clause) if not word.isdigit())
    return found
