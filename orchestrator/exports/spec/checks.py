"""What a spec must keep from its sources, and what it may not add."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Set
from functools import cache
from itertools import accumulate

from orchestrator.domain.amending import NOTES
from orchestrator.domain.figures import bounded, invented_numbers, labels, measures, numbers, rough
from orchestrator.domain.text import fold
from orchestrator.domain.wording import NEGATION, clauses, share, typed_sentences, weight, words
from orchestrator.exports.spec.parts import Requirement
from orchestrator.exports.spec.sources import Source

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


FORBIDS = re.compile(
    NEGATION.pattern + r"|\b(?:nor|neither|ban\w*|forbid\w*|prohibit\w*|exclu\w+|only|at most)\b|[免仅只未非]"
)
ABOUT_THE_TALK = re.compile(r"\b(?:i|i'm|i've|me|you|you're|your)\b|[我你您]")
OPPOSITES = (
    (r"at least|minimum|no (?:less|fewer)|至少|最少", r"at most|maximum|no more|up to|至多|最多"),
    (r"\bbefore\b|之前|以前", r"\bafter\b|之后|以后"),
    (r"\b(?:over|above)\b|以上", r"\b(?:under|below)\b|以下"),
)
JOINING = "with|without|for|from|in|on|at|by|to|not|no|so|but|then|plus|except|like|both|which|who|if"
GOES_ON = rf"(?:\w+ing(?! (?:and|or) )|{JOINING}) "
VALUE = rf"(?!{GOES_ON})[\w£$€%'’-]+(?: [\w£$€%'’-]+)?"
WORD = r"[\w£$€%'’-]+"
LISTED = re.compile(  # the last branch passes over a long run of commas, which would be tried again from each member
    rf"(?<!{WORD[:-1]})(?:({WORD}(?:, {VALUE})+,? (?:and|or) {WORD}|{WORD} or (?:an? |the |by )?{WORD})"
    rf"|{WORD}(?:, {VALUE}){{20,}}(?=, ))"
)
BARE_LIST = re.compile(rf"(?:: |\(|\bare )({VALUE}(?:, {VALUE}){{2,}})(?=[.;)]|$)")
ACRONYMS = re.compile(r"\b[A-Z][A-Z\d]+ and [A-Z][A-Z\d]+\b")
STRANGE = 4  # words that the whole map lacks; with this many, a requirement says something new


def listed_values(text: str) -> list[str]:
    """The members of a list, and whatever is quoted or set as code. Numbers have a check of their own."""
    values = re.findall(r'`([^`]+)`|[“「"]([^”」"]{1,40})[”」"]', text)
    found = [value for pair in values for value in pair if value]
    whole = re.sub(r"(?<=\d)[.,]\d+", "", text)
    for listing in (*LISTED.findall(whole), *BARE_LIST.findall(whole), *ACRONYMS.findall(whole)):
        found += re.split(r",? (?:and|or) |, ", listing)
    for listing in re.findall(r"\w{1,2}(?:、\w{1,6}(?=、))*、\w{1,2}|\w{1,2}或者?\w{1,2}", text):
        found += re.split("、|或者?", listing)
    return [value for value in found if words(value) and not re.fullmatch(r"[\W\d]+", value)]


def losses(source: str, text: str, beside: str = "") -> Iterator[str]:
    """What the text has lost or altered of the source. It may be worded afresh, and hold what is `beside` it."""
    yield from swaps(source, text, beside)
    if missing := invented_numbers(source, [text]):
        yield f"the number {', '.join(missing)}"
    kept = measures(text)
    with_a_unit = {number for number, _ in kept}
    for number, unit in measures(source) - kept:
        if number in with_a_unit:
            yield f"the unit of {number} ({unit})"
    forbidding = words(" ".join(part for part in typed_sentences(text) if FORBIDS.search(fold(part))))
    for clause in clauses(source):
        if NEGATION.search(fold(clause)) and words(clause) and share(clause, forbidding) < 0.34:
            yield f"the prohibition “{clause.strip()}”"
    known = words(text)
    yield from (f"the value “{value}”" for value in listed_values(source) if share(value, known) < 0.5)
    for one, other in (*OPPOSITES, *(pair[::-1] for pair in OPPOSITES)):
        said, turned = (re.search(one, fold(source)), re.search(other, fold(text)))
        if said and turned and not re.search(other, fold(source)) and not re.search(one, fold(text)):
            yield f"the sense of “{said[0]}”"
    if share(source, known) < 0.25:
        yield "most of what it says"


def requirement_faults(
    sources: Sequence[Source],
    requirements: Sequence[Requirement],
    left_out: Mapping[str, Sequence[str]],
    optional: Collection[str],
    vocabulary: Set[str],
) -> list[str]:
    """`left_out` has, by a source's id, the words in it that were only a remark."""
    faults = [fault for n, r in enumerate(requirements, 1) for fault in _inventions(n, r, vocabulary)]
    citing: dict[str, list[Requirement]] = {}
    for requirement in requirements:
        for source in requirement.sources:
            citing.setdefault(source.id, []).append(requirement)
    for source in sources:
        faults += _remark_faults(source, left_out.get(source.id, ()))
        rest = _less(source.text, left_out.get(source.id, ()))
        if source.id not in citing:
            if not (source.aside or source.id in optional) and (
                source.whose or source.block or words(rest) or rest == source.text
            ):
                faults.append(f"No requirement covers {source.id}: {source.text[:200]}")
        elif not source.block and source.id not in optional:
            text = " ".join(r.text for r in citing[source.id])
            beside = "\n".join(s.text for r in citing[source.id] for s in r.sources if s != source)
            if lost := dict.fromkeys(losses(rest, text, beside)):
                faults.append(f"{source.id} has lost {'; '.join(lost)}. It reads: {source.text[:400]}")
    covered = {s.ref for s in sources if s.id in citing or s.id in optional or s.aside}
    dropped = dict.fromkeys(source.ref for source in sources if source.ref not in covered and source.ref != NOTES)
    return faults + [f"No requirement covers {ref}, whose decision cannot all be a remark." for ref in dropped]


def _inventions(number: int, requirement: Requirement, vocabulary: Set[str]) -> Iterator[str]:
    cited = [f"{source.heading} {source.text}" for source in requirement.sources]
    reads = f"It reads: {requirement.text[:200]}"  # the model's list has no numbers
    if not cited:
        yield f"Requirement {number} must cite the sources that it comes from. {reads}"
    elif invented := invented_numbers(requirement.text, cited):
        yield f"Requirement {number} has numbers that its sources do not: {', '.join(invented)}. {reads}"
    elif weight(words(requirement.text) - vocabulary) >= STRANGE or _is_unrelated(requirement, cited):
        advice = "Keep closer to their words, or drop it."
        yield f"Requirement {number} says things that its sources do not. {advice} {reads}"


def _is_unrelated(requirement: Requirement, cited: Iterable[str]) -> bool:
    only_leads = all(source.block for source in requirement.sources)
    return not only_leads and share(requirement.text, words(" ".join(cited))) < 0.15


def _less(text: str, remarks: Iterable[str]) -> str:
    for remark in remarks:
        text = re.sub(re.escape(remark.strip(" .。")), "", text, flags=re.IGNORECASE)
    return text


def _remark_faults(source: Source, remarks: Iterable[str]) -> Iterator[str]:
    for remark in remarks:
        if source.block or fold(remark.strip(" .。")) not in fold(source.text):
            yield f"“{remark}” is not a remark in {source.id}. Copy the words exactly."
        elif not source.aside and (
            re.search(r"\d", remark) or (binds(remark) and not ABOUT_THE_TALK.search(fold(remark)))
        ):
            yield f"“{remark}” holds a number, a prohibition or a list, so it cannot be left out of {source.id}."


def binds(text: str) -> bool:
    return bool(numbers(text) or NEGATION.search(fold(text)) or listed_values(text))
