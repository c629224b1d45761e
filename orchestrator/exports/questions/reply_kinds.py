"""What somebody's reply to a question does, judged by its English or Chinese words: put it off, agree or object."""

from __future__ import annotations

import re

from orchestrator.domain.text import fold
from orchestrator.domain.wording import does_not_know

_NOTHING = re.compile(r"[\W_]*(?:tbd|tbc|unknown|pass|待定)?[\W_]*")
_COURTESY = re.compile(
    r"(?:hi|hello|dear|hey)(?: \w+){0,2}|(?:so |i'm |i am )?sorry(?: \w+| for .*| about .*)?|hmm+|well|ok(?:ay)?"
    r"|good question"
    r"|(?:many )?thank(?:s| you)(?: for .*)?|.{0,4}[你您]好|抱歉|不好意思|对不起|好的|收到|(?:谢谢|感谢).*"
)
_AWAY = re.compile(
    r"\bout of (?:the )?office\b(?! hours)|\bauto(?:matic|mated)?[- ]?(?:reply|response)|自动回复|不在办公室"
    r"|^(?:i'm |i am |i'll be |i will be )?(?:currently )?(?:away|on (?:\w+ )?(?:leave|holiday|vacation))"
    r"(?: (?:until|till|this|at the moment)\b|$)|^我?(?:目前|现在)?正?在?(?:休假|出差|外出)(?:中|$|[到至])"
)
_LATER = re.compile(
    r"\b(?:get|come|getting) back to you\b|^(?:i|we)?(?:'ll| ?will) let you know\b|^(?:please )?see (?:\w+ ){0,3}below"
    r"|^(?:(?:i|we)?(?:'ll| ?will)(?: have to| need to)?|(?:i |we )?(?:need|have) to|let me) "
    r"(?:(?:double.)?check|find out|look into|look it up|think|confirm|reply|answer|tell you|ask)\b"
    r"(?! (?:\w+ ){1,3}(?:to|in)\b| (?:each|every)\b)"
    r"|^(?:i'm |i am |we're )?still (?:checking|waiting|thinking)|\b(?:can't|cannot) (?:say|tell)(?: you)?(?: yet)?$"
    r"|^(?:i |we )?(?:haven't|have not|not) (?:yet )?(?:decided|heard|checked)|^too (?:early|soon) to|^leave it with me"
    r"|(?:回复|答复|告诉)[你您]|[给跟][你您](?:回复|答复|回话|消息)|再(?:回复|答复|说)吧?$|^(?:稍后|晚点|回头)(?:回复|答复)"
    r"|^(?:让我|我)[得要先再去]*(?:(?:查|问|确认|核实|想|考虑)一?下|查查|问问|想想)|^我?们?还没(?:定|决定|确定)"
)
_ELSEWHERE = re.compile(
    r"^(?:please |maybe |better (?:to )?|best (?:to )?|you(?:'d| had) better |you(?:'ll| will)? (?:should|\w+ to) )?"
    r"(?:ask|try asking|check with|(?:talk|speak) to)\b(?!.* to\b|.* for \W?\d| (?:for|each|every\w*|all)\b)"
    r"|\bwrong person\b|\bnot (?:my (?:call|decision|area|department)|for me to say|the (?:right )?person)\b"
    r"|^(?:这个|这事)?[你您]?(?:请|得|要|还是|最好|去)*问(?!题|卷)|不归我管"
)
_GUESS = re.compile(r"\b(?:but|think|probably)\b|但|大概")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_WHEN = re.compile(
    rf"\d+(?:st|nd|rd|th)?(?: of)? {_MONTH}(?: \d{{4}})?|{_MONTH} \d+|\d+(?:st|nd|rd|th| ?[ap]m)\b|\d+ ?[月日号点]"
    r"|\bin \d+ (?:day|week)|\+?\d(?:[ -]?\d){6,}"
)
_YES = r"yes|yeah|yep|是的?|对的?"
_RIGHT = (
    r"(?:(?:that|it|this)(?:'s| is)? |(?:the|your) assumption is |sounds |looks |all |quite )?"
    r"(?:right|correct|fine|good|confirmed|agreed|spot on|exactly|ok(?:ay)?)|i (?:agree|confirm)"
    r"|没错|没问题|正确|确认|同意|就是这样|就这样|假设是对的"
)
_WRONG = r"(?:(?:that|it|this)(?:'s| is)? |(?:the|your) assumption is )?(?:wrong|incorrect|not (?:right|correct))|不对"
_CLOSED_QUESTION = re.compile(
    r"(?:^|[.?!,:] )(?:is|are|was|were|do|does|did|can|could|will|would|shall|should|may|must|has|have)\b[^.?]*\?"
    r"|吗|是否|能否|(.)[不没]\1"
)


def _plain(text: str) -> str:
    return fold(text).replace("’", "'")


def is_no_answer(text: str) -> bool:
    """“No idea, ask Sam” and “I'll tell you on Friday” are none, but “not sure, about 500” is one."""
    if does_not_know(text) or _NOTHING.fullmatch(fold(text)):
        return True
    parts = (_plain(part).strip() for part in re.split(r"[,.;!，。；！…]| [-–—] |\n\n| (?=but )", text))
    first, *rest = [part for part in parts if part and not _COURTESY.fullmatch(part)] or [""]
    if _AWAY.search(first):
        rest = [part for part in rest if not re.search(r"\b(?:urgent|contact|call)\b|急|联系", part)]
    elif not (does_not_know(first) or _LATER.search(first) or _ELSEWHERE.search(first)):
        return False
    more = [part for part in rest if not _LATER.search(part.removeprefix("but "))]
    return not any(_GUESS.search(part) or re.search(r"\d", _WHEN.sub("", part)) for part in more)


def confirms(text: str, question: str) -> bool:
    """It agrees and says no more. A bare yes to a yes-or-no question answers that, and may well deny the assumption."""
    said = _plain(text)
    if not re.fullmatch(rf"(?:(?:{_YES}|{_RIGHT}|thanks|thank you|谢谢)\W*)+", said):
        return False
    return bool(re.search(_RIGHT, said) or (re.search(_YES, said) and not _CLOSED_QUESTION.search(_plain(question))))


def only_objects(text: str) -> bool:
    return bool(re.fullmatch(rf"(?:no\W*)?(?:{_WRONG})\W*", _plain(text)))


def replaces(text: str, assumption: str) -> bool:
    """It gives its own figure for the assumed one, and does not lean on that."""
    leans = rf"\b(?:{_YES}|{_RIGHT}|that|more|less|fewer|plus|extra|too|also)\b|[对是]的|^对|没错|[多少加再]"
    return all(re.search(r"\d", words) for words in (text, assumption)) and not re.search(leans, _plain(text))
