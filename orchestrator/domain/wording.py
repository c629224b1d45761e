"""How far one text says what another does, judged by their words. It knows English and Chinese best."""

from __future__ import annotations

import re
from collections.abc import Iterable, Set

from orchestrator.domain.decision import sentences
from orchestrator.domain.quotations import Parts
from orchestrator.domain.text import fold, remembered

_FILLER = """the and but for with that this these those are was were will would shall should must may can could has have
had its they them their there then than our you your who what when which each every any all also just only from into
out per not does did been being get gets yes yeah okay fine good sure thanks please really actually well about think
want need needs like make one some very more rest else otherwise sounds right though still too now let lets don"""
FILLER = {*_FILLER.split(), *"的了是在和与或也就都要会我们你他她它这那个有不吧啊呢嗯好对行可以其余别还得把被给为及等"}
NEGATION = re.compile(r"\b(?:no|not|never|none|nothing|nobody|cannot|without)\b|n['’]t\b|[不没无禁别勿]")
DONT_KNOW = re.compile(
    r"(?:(?:honestly|sorry|hmm|um|well|i|i'm|i am|really|just)\W+)*"
    r"(?:(?:don'?t|do not) know|dunno|idk|(?:have )?no (?:idea|clue)|not sure|unsure)(?: yet| really| sorry)?"
    r"|(?:这个?|我|也|还|真的?|暂时)*(?:不知道|不清楚|不确定|说不好|没想好)[啊呢]?"
)
NEW_WORDS = 3  # with this many, a restatement says something that its source did not


@remembered
def words(text: str) -> frozenset[str]:
    """The words that carry meaning, cut to their stems. In Chinese, each character is one."""
    found = re.findall(r"[\u3040-\u9fff]|\d+|[^\W\d_\u3040-\u9fff]{3,}", re.sub(r"(?<=\d),(?=\d{3})", "", fold(text)))
    return frozenset(re.sub(r"(?<=...)(?:ing|ed|es|s|e)$", "", word)[:5] for word in found if word not in FILLER)


def weight(found: Iterable[str]) -> float:
    return sum(0.5 if "\u3040" <= word <= "\u9fff" else 1 for word in found)


def share(text: str, source: Set[str]) -> float:
    """How much of the text is in those words."""
    own = words(text)
    return len(own & source) / len(own) if own else 1


@remembered
def _denies(text: str) -> bool:
    return bool(NEGATION.search(fold(text)))


def goes_beyond(text: str, source: str) -> bool:
    return (_denies(text) and not _denies(source)) or weight(words(text) - words(source)) >= NEW_WORDS


def typed_sentences(typed: str) -> list[str]:
    """People who type quickly begin a sentence without a capital."""
    return [part for whole in sentences(typed) for part in re.split(r"(?<=[.!?])(?<!\b\w\.\w\.)\s+", whole)]


def clauses(sentence: str) -> list[str]:
    return re.split(r"[;；，]|,\s| (?:and|but) ", sentence)


@remembered
def _clauses_of(typed: str) -> Parts:
    return Parts(clause for sentence in typed_sentences(typed) for clause in clauses(sentence))


def is_asserted(quotation: str, typed: str) -> bool:
    """Not if the words are part of a question, or of saying that they do not know."""
    around = [fold(clause).replace("’", "'") for clause in _clauses_of(typed).around(quotation)]
    return not around or not all(clause.endswith("?") or DONT_KNOW.match(clause) for clause in around)


def drops_a_negation(text: str, quotation: str, typed: str) -> bool:
    around, own = _clauses_of(typed).around(quotation), words(text)
    return not _denies(text) and any(_denies(clause) and words(clause) & own for clause in around)


def does_not_know(text: str) -> bool:
    return bool(DONT_KNOW.fullmatch(fold(text).replace("’", "'").strip(" .,!。…")))


def unused(typed: str, used: Iterable[str]) -> list[str]:
    """The sentences with a clause that none of `used` takes up. A question, or a bare "fine", is not meant to be."""
    known = words("\n".join(used))

    def missed(clause: str) -> bool:
        left = words(clause) - known
        figure = any(word.isdigit() for word in left) and len(words(clause)) > 1
        return not does_not_know(clause) and (figure or (weight(left) >= 2 and share(clause, known) < 0.5))

    stated = (sentence for sentence in typed_sentences(typed) if not sentence.endswith(("?", "？")))
    return [s for s in stated if any(map(missed, clauses(s)))]
