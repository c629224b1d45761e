"""Reads a questionnaire as it comes back.

It finds what was written under which question, and never judges whether that is an answer.
A question is known by its marker, its title or its own words, and never by its number, which people change.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from itertools import dropwhile, pairwise, takewhile
from pathlib import Path
from string import ascii_uppercase

from orchestrator.domain.decision import LANGUAGES
from orchestrator.domain.errors import BrokenRule
from orchestrator.domain.long_text import LongText
from orchestrator.domain.map import Map
from orchestrator.domain.markdown import Kind, blocks
from orchestrator.domain.quotations import words
from orchestrator.domain.text import Text, fold, one_line, shorten, without_controls
from orchestrator.exports.page import Page, plain
from orchestrator.exports.questions.asks import Ask, ask_of
from orchestrator.exports.questions.document import ALL_FITS, CLOSING, questionnaire
from orchestrator.frontends.messages import translate

# The labels and the marker are a stored format: a questionnaire may come back long after it was written.
_LABEL = r"(?i)^[\s*_]*(?:{})[*_\s]*(?:[:：]|$)(?:[*_]{{1,2}}(?=\s|$)|\*\*)?\s*(.*)"
ANSWER = re.compile(_LABEL.format("(?:your |my )?answer|您的回答|回答|答复"))
NAME = re.compile(_LABEL.format("your name|您的姓名"))
MARKER = re.compile(r"<!-- wayfinder question (\w+) (\w+) -->")
COMMENT = re.compile(r"<!--\s*wayfinder.*?(?:-->|$)")
OPTION = re.compile(
    r"\s*(?:[-*+•]\s*)?(?:\\?[\[(（【](?P<box>[^\])）】\\]{0,40})\\?[\])）】]|(?P<sign>[☐☑☒✓✔✅xX]\ufe0f?))?"
    r"\s*(?P<letter>[A-Z])[.)]\s+(?P<text>.+)"
)
TICKS = {"x", "✓", "✔", "√", "☑", "☒", "✅"}
PICK = re.compile(
    r"(?is)(?:option|number|no\.|选项?)?\s*[(#]?([a-z]|\d{1,2})\)?"
    r"(?:[.。]?|\s*(?:[,;:.)]\s+|[，。；：]|\s[-–—]\s|\n|\s(?=but\b|please\b))(.*))"
)
HEADING = re.compile(r"\s*#{1,6}\s")
NUMBERING = re.compile(r"(?i)^[\s#*_]*(?:q(?:uestion)?\s*|问题\s*)?\d+\s*\\?[.):、：]\s*")
END = re.compile(
    r"(?i)\s*(?:(?:[-_*=—]\s*){2,}|-+ ?original message ?-+|sent from my .*|on .{6,} wrote:"
    r"|(?:many thanks|thanks|thank you|cheers|best|(?:best|kind) (?:regards|wishes)|regards|谢谢)[,.!，。！]?)\s*"
)
ASSUMED = re.compile(
    r"(?s)(?:Until\s+we\s+hear\s+from\s+you,\s+we\s+assume:|在收到答复之前，我们暂且假定：)(.+?)(?:\n\n|$)"
)
ORIGINAL = re.compile(
    r"(?i)\s*(?:-+ ?(?:original message|原始邮件) ?-+|on .{6,} wrote:|.*写道[:：]|(?:from|发件人)[:：].*)"
)
HEADER = re.compile(r"(?i)(?:from|to|cc|date|sent|subject|发件人|收件人|主题|日期)[:：]")
GREETING = re.compile(r"(?i)\s*(?:(?:hi|hello|dear|hey)(?: \w+){0,2}|\w{0,4}[你您]好)[,.!:，。！：]?")
SIGN_OFF = re.compile(r"\s*(?:Thanks|Cheers|Regards|Best|Love)(?:,|, [A-Z]\w+(?: x+)?)")
OPENING = 30  # letters; fewer of a question's first words could begin anything
RECOGNISABLE = 10  # letters; a shorter line could be anybody's


@dataclass(frozen=True)
class Line:
    number: int
    text: str
    depth: int  # of e-mail quoting
    code: bool = False  # inside a fence, where nothing is a label or a heading


@dataclass(frozen=True)
class Reply:
    ask: Ask
    text: str  # with any option spelled out; nothing if it was left blank
    picked: bool = False  # one box ticked or one letter given, and no more
    typed: str = ""  # what stood there, if a letter or a number in it was spelled out
    name: str = ""
    current: bool = True  # it answers what the ticket asks now
    assumed: str = ""  # what they were told is assumed meanwhile


@dataclass
class _Block:
    ask: Ask | None
    name: str
    asked: str = ""  # the marker's digest of the question
    before: list[Line] = field(default_factory=list)
    label: Line | None = None
    after: list[Line] = field(default_factory=list)
    signed_off: bool = False  # what follows is a signature, or else a postscript, which belongs to the answer


@lru_cache(maxsize=64)  # each line is asked about several times running
def _key(text: str) -> str:
    return re.sub(r"[\W_]", "", fold(text))


def _lines(text: str) -> list[Line]:
    lines = []
    for number, line in enumerate(without_controls(text).splitlines(), 1):
        line = line.replace("\u00a0", " ").replace("\u200b", "").replace("\ufeff", "")
        quoting = found[0] if (found := re.match(r"(?:\s*>)+ ?", line)) else ""
        lines.append(Line(number, line[len(quoting) :].rstrip(), quoting.count(">")))
    for at in _fenced("\n".join(line.text for line in lines)):
        lines[at] = replace(lines[at], code=True)
    return lines


def _fenced(text: str) -> Iterator[int]:
    """A fence that was left open, or put around the questions themselves, hides nothing."""
    for block in blocks(text) if "```" in text else ():
        closed = block.kind is Kind.CODE and block.text.startswith("```") and block.text.endswith("```")
        if closed and not MARKER.search(block.text):
            yield from range(block.start, block.end)


class Returned:
    """The replies in a text, and the lines that are neither ours nor part of one."""

    def __init__(self, map: Map, text: str) -> None:
        asks = [ask_of(map, ticket) for ticket in map.tickets]
        self._by_marker = {ask.marker[0]: ask for ask in asks}
        self._in_plain = cache(lambda text: _key(plain(map, text)))
        self._by_title: dict[str, list[Ask]] = defaultdict(list)
        self._by_opening: dict[str, list[tuple[str, Ask]]] = defaultdict(list)
        for ask in asks:
            opening = _key(ask.question.partition("\n\n")[0])
            self._by_title[_key(ask.title)].append(ask)
            self._by_opening[opening[:OPENING]].append((opening, ask))
        # All that the questionnaire may have said, which tells its words from the person's.
        ours = "\n".join(
            questionnaire(Page(Path(), Path(), lang), map, asks if aim else asks[:1], aim=aim, assumptions=True)
            for lang in LANGUAGES
            for aim in (True, False)
        )
        self._ours, self._our_lines = LongText(_key(ours)), {_key(line) for line in ours.split("\n")}
        self._blocks: list[_Block] = []
        self._unused: list[Line] = []
        self._closings = _in_any_language(CLOSING)
        self._split(lines := _lines(text))
        self.replies = _merged([reply for block in self._blocks if (reply := self._reply(block))])
        if len(self.replies) == 1 and not self.replies[0].text:
            self._take_the_mail(lines)
        self.unused = sorted({line for line in self._unused if not self._is_ours(line)}, key=lambda line: line.number)
        unused = set(self.unused)
        above = takewhile(lambda line: not _key(line.text) or (line in unused and line.text[0] != "#"), lines)
        if condition := _joined([line for line in above if not _is_courtesy(line)]):  # it may qualify any reply
            self.replies = [
                replace(r, text=f"{r.text}\n\n{condition}", picked=False) if r.text else r for r in self.replies
            ]

    def _take_the_mail(self, lines: list[Line]) -> None:
        """What is written above or below a single quoted question answers it."""
        block, loose = next(block for block in self._blocks if block.ask), {line.number for line in self._unused}
        above = list(dropwhile(_is_preamble, lines[: block.before[0].number - 1]))
        if not (block.before[0].depth or any(ORIGINAL.fullmatch(line.text) for line in above)):
            return
        quoted_to = max((line.number for line in lines if line.depth), default=len(lines))
        for part in (above, lines[quoted_to:]):
            own = _message(part, self.replies[0].ask.who)
            if any(line.text for line in own) and all(line.number in loose for line in own):
                self.replies = [reply for reply in [self._reply(replace(block, after=own))] if reply]
                self._unused = list(set(self._unused) - set(own))
                return

    def _is_ours(self, line: Line) -> bool:
        key = _key(NUMBERING.sub("", line.text))
        if not key or key in self._by_title or key in self._our_lines:
            return True
        return (len(key) >= RECOGNISABLE or line.depth > 0 or bool(HEADING.match(line.text))) and key in self._ours

    def _said_by(self, ask: Ask) -> str:
        ticket = ask.ticket
        return self._in_plain(f"{ask.question}\n{ticket.question}\n{ticket.remarks}")

    def _begun_by(self, line: Line, following: str, in_a_question: bool) -> Ask | None:
        if marker := MARKER.search(line.text):
            return self._by_marker.get(marker[1])
        if not (key := _key(line.text)):
            return None
        titled = [ask for title in {key, _key(NUMBERING.sub("", line.text))} for ask in self._by_title.get(title, ())]
        if len(titled) == 1:
            confirmed = MARKER.search(following) or (_key(following) and _key(following) in self._said_by(titled[0]))
            if not in_a_question or HEADING.match(line.text) or confirmed:
                return titled[0]
        alike = self._by_opening.get(key[:OPENING], ())
        opened = [ask for opening, ask in alike if opening == key or (len(key) > OPENING and opening.startswith(key))]
        return opened[0] if len(opened) == 1 else None

    def _split(self, lines: list[Line]) -> None:
        block: _Block | None = None
        name = ""
        for at, whole in enumerate(lines):
            if whole.code and block and block.label:
                block.after.append(whole)
                continue
            line = Line(whole.number, COMMENT.sub("", whole.text), whole.depth)
            following = next((later.text for later in lines[at + 1 : at + 6] if later.text.strip()), "")
            ask = self._begun_by(whole, following, in_a_question=block is not None)
            marker = MARKER.search(whole.text)
            introduced = block and block.ask and not block.label and (block.ask is ask or block.asked) and not marker
            if ask and not (introduced and not HEADING.match(line.text)):
                if not (block and block.ask is ask and not block.label):
                    if block and block.label and _key(ask.title) not in _key(line.text):
                        self._give_back_heading(block)
                    self._blocks.append(block := _Block(ask, name))
                block.asked = marker[2] if marker else block.asked
                block.before.append(line)
            elif signed := NAME.match(line.text):
                block, name = None, signed[1].strip(" _*")
            elif label := ANSWER.match(line.text):
                if not block or block.label:
                    self._blocks.append(block := _Block(None, name))
                block.label = line
                block.after.append(Line(line.number, label[1], line.depth))
            elif _key(line.text) in self._closings:
                block, name = None, ""
            elif (
                block
                and block.label
                and END.fullmatch(line.text)
                and _key(line.text)
                and not ORIGINAL.fullmatch(line.text)
            ):
                block.signed_off = True
            elif block and block.label and line.text.startswith("# ") and not _joined(block.after):
                block.after.append(line)  # as in "# of accounts is 2"
            elif HEADING.match(line.text) or (block and block.label and END.fullmatch(line.text)):
                block = None
                self._unused.append(line)
            elif block and block.signed_off and _is_courtesy(line):
                self._unused.append(line)
            else:
                (self._unused if not block else block.after if block.label else block.before).append(line)

    def _give_back_heading(self, block: _Block) -> None:
        """The last line of an answer that runs into the next question may be that question's reworded heading."""
        written = [line for line in block.after[1:] if line.text.strip()]
        if not written or not block.label or written[-1].depth < block.label.depth:
            return
        last = written[-1]
        if not (NUMBERING.match(last.text) or re.fullmatch(r"\*\*.+\*\*", last.text)):
            why = Text(
                "Line {line}: “{text}” may be an answer or the next question's heading. "
                "Put a line of --- where the answer ends.",
                line=last.number,
                text=shorten(last.text, 60),
            )
            raise BrokenRule(why)
        block.after.remove(last)
        self._unused.append(last)

    def _reply(self, block: _Block) -> Reply | None:
        ask, number = block.ask, (block.label or block.before[0]).number
        if ask is None:
            if text := _joined(block.after):
                why = Text(
                    "Line {line}: cannot tell which question “{text}” answers. "
                    "Put the question's heading back above it, or take it out.",
                    line=number,
                    text=shorten(text, 60),
                )
                raise BrokenRule(why)
            return None
        told, telling = _assumption(block.before)
        options, ticked, own = self._under_the_question(ask, [line for line in block.before if line not in telling])
        shown = _key(" ".join(line.text for line in block.before))
        same_card = _key(ask.question) in shown and all(_key(line) in shown for line in ask.proposed)
        current = block.asked == ask.marker[1] if block.asked else same_card or "Waited for" not in ask.ticket.remarks
        as_now = not told or (ask.assumed and _key(ask.assumed) in shown)
        assumed = one_line(told if told and not as_now else ask.assumed)
        text, picked, typed = _spelled_out(_joined([*own, *block.after]), options, ticked)
        self._unused += telling if as_now else ()  # it is shown if somebody wrote into it
        return Reply(ask, text, picked, typed, block.name, current, assumed)

    def _under_the_question(self, ask: Ask, lines: list[Line]) -> tuple[dict[str, str], list[str], list[Line]]:
        """The options by letter, the letters that are ticked, and what the person wrote among them."""
        options = dict(zip(ascii_uppercase, ask.options, strict=False))
        offered = {*map(_key, ask.options), *_in_any_language(ALL_FITS)}
        said, quoting = self._said_by(ask), lines[0].depth
        ticked, own, among_options = [], [], False
        for line in _unwrapped(lines, _key(" ".join(ask.options)) + said):
            key = _key(line.text)
            if line.depth < quoting:
                own.append(line)
            elif option := OPTION.fullmatch(line.text):
                among_options, worded = True, _key(option["text"])
                mark = fold(option["box"] or option["sign"] or "").strip(" _☐\ufe0f")
                # Any other words beside a box may take the tick back, unless it is an earlier card's option.
                untouched = (worded in offered and "?" not in fold(option["text"])) or option["text"] in ask.options
                untouched = untouched or f"- {option['text']}\n" in f"{ask.ticket.remarks}\n{ask.ticket.question}\n"
                if untouched:
                    options[option["letter"]] = option["text"]
                if untouched and mark in TICKS:
                    ticked.append(option["letter"])
                elif mark or not (untouched or key in said):
                    own.append(replace(line, text=line.text.lstrip("-*+• ")))
            elif among_options and key:
                own.append(line)
            elif key not in said:
                self._unused.append(line)
        return {"A": " ".join(ask.proposed)} if ask.proposed else options, ticked, own


def _assumption(lines: list[Line]) -> tuple[str, set[Line]]:
    """What the reader was told is assumed, and the lines that told them."""
    ours = [line for line in lines if line.depth >= lines[0].depth]
    if not (told := ASSUMED.search(text := "\n".join(line.text for line in ours))):
        return "", set()
    first, last = text.count("\n", 0, told.start()), text.count("\n", 0, told.end(1))
    return told[1], set(ours[max(first, 1) : last + 1])


def _in_any_language(text: Text) -> set[str]:
    return {_key(translate(text, lang)) for lang in LANGUAGES}


def _joined(lines: list[Line]) -> str:
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.text for line in lines)).strip().strip("_").strip()


def _unwrapped(lines: list[Line], offered: str) -> list[Line]:
    """With each option on one line again, where a mail program wrapped it."""
    whole: list[Line] = []
    for line in lines:
        option = OPTION.fullmatch(whole[-1].text) if whole and line.depth == whole[-1].depth else None
        if option and len(_key(line.text)) > 1 and _key(option["text"] + line.text) in offered:
            whole[-1] = replace(whole[-1], text=f"{whole[-1].text} {line.text.strip()}")
        else:
            whole.append(line)
    return whole


def _merged(replies: list[Reply]) -> list[Reply]:
    """A mail may hold the blank original as well, or several people's copies. Where they differ, no tick is plain."""
    by_ticket: dict[str, dict[str, Reply]] = defaultdict(dict)
    for reply in replies:
        by_ticket[reply.ask.ticket.ref].setdefault(fold(reply.text), reply)
    merged = []
    for copies in by_ticket.values():
        written = [reply for reply in copies.values() if reply.text] or [copies[""]]
        merged += written if len(written) == 1 else [replace(reply, picked=False) for reply in written]
    return merged


def _is_preamble(line: Line) -> bool:
    courtesy = GREETING.fullmatch(line.text) or (END.fullmatch(line.text) and not ORIGINAL.fullmatch(line.text))
    return not line.depth and bool(not line.text or courtesy or HEADER.match(line.text))


def _is_courtesy(line: Line) -> bool:
    """A mail's headers, greeting, sign-off or signature."""
    is_frame = _is_preamble(line) or ORIGINAL.fullmatch(line.text) or SIGN_OFF.fullmatch(line.text)
    return bool(is_frame or line.depth or len(words(line.text)) < 3)


def _message(lines: list[Line], who: str) -> list[Line]:
    """A mail's own words: after its greeting, and before its sign-off or what it quotes."""
    own: list[Line] = []
    for line, following in pairwise([*dropwhile(_is_preamble, lines), Line(0, "", 0)]):
        wrapped = following.text.endswith("wrote:") and not following.text.startswith("On ")
        quotes = line.depth or ORIGINAL.fullmatch(f"{line.text} {following.text}" if wrapped else line.text)
        signed = SIGN_OFF.fullmatch(line.text) or (own and _key(who) and _key(line.text).rstrip("x") == _key(who))
        if quotes or signed or END.fullmatch(line.text):
            break
        own.append(line)
    return own


def _spelled_out(text: str, options: dict[str, str], ticked: list[str]) -> tuple[str, bool, str]:
    """A reply's `text`, `picked` and `typed`: an option's words stand in place of its tick, letter or number."""
    chosen, rest, by_number = list(ticked), text, False
    pick = PICK.fullmatch(text)
    is_list = re.match(r"1[.)].*\n+2[.)]", text)
    if options and pick and not is_list and (letter := _letter(pick[1], options)):
        chosen, rest, by_number = [*chosen, letter], (pick[2] or "").strip(), pick[1].isdigit()
    elif options and re.fullmatch(r"(?i)[a-z](?:\s*(?:,|and|or|&|\+|/|和|或|、)\s*[a-z])+\.?", text):
        chosen, rest = [*chosen, *re.findall(r"(?<![A-Z])[A-Z](?![A-Z])", text.upper())], ""
    else:
        chosen += [letter for letter, option in options.items() if not ticked and fold(option) == fold(text)]
    if len(set(chosen)) > 1:
        boxes = (f"[x] {letter}. {options[letter]}" for letter in ticked if letter in options)
        return "\n".join([*boxes, text]).strip(), False, ""
    if not chosen or chosen[0] not in options:
        return text, False, ""
    option = one_line(options[chosen[0]])
    if fold(rest).rstrip(".。") in ("", fold(option).rstrip(".。")):
        return option, not by_number, text if by_number else ""  # a number may be a figure, so the person is asked
    between = "\n\n" if "\n" in rest else " — "
    return option + between + rest, False, "" if rest == text else text


def _letter(token: str, options: dict[str, str]) -> str:
    """Nothing if the token is a word, or a figure that another option holds."""
    token = fold(token).upper()
    letter = dict(enumerate(ascii_uppercase, 1)).get(int(token), "") if token.isdigit() else token
    holding = [other for other, text in options.items() if token in re.findall(r"\d+(?:[.,]\d+)*", text)]
    return letter if letter in options and (not holding or letter in holding) else ""
