"""The numbers in a text, however they are written."""

from __future__ import annotations

import re
from collections.abc import Iterable

from orchestrator.domain.text import fold

_WORDS = "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: n for n, word in enumerate(_WORDS.split(), 2)} | {
    word: n * 10 for n, word in enumerate(_TENS.split(), 2)
}
DIGITS = {sign: value for value, sign in enumerate("一二三四五六七八九", 1)} | {"两": 2}
UNITS = r"second|minute|hour|day|night|week|month|year|percent|%|kg|km|[kmgt]b\b|秒|分钟|小时|天|周|个月|年|元|块|万|岁"


def numbers(text: str) -> set[str]:
    """In digits. "One" and 一 are too often no number at all to count."""
    text = fold(text)
    spelt = {str(NUMBER_WORDS[word]) for word in re.findall(r"[a-z]+", text) if word in NUMBER_WORDS}
    for tens, ten, ones in re.findall(
        rf"(?<![周期第])([二三四五六七八九]?)(十?)([一二两三四五六七八九]?)(?={UNITS}|[个人次份名])", text
    ):
        value = DIGITS.get(tens, 1) * 10 + DIGITS.get(ones, 0) if ten else DIGITS.get(ones or tens, 0)
        spelt |= {str(value)} if value > 1 else set()
    written = (re.sub(r",(?=\d{3})", "", number) for number in re.findall(r"\d+(?:[.,]\d+)*", text))
    return spelt | {re.sub(r"(?<=\d)\.0+$|^0+(?=\d)", "", number) for number in written}


def measures(text: str) -> set[tuple[str, str]]:
    """Each number that has a unit, with that unit."""
    found = re.findall(rf"(\d+(?:[.,]\d+)*)[ -]?({UNITS})", fold(text))
    return {(min(numbers(number)), {"块": "元", "percent": "%"}.get(unit, unit)) for number, unit in found}


def invented_numbers(text: str, sources: Iterable[str]) -> list[str]:
    source = "\n".join(sources)
    known = numbers(source) | {
        str(value) for sign, value in {**DIGITS, "十": 10, "one": 1}.items() if sign in fold(source)
    }
    return sorted(numbers(text) - known)
