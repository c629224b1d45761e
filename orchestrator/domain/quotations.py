"""What code can prove of two texts: that one quotes the other, what no quotation covers, which figures differ."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

from orchestrator.domain.markdown import Kind, blocks, spans
from orchestrator.domain.text import fold, remembered

SHORTEST_EVIDENCE = 8  # bytes; a word or two would be found almost anywhere
_WORD = re.compile(r"[\u3040-\u9fff]|\d+(?:[.,:]\d+)*|[^\W\d_\u3040-\u9fff]+")
_SENTENCE_END = re.compile(r"(?<=[.!?;])(?<!\b\w\.\w\.)\s+|(?<=[。！？；])")
_CLAUSE_END = re.compile(r",\s|[，、]")

_folded = remembered(lambda text: fold(text).replace("’", "'"))


def quotes(quotation: str, text: str) -> bool:
    """Whether the text holds these very words. "5 days" is not in "15 days", nor "10" in "10.5"."""
    quoted, text = _folded(quotation).strip("\"'“”‘「」.。 "), _folded(text)
    return bool(quoted) and quoted in text and _stands_whole(quoted, text)


@lru_cache(maxsize=256)  # a text that repeats itself brings the same words again, and has many places to try
def _stands_whole(quoted: str, text: str) -> bool:
    at = text.find(quoted)
    while at >= 0:
        end = at + len(quoted)
        if not _runs_on(quoted[0], text[max(at - 2, 0) : at][::-1]) and not _runs_on(quoted[-1], text[end : end + 2]):
            return True
        at = text.find(quoted, at + 1)
    return False


def _runs_on(edge: str, beyond: str) -> bool:
    return bool(re.match(r"[.,]?\d", beyond) if edge.isdigit() else "a" <= edge <= "z" and re.match("[a-z]", beyond))


def _pieces(quotation: str) -> list[str]:
    return [piece for piece in re.split(r"\.{3}|…+", quotation) if piece.strip()]


def is_quoted(quotation: str, text: str) -> bool:
    """An ellipsis may stand for words that were left out."""
    pieces = _pieces(quotation)
    return bool(pieces) and all(quotes(piece, text) for piece in pieces)


def too_short(quotation: str) -> bool:
    return len(quotation.strip().encode(errors="replace")) < SHORTEST_EVIDENCE


@remembered
def words(text: str) -> tuple[str, ...]:
    """In Chinese, each character is one."""
    return tuple(_WORD.findall(fold(text)))


def share(text: str, source: str) -> float:
    """How many of the text's words the source has too, from 0 to 1."""
    own = set(words(text))
    return len(own.intersection(words(source))) / len(own) if own else 1


@remembered  # a long answer is compared with each statement that rests on it
def figures(text: str) -> frozenset[str]:
    """1,200.50 and 1200.5 are one."""
    found = re.findall(r"\d+(?:\.\d+)?", re.sub(r"(?<=\d),(?=\d{3})", "", fold(text)))
    return frozenset((figure.rstrip("0").rstrip(".") if "." in figure else figure).lstrip("0") for figure in found)


def typed_sentences(typed: str) -> list[str]:
    """What somebody typed, in parts that can be taken one at a time. A table, a step or code is one."""
    parts: list[str] = []
    for block in blocks(typed):
        if block.kind in (Kind.TABLE, Kind.CODE, Kind.STEP) or "\n " in block.text:
            parts.append("\n".join(typed.split("\n")[block.start : block.end]))
            continue
        inside = {at for span in spans(block.text) for at in range(span.start + 1, span.end)}
        ends = [0, *(end.end() for end in _SENTENCE_END.finditer(block.text) if end.start() not in inside), None]
        parts += [block.text[start:end] for start, end in pairwise(ends)]
    return [part.strip() for part in parts if words(part)]


def without_sentences(typed: str, quotations: Iterable[str]) -> str:
    """Less each sentence that one of the quotations touches."""
    parts = [part for quotation in quotations for piece in _pieces(quotation) for part in typed_sentences(piece)]
    for sentence in typed_sentences(typed) if parts else ():
        if any(quotes(part, sentence) or quotes(sentence, part) for part in parts):
            typed = typed.replace(sentence, "")
    return typed.strip()


def unquoted(typed: str, quotations: Iterable[str]) -> list[str]:
    """The sentences with a clause, or a few words on end, that no quotation takes up."""
    every = words(typed)
    spelled, covered = f" {' '.join(every)} ", bytearray(len(every))
    for piece in {words(piece) for quotation in quotations for piece in _pieces(quotation)} - {()}:
        at = index = 0
        while (found := spelled.find(f" {' '.join(piece)} ", at)) >= 0:
            index += spelled.count(" ", at, found)
            covered[index : index + len(piece)] = b"\1" * len(piece)
            at, index = found + len(" ".join(piece)) + 1, index + len(piece)
    skipped, at, index = [], 0, 0
    for sentence in typed_sentences(typed):
        found = spelled.find(f" {' '.join(words(sentence))} ", at)
        if found >= 0:
            at, index = found, index + spelled.count(" ", at, found)
        if found < 0 or _has_a_gap(sentence, covered[index : index + len(words(sentence))]):
            skipped.append(sentence)
    return skipped


def _has_a_gap(sentence: str, covered: bytearray) -> bool:
    """One word between two quotations only joins them, unless it is a figure."""
    if blocks(sentence)[0].kind is Kind.STEP:
        covered[0] = 1  # its number
    at = 0
    for clause in filter(None, map(words, _CLAUSE_END.split(sentence))):
        marks, at = covered[at : at + len(clause)], at + len(clause)
        gap = b"\0" * (2 if max(clause) < "\u3040" else 3)
        lost_figure = any(word[0].isdigit() and not mark for word, mark in zip(clause, marks, strict=False))
        if not any(marks) or gap in marks or lost_figure:
            return True
    return False
