"""The written form of a decision and of the interview behind it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from orchestrator.domain.map import base
from orchestrator.domain.markdown import Block, Kind, as_item, blocks
from orchestrator.domain.text import one_line

LANGUAGES = ("en", "zh")  # text that is read back may have been written in any of them

# These words are stored in tickets. `listed` reads some of them back, so old spellings must stay readable.
CHINESE = {
    "Why": "理由",
    "Rejected": "未采纳",
    "Constraints, word for word": "约束（原话）",
    "Terms for the glossary": "写入术语表",
    "Kept for later": "留待以后",
    "Also said": "另外提到",
    "Brief": "缘起",
    "Kept private": "已私下保存",
    "The design": "设计",
    "Order of work": "实施顺序",
    "Checks that prove it": "验收检查",
    "What was measured": "实测与查证",
    "What the reviewers found": "评审发现",
    "Risks and assumptions": "风险与假设",
    "Changed after the last review": "最后一轮评审之后有改动",
    "Questions from the design": "设计提出的问题",
    "Recommended": "建议",
    "Accepted by": "接受人",
    "Still holds": "仍然成立",
    "Followed up": "已跟进",
    "Settle it by experiment.": "请用实验来确定。",
    "Experiment": "实验",
    "Experiments": "实验记录",
    "measured": "实测",
    "Left out, since it may hold something private.": "可能含有私密内容，未收录。",
    "Settled": "已了结",
    "Risks to decide on": "待定夺的风险",
    "Assumed": "假设",
    "Fixed": "已修正",
    "Asked": "已提问",
    "Risk": "列为风险",
    "risk": "风险",
    "Confirmed while charting": "绘制地图时确认的内容",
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
    "no longer there": "原文已不在",
    "Holds without": "缺少此依据仍成立",
    "assumed": "未证实",
}
CONSTRAINTS = "Constraints, word for word"
ALSO_SAID = "Also said"
CONFIRMED = "Confirmed while charting"
REOPENED = "**Reopened**"
ABOUT = " ← "
_ENGLISH = {chinese: english for english, chinese in CHINESE.items()}
# The parts of an answer that are of our own making and decide nothing.
BESIDE_THE_DECISION = (
    "Why", "Rejected", "Kept for later", "Still unknown", "Terms for the glossary",
    "Variants", "Commands run", "Unblocks", "Claims", "Branch",
)  # fmt: skip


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
    lines = [as_item(item.strip()) for item in items if item.strip()]
    return "\n".join([f"**{label(heading, lang)}**", "", *lines]) if lines else ""


def heading_of(block: Block) -> str:
    """Its words if it is a heading, or a line in bold type that serves as one. One of ours is given in English."""
    text = block.text
    if block.kind is Kind.PARAGRAPH and text.startswith("**") and text.endswith("**") and text.count("**") == 2:
        text = text[2:-2]
        if text.endswith((".", "。", "!")) or any(map(str.isdigit, text)):
            return ""  # a decision, in bold type
    elif block.kind is not Kind.HEADING:
        return ""
    return _ENGLISH.get(name := text.rstrip(" :："), name)


def headed_blocks(text: str) -> Iterator[tuple[str, Block]]:
    """Each block that says something, after its heading. A `section` of ours ends with its list."""
    heading, is_ours = "", False
    for block in blocks(text):
        if name := heading_of(block):
            heading, is_ours = name, name in CHINESE and block.kind is Kind.PARAGRAPH
        elif block.kind is not Kind.RULE and not (block.text.startswith("<!--") and block.text.endswith("-->")):
            if is_ours and block.kind is not Kind.ITEM:
                heading = ""
            is_field = block.kind is Kind.PARAGRAPH and block.text.startswith("**")  # as in **Branch:** name
            field = block.text[2:].partition(":** ")[0] if is_field else ""
            field = _ENGLISH.get(field, field)
            yield field if field in BESIDE_THE_DECISION else heading, block


def typed_items(text: str) -> list[str]:
    """The items of a list that a person has edited. A line that lacks its bullet is an item too."""
    lines, items = text.split("\n"), []
    for block in blocks(text):
        if block.kind is Kind.PARAGRAPH:
            items += block.text.split("\n")
        elif block.kind is Kind.ITEM:
            loose = [line for line in lines[block.start + 1 : block.end] if line[:1].strip()]
            items += ["\n".join(line for line in block.text.split("\n") if line not in loose), *loose]
        else:
            items.append("\n".join(lines[block.start : block.end]))
    return [item.strip() for item in items if item.strip()]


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


def listed(heading: str, answer: str) -> list[str]:
    """The items of a `section`, in whichever language it was written."""
    return [block.text for above, block in headed_blocks(answer) if above == heading and block.kind is Kind.ITEM]


def live_remarks(remarks: str) -> str:
    """Remarks made before a reopening may repeat the old answer, so only those since count."""
    return re.split(rf"(?m)^{re.escape(REOPENED)}", remarks)[-1].strip()


def supplied(remarks: str) -> list[str]:
    """The facts that a person gave to a waiting ticket."""
    return re.findall(rf"(?m)^\*\*(?:Supplied by|{CHINESE['Supplied by']}) .*?:\*\* (.*)", remarks)
