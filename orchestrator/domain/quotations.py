"""Finds a quotation in a text, and the parts of a text that it overlaps."""

from __future__ import annotations

import re
from collections.abc import Iterable

from orchestrator.domain.decision import quoted_words, quotes
from orchestrator.domain.text import fold, remembered

RUN = 6  # characters


@remembered
def _pieces(quotation: str) -> tuple[str, ...]:
    return tuple(piece for piece in re.split(r"\.{3}|…+", quotation.replace("’", "'")) if piece.strip())


def is_quoted(quotation: str, text: str) -> bool:
    """An ellipsis may stand for words that were left out."""
    pieces = _pieces(quotation)
    return bool(pieces) and all(quotes(piece, text.replace("’", "'")) for piece in pieces)


def _runs(text: str, length: int = RUN) -> set[str]:
    return {text[at : at + length] for at in range(len(text) - length + 1)}


class Parts:
    """One text can quote another only if that has its rarest run of characters, so few need to be compared."""

    def __init__(self, parts: Iterable[str]) -> None:
        self._all = list(dict.fromkeys(parts))
        self._having: dict[str, list[str]] = {}
        self._known_by: dict[str, list[str]] = {}
        for part in self._all:
            for run in _runs(fold(part.replace("’", "'"))):
                self._having.setdefault(run, []).append(part)
        for part in self._all:
            self._known_by.setdefault(self._rarest(part), []).append(part)

    def _rarest(self, quotation: str) -> str:
        """All its longest piece, if that is shorter than a run."""
        words = max(map(quoted_words, _pieces(quotation)), key=len, default="")
        return min(_runs(words), key=lambda run: len(self._having.get(run, ())), default=words)

    def around(self, quotation: str) -> list[str]:
        """Those that hold the quotation, or that it holds."""
        text, rarest = fold(quotation.replace("’", "'")), self._rarest(quotation)
        outer = self._having.get(rarest, ()) if len(rarest) == RUN else self._all
        inner = (part for n in range(1, RUN + 1) for run in _runs(text, n) for part in self._known_by.get(run, ()))
        return [p for p in outer if is_quoted(quotation, p)] + [p for p in inner if is_quoted(p, quotation)]
