"""Reads a questionnaire as it comes back.

A question is known by its marker, its title or its own words, and never by its number, which people change.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import dropwhile, pairwise
from string import ascii_uppercase

from orchestrator.domain.errors import BrokenRule
from orchestrator.domain.figures import NUMBER
from orchestrator.domain.map import Map
from orchestrator.domain.text import Text, fold, one_line, shorten
from orchestrator.exports.page import plain
from orchestrator.exports.questions.asks import Ask, ask_of
from orchestrator.exports.questions.reply_kinds import is_no_answer

# The labels and the marker are a stored format: a questionnaire may come back long after it was written.
_LABEL = r"(?i)^[\s*_]*(?:{})[*_\s]*(?:[:：]|$)(?:[*_]{{1,2}}(?=\s|$)|\*\*)?\s*(.*)"
ANSWER = re.compile(_LABEL.format("(?:your |my )?answer|您的回答|回答|答复"))
NAME = re.compile(_LABEL.format("your name|您的姓名"))
MARKER = re.compile(r"<!-- wayfinder question (\w+) (\w+) -->")
COMMENT = re.compile(r"<!--\s*wayfinder.*?(?:-->|$)")
OPTION = re.compile(
    r"\s*(?:[-*+•]\s*)?(?:\\?[\[(（【](?P<box>[^\])）】\\]{0,3})\\?[\])）】]|(?P<sign>[☐☑☒✓✔✅xX]\ufe0f?))?"
    r"\s*(?P<letter>[A-Z])[.)]\s+(?P<text>.+)"
)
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
RECOGNISABLE = 10  # letters; a shorter line could be anybody's


@dataclass(frozen=True)
class Line:
    number: int
    text: str
    depth: int  # of e-mail quoting


@dataclass(frozen=True)
class Reply:
    ask: Ask
    text: str  # with any option spelled out; nothing if it was left blank
    picked: bool = False  # an option and no more
    name: str = ""
    current: bool = True  # it answers what the ticket asks now
    assumed: str = ""  # what they were told is assumed meanwhile

    @property
    def unknown(self) -> bool:
        return is_no_answer(self.text)


@dataclass
class _Block:
    ask: Ask | None
    name: str
    asked: str = ""  # the marker's digest of the question
    before: list[Line] = field(default_factory=list)
    label: Line | None = None
    after: list[Line] = field(default_factory=list)


def _key(text: str) -> str:
    return re.sub(r"[\W_]", "", fold(text))


def _lines(text: str) -> Iterator[Line]:
    for number, line in enumerate(text.splitlines(), 1):
        line = line.replace("\u00a0", " ").replace("\u200b", "").replace("\ufeff", "")
        quoting = found[0] if (found := re.match(r"(?:\s*>)+ ?", line)) else ""
        yield Line(number, line[len(quoting) :].rstrip(), quoting.count(">"))


class Returned:
    """`ours` is all that the questionnaire may have said, which tells its words from the person's."""

    def __init__(self, map: Map, text: str, ours: str, closings: tuple[str, ...]) -> None:
        self._map, self._asks = map, [ask_of(map, ticket) for ticket in map.tickets]
        self._ours, self._closings = _key(ours), {_key(closing) for closing in closings}
        self._blocks: list[_Block] = []
        self._unused: list[Line] = []
        self._split(lines := list(_lines(text)))
        self.replies = self._merged([reply for block in self._blocks if (reply := self._reply(block))])
        if len(self.replies) == 1 and not self.replies[0].text:
            self._take_the_mail(lines)
        self.unused = sorted((line for line in self._unused if not self._is_ours(line)), key=lambda line: line.number)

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
                self._unused = [line for line in dict.fromkeys(self._unused) if line not in own]
                return

    def _is_ours(self, line: Line) -> bool:
        key = _key(NUMBERING.sub("", line.text))
        if not key or key in {_key(ask.title) for ask in self._asks}:
            return True
        return key in self._ours and (len(key) >= RECOGNISABLE or line.depth > 0 or bool(HEADING.match(line.text)))

    def _said_by(self, ask: Ask) -> str:
        ticket = ask.ticket
        return _key(plain(self._map, f"{ask.question}\n{ticket.question}\n{ticket.remarks}"))

    def _begun_by(self, line: Line, following: str, in_a_question: bool) -> Ask | None:
        if marker := MARKER.search(line.text):
            return next((ask for ask in self._asks if ask.marker[0] == marker[1]), None)
        key = _key(line.text)
        titled = [ask for ask in self._asks if key and _key(ask.title) in (key, _key(NUMBERING.sub("", line.text)))]
        if len(titled) == 1:
            confirmed = MARKER.search(following) or (_key(following) and _key(following) in self._said_by(titled[0]))
            if not in_a_question or HEADING.match(line.text) or confirmed:
                return titled[0]
        openings = ((ask, _key(ask.question.partition("\n\n")[0])) for ask in self._asks)
        opened = [a for a, own in openings if key and (own == key or (len(key) > 30 and own.startswith(key)))]
        return opened[0] if len(opened) == 1 else None

    def _split(self, lines: list[Line]) -> None:
        block: _Block | None = None
        name = ""
        for at, whole in enumerate(lines):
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
            elif HEADING.match(line.text) or (block and block.label and END.fullmatch(line.text)):
                block = None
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
        ask, options, ticked, rest = block.ask, {}, [], []
        quoted = (block.before or block.after)[0].depth
        last = ""
        offers = _key(f"{' '.join(ask.options)} {ask.ticket.remarks}") if ask else ""
        for line in block.before:
            if (option := OPTION.fullmatch(line.text)) and line.depth >= quoted:
                options[last := option["letter"]] = option["text"]
                if (option["box"] or option["sign"] or "").strip(" _☐"):
                    ticked.append(last)
                elif _key(option["text"]) not in offers and _key(option["text"]) not in self._ours:
                    self._unused.append(line)  # a comment beside an option that was not picked
            elif last and _key(line.text) and line.depth >= quoted and _continues(options[last], line, offers):
                options[last] += f" {line.text.strip()}"  # wrapped by a mail program
            else:
                last = ""
                rest.append(line)
        picks = {_key(word) for option in options.items() for word in option}
        above = [line for line in rest if line.depth < quoted or _key(line.text) in picks]
        own = [*above, *block.after]
        text = re.sub(r"\n{3,}", "\n\n", "\n".join(line.text for line in own)).strip().strip("_").strip()
        number = (block.label or block.before[0]).number
        if ask is None:
            if text:
                why = Text(
                    "Line {line}: cannot tell which question “{text}” answers. "
                    "Put the question's heading back above it, or take it out.",
                    line=number,
                    text=shorten(text, 60),
                )
                raise BrokenRule(why)
            return None
        said, shown = self._said_by(ask), _key(" ".join(line.text for line in block.before))
        self._unused += [line for line in rest if line not in above and _key(line.text) not in said]
        if ask.proposed:
            options = {"A": " ".join(ask.proposed)}
        for letter, offered in zip(ascii_uppercase, ask.options, strict=False):
            options.setdefault(letter, offered)
        same_card = _key(ask.question) in shown and all(_key(line) in shown for line in ask.proposed)
        current = block.asked == ask.marker[1] if block.asked else same_card or "Waited for" not in ask.ticket.remarks
        told = ASSUMED.search("\n".join(line.text for line in block.before if line.depth >= quoted))
        as_now = not told or (ask.assumed and _key(ask.assumed) in shown)
        assumed = one_line(told[1] if told and not as_now else ask.assumed)
        return Reply(ask, *_spelled_out(text, options, ticked, number), block.name, current, assumed)

    def _merged(self, replies: list[Reply]) -> list[Reply]:
        """A mail may hold the blank original as well, or several people's copies."""
        kept: dict[str, Reply] = {}
        for reply in replies:
            first = kept.setdefault(reply.ask.ticket.ref, reply)
            if first.unknown and reply.text:
                kept[reply.ask.ticket.ref] = reply
            elif not reply.unknown and fold(first.text) != fold(reply.text):
                why = Text(
                    "“{title}” is answered twice, with “{first}” and “{second}”. Take one out.",
                    title=reply.ask.title,
                    first=shorten(first.text, 60),
                    second=shorten(reply.text, 60),
                )
                raise BrokenRule(why)
        return list(kept.values())


def _is_preamble(line: Line) -> bool:
    courtesy = GREETING.fullmatch(line.text) or (END.fullmatch(line.text) and not ORIGINAL.fullmatch(line.text))
    return not line.depth and bool(not line.text or courtesy or HEADER.match(line.text))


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


def _continues(option: str, line: Line, offers: str) -> bool:
    return len(_key(line.text)) > 1 and _key(option + line.text) in offers


def _spelled_out(text: str, options: dict[str, str], ticked: list[str], line: int) -> tuple[str, bool]:
    """The answer with an option's words in place of its tick, letter or number, and whether it is no more than that."""
    chosen, rest = list(ticked), text
    pick = PICK.fullmatch(text)
    is_list = re.match(r"1[.)].*\n+2[.)]", text)
    if options and pick and not is_list and (letter := _letter(pick[1], options, line, bool(pick[2]))):
        chosen, rest = [*chosen, letter], (pick[2] or "").strip()
    elif options and re.fullmatch(r"(?i)[a-z](?:\s*(?:,|and|or|&|\+|/|和|或|、)\s*[a-z])+\.?", text):
        chosen, rest = [*chosen, *re.findall(r"(?<![A-Z])[A-Z](?![A-Z])", text.upper())], ""
    if len(set(chosen)) > 1:
        why = Text(
            "Line {line}: more than one option is picked ({letters}). Leave one, or say it in words.",
            line=line,
            letters=", ".join(sorted(set(chosen))),
        )
        raise BrokenRule(why)
    if not chosen or chosen[0] not in options:
        return text, False
    option = one_line(options[chosen[0]])
    return (option, True) if _key(rest) in ("", _key(option)) else (f"{option} — {rest}", False)


def _letter(token: str, options: dict[str, str], line: int, goes_on: bool) -> str:
    """Nothing if the token is a figure or a word, and no option."""
    token = fold(token).upper()
    if not token.isdigit():
        if token not in options and token not in "YN" and not goes_on:
            raise BrokenRule(Text("Line {line}: there is no option {letter}.", line=line, letter=token))
        return token * (token in options)
    letter = dict(enumerate(ascii_uppercase, 1)).get(int(token), "")
    holding = [other for other, text in options.items() if token in re.findall(NUMBER, text)]
    if letter in options and holding and letter not in holding:
        why = Text(
            "Line {line}: “{number}” may mean option {letter} or the figure {number}. Put the option's letter.",
            line=line,
            number=token,
            letter=letter,
        )
        raise BrokenRule(why)
    return letter * (letter in options)
