"""The numbers in a text, however they are written."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache

from orchestrator.domain.text import fold, remembered

_WORDS = "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: n for n, word in enumerate(_WORDS.split(), 2)} | {
    word: n * 10 for n, word in enumerate(_TENS.split(), 2)
}
DIGITS = {sign: value for value, sign in enumerate("一二三四五六七八九", 1)} | {"两": 2}
UNITS = r"second|minute|hour|day|night|week|month|year|percent|%|kg|km|[kmgt]b\b|秒|分钟|小时|天|周|个月|年|元|块|万|岁"
NUMBER = r"\d+(?:[.,]\d+)*"
BOUND = (
    r"\b(?:at (?:most|least)|(?:no|not|never) (?:\w+ )?(?:(?:more|less|fewer|later|longer) than|over|exceed)|up to"
    r"|within|under|max(?:imum)?|minimum|capped at|limit(?:ed to)?)|[≤≥]|最[多少迟晚]|至[多少]|不得?(?:超过|少于)|上限"
)
_DAYS = (
    "mon(?:days?)? tue(?:s|sdays?)? wed(?:nesdays?)? thu(?:rs?|rsdays?)? fri(?:days?)? sat(?:urdays?)? sun(?:days?)?"
)
_MONTHS = """jan(?:uary)? feb(?:ruary)? mar(?:ch)? apr(?:il)? may june? july? aug(?:ust)? sep(?:t|tember)? oct(?:ober)?
nov(?:ember)? dec(?:ember)?"""
MONTHS = [
    rf"\b{name}\b|(?<!十){sign}月"
    for name, sign in zip(_MONTHS.split(), [*"一二三四五六七八九十", "十一", "十二"], strict=True)
]
WEEKDAYS = [
    rf"\b{name}\b|(?:周|星期|礼拜){sign}" for name, sign in zip(_DAYS.split(), [*"一二三四五六", "[日天]"], strict=True)
]
CURRENCIES = [r"£|gbp|pounds?|quid|英镑", r"\$|usd|dollars?|美元", r"€|eur(?:os?)?\b|欧元", r"¥|cny|rmb|yuan|元|块"]
LABELS = {  # where the value, X, may stand, and beside which number, N
    "weekday": (["X"], WEEKDAYS),
    "month": (["X", "N(?:st|nd|rd|th)? (?:of )?X"], MONTHS),
    "currency": (["X ?N", "N[k万]? ?X"], CURRENCIES),
    "time": ([r"N(?::\d\d)? ?X", "X ?N[点:]"], [r"a\.?m\b|上午|早上", r"p\.?m\b|下午|晚上"]),
}


def numbers(text: str) -> set[str]:
    """In digits. "One" and 一 are too often no number at all to count."""
    text = fold(text)
    spelt = {str(NUMBER_WORDS[word]) for word in re.findall(r"[a-z]+", text) if word in NUMBER_WORDS}
    for tens, ten, ones in re.findall(
        rf"(?<![周期第])([二三四五六七八九]?)(十?)([一二两三四五六七八九]?)(?={UNITS}|[个人次份名])", text
    ):
        value = DIGITS.get(tens, 1) * 10 + DIGITS.get(ones, 0) if ten else DIGITS.get(ones or tens, 0)
        spelt |= {str(value)} if value > 1 else set()
    written = (re.sub(r",(?=\d{3})", "", number) for number in re.findall(NUMBER, text))
    return spelt | {re.sub(r"(?<=\d)\.0+$|^0+(?=\d)", "", number) for number in written}


def measures(text: str) -> set[tuple[str, str]]:
    """Each number that has a unit, with that unit."""
    found = re.findall(rf"({NUMBER})[ -]?({UNITS})", fold(text))
    return {(min(numbers(number)), {"块": "元", "percent": "%"}.get(unit, unit)) for number, unit in found}


def invented_numbers(text: str, sources: Iterable[str]) -> list[str]:
    return sorted(numbers(text) - _known_numbers("\n".join(sources)))


@remembered
def _known_numbers(source: str) -> frozenset[str]:
    signs, folded = {**DIGITS, "十": 10, "one": 1}, fold(source)
    return frozenset(numbers(source) | {str(value) for sign, value in signs.items() if sign in folded})


def bounded(text: str) -> set[str]:
    """The numbers that are given as a most or a least."""
    return _qualified(text, BOUND, r"max(?:imum)?\b|minimum|at (?:most|least)|or (?:less|fewer|more)|以[内上下]")


def rough(text: str) -> set[str]:
    return _qualified(text, r"\b(?:about|around|roughly|approx\w*\.?|circa)|~|约|大概", r"or so\b|ish\b|左右")


def _qualified(text: str, before: str, after: str) -> set[str]:
    figure = rf"({NUMBER}|\b(?:{'|'.join(NUMBER_WORDS)})\b)"
    found = re.findall(rf"(?:{before}) ?(?:of |is )?[£$€¥]?{figure}", fold(text))
    found += re.findall(rf"{figure} ?(?:[a-z]+ ){{0,2}}?[\u4e00-\u9fff]{{0,2}}?(?:{after})", fold(text))
    return numbers(" ".join(found))


def labels(text: str) -> dict[str, dict[str, str]]:
    """Weekdays, months, currencies and halves of the day: for each place that one can fill, each as it was written."""
    found: dict[str, dict[str, str]] = {}
    text = fold(text)
    for kind, value, pattern in _label_patterns():
        for match in pattern.finditer(text):
            slot = f"{kind} {min(numbers(match[1])) if match.groups() else ''}"
            found.setdefault(slot, {})[str(value)] = match[0]
    return found


@cache
def _label_patterns() -> list[tuple[str, int, re.Pattern[str]]]:
    return [
        (kind, value, re.compile(pattern.replace("X", f"(?:{spelling})").replace("N", f"({NUMBER})")))
        for kind, (beside, values) in LABELS.items()
        for value, spelling in enumerate(values)
        for pattern in beside
    ]
