"""The written form of a decision and of the interview behind it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from orchestrator.domain.map import base
from orchestrator.domain.text import fold, one_line, remembered

# These words are stored in tickets. `listed` reads some of them back, so old spellings must stay readable.
CHINESE = {
    "Why": "理由",
    "Rejected": "未采纳",
    "Constraints, word for word": "约束（原话）",
    "Terms for the glossary": "写入术语表",
    "Kept for later": "留待以后",
    "Also said": "另外提到",
    "Brief": "缘起",
    "page": "页码",
    "sheet": "工作表",
    "slide": "幻灯片",
    "section": "章节",
    "beginning": "开头",
    "footnotes": "脚注",
    "endnotes": "尾注",
    "comments": "批注",
    "header": "页眉",
    "footer": "页脚",
    "All of these": "都可以",
    "Left unanswered": "尚未回答的问题",
    "Closing review": "收尾复核",
    "What do the decisions, taken together, get wrong or leave out?": "把所有决定放在一起看，有什么冲突或遗漏？",
    "Nothing further": "没有别的了",
    "Suggested on finishing": "收尾时的建议",
    "Recorded so far": "已记下的内容",
    "nothing to add": "没有补充",
    "does not know": "不知道",
    "said": "本人所说",
    "chosen": "本人选定",
    "accepted default": "接受的默认",
    "found": "查到",
    "Facts": "事实",
    "Commands run": "执行过的命令",
    "It was waiting for": "此前在等待",
    "Unblocks": "解除阻塞",
    "Variants": "各方案",
    "Chosen": "选定",
    "Claims": "论断",
    "Still unknown": "仍不清楚",
    "Branch": "分支",
    "Answers so far": "已有的回答",
    "Checklist": "待办清单",
    "Supplied by": "补充信息，来自",
    "Change asked for": "要求修改",
    "own words": "原话",
    "chose": "自己选定",
    "accepted": "采纳建议",
    "delegated": "委托决定",
    "amended default": "改过的默认",
    "Record this too?": "这些也记下吗？",
    "verified": "已核实",
    "cited": "有出处",
    "assumed": "未证实",
}
CONSTRAINTS = "Constraints, word for word"
ALSO_SAID = "Also said"
REOPENED = "**Reopened**"
ABOUT = " ← "


@dataclass(frozen=True)
class Exchange:
    """One question and the person's answer. A later exchange with the same id replaces it."""

    id: str
    question: str
    answer: str
    how: str = "chose"  # or accepted, delegated or edited; on an open card, "nothing to add" or "does not know"
    typed: bool = False  # their own words rather than an option
    lines: Sequence[str] = ()  # what the card proposed, each after its letter or number

    @property
    def manner(self) -> str:
        return "own words" if self.typed else self.how


def label(word: str, lang: str) -> str:
    return CHINESE[word] if base(lang) == "zh" else word


def section(heading: str, items: Iterable[str], lang: str) -> str:
    """A labelled list, or nothing if it would be empty."""
    lines = [f"- {one_line(item)}" for item in items if item.strip()]
    return "\n".join([f"**{label(heading, lang)}**", "", *lines]) if lines else ""


def typed_items(text: str) -> list[str]:
    """The lines of a list that a person has edited, with or without their bullets."""
    return [one_line(re.sub(r"^\s*[-*]\s", "", line)) for line in text.splitlines() if line.strip()]


def paragraphs(*parts: str) -> str:
    return "\n\n".join(part.strip() for part in parts if part.strip())


def transcript(exchanges: Sequence[Exchange], lang: str) -> str:
    parts = []
    for e in exchanges:
        proposed = "  \n".join(f"> {line}" for line in e.lines)
        parts += [f"**{one_line(e.question)}** ({label(e.manner, lang)})", proposed, e.answer]
    return paragraphs(*parts)


def how_decided(exchanges: Sequence[Exchange]) -> str:
    return ", ".join(how for how in ("chose", "accepted", "delegated") if any(e.how == how for e in exchanges))


def sentences(text: str) -> list[str]:
    # A single line break inside a paragraph is only wrapping, unless a list item or a table row follows.
    parts = re.split(r"(?<=[.!?])\s+(?![a-z0-9])|(?<=[。！？])|\n\s*\n|\n(?=\s*(?:[-*+|#]|\d+[.)]\s))", text)
    return [line for part in parts if (line := one_line(re.sub(r"^\s*(?:[-*+]|\d+[.)])\s+", "", part)))]


_folded = remembered(fold)


def quoted_words(quotation: str) -> str:
    return _folded(quotation).strip("\"'“”‘’「」.。 ")


def quotes(quotation: str, text: str) -> bool:
    """Whether the text holds these very words. "5 days" is not in "15 days", nor "10" in "10.5"."""
    words, text = quoted_words(quotation), _folded(text)
    return bool(words) and words in text and _stands_whole(words, text)


@lru_cache(maxsize=256)  # a text that repeats itself brings the same words again, and has many places to try
def _stands_whole(words: str, text: str) -> bool:
    at = text.find(words)
    while at >= 0:
        end = at + len(words)
        if not _runs_on(words[0], text[max(at - 2, 0) : at][::-1]) and not _runs_on(words[-1], text[end : end + 2]):
            return True
        at = text.find(words, at + 1)
    return False


def _runs_on(edge: str, beyond: str) -> bool:
    return bool(re.match(r"[.,]?\d", beyond) if edge.isdigit() else "a" <= edge <= "z" and re.match("[a-z]", beyond))


def listed(heading: str, answer: str) -> list[str]:
    """The items of a `section`, in whichever language it was written."""
    found = re.search(rf"(?m)^\*\*(?:{heading}|{CHINESE[heading]})\*\*\s*\n((?:- .*\n?)+)", answer)
    return [line[2:].strip() for line in found[1].splitlines()] if found else []


def substance(answer: str) -> str:
    """An answer less the parts of our own making that decide nothing."""
    asides: tuple[str, ...] = ("Why", "Rejected", "Kept for later", "Still unknown", "Terms for the glossary")
    asides += ("Variants", "Commands run", "Unblocks", "Claims", "Branch")
    names = "|".join(name for heading in asides for name in (heading, CHINESE[heading]))
    return re.sub(rf"(?m)^\*\*(?:{names})(?::\*\* .*|\*\*\s*\n(?:- .*\n?)+)", "", answer).strip()


def live_remarks(remarks: str) -> str:
    """Remarks made before a reopening may repeat the old answer, so only those since count."""
    return re.split(rf"(?m)^{re.escape(REOPENED)}", remarks)[-1].strip()


def supplied(remarks: str) -> list[str]:
    """The facts that a person gave to a waiting ticket."""
    return re.findall(rf"(?m)^\*\*(?:Supplied by|{CHINESE['Supplied by']}) .*?:\*\* (.*)", remarks)
