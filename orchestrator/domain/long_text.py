"""A long text in which many short ones are looked for."""

from __future__ import annotations

from collections.abc import Iterator

_PIECE = 8  # characters


class LongText:
    """Whatever occurs in it is made of its pieces, but for the ends. That rules most out without a search."""

    def __init__(self, text: str) -> None:
        self._text, self._pieces = text, set(_pieces(text, 0))

    def __contains__(self, part: str) -> bool:
        return any(self._pieces.issuperset(_pieces(part, start)) for start in range(_PIECE)) and part in self._text


def _pieces(text: str, start: int) -> Iterator[str]:
    return (text[at : at + _PIECE] for at in range(start, len(text) - _PIECE + 1, _PIECE))
