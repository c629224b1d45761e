"""Keeps keys out of whatever is stored, shown or sent to a model, and puts them back in text that was reworded."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import pairwise, takewhile
from operator import eq
from typing import Any

from orchestrator.domain.changes import Amend, Assume, Change, EditFog, Rewrite, RuleOut, SetDestination, SetNotes
from orchestrator.domain.errors import ToolRefused
from orchestrator.domain.map import Map
from orchestrator.domain.pictures import is_image
from orchestrator.domain.text import Text

MARKER = "[redacted]"
KEY_NAMES = (
    "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "CODEX_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN",
    "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_BEARER_TOKEN_BEDROCK", "GITHUB_TOKEN", "GH_TOKEN",
)  # fmt: skip
SHORTEST_SECRET = 8  # a shorter value is a placeholder, and would match ordinary words

_LABEL = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
# A block with no END line was cut short, so whatever looks like its body goes too.
_PRIVATE_KEY = (
    rf"-----BEGIN {_LABEL}"
    rf"(?:(?:(?!-----)[\s\S]){{0,20000}}+-----END {_LABEL}|(?:(?:\s|\\[rn])*+[A-Za-z0-9+/=]{{16,}})*)"
)
# The shapes are our own. detect-secrets, the kept Python library, loads `requests` along with its patterns, and
# those are made to flag a line for review: several match only a key's start, or ordinary words after "password".
# Each shape starts with a literal and is searched for alone, which is many times faster than one alternation.
_SHAPES = (
    _PRIVATE_KEY,
    r"sk-ant-[A-Za-z0-9_-]{16,}",
    r"sk-(?:proj|svcacct|admin|or-v1)-[A-Za-z0-9_-]{20,}",
    r"gh[pousr]_[A-Za-z0-9]{30,}",
    r"github_pat_[A-Za-z0-9_]{22,}",
    r"A(?<![A-Za-z0-9]A)[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])",
    r"sk-(?<![\w-]sk-)(?=[A-Za-z]{0,200}\d)[A-Za-z0-9]{32,}",  # OpenAI's older keys, and those of its imitators
    r"sk_(?<!\wsk_)(?:live|test)_[A-Za-z0-9]{16,}",
    r"rk_(?<!\wrk_)(?:live|test)_[A-Za-z0-9]{16,}",
    r"whsec_[A-Za-z0-9+/]{24,}=*",
    r"xox[abeprs]-\d[A-Za-z0-9-]{16,}",
    r"xapp-\d-[A-Za-z0-9-]{16,}",
    r"hooks\.slack\.com/services/T[A-Z0-9]+/B[A-Z0-9]+/[A-Za-z0-9]{16,}",
    r"AIza[A-Za-z0-9_-]{35,}",
    r"GOCSPX-[A-Za-z0-9_-]{24,}",
    r"ya29\.[A-Za-z0-9_-]{30,}",
    r"gl(?:pat|dt|rt|ptt)-[A-Za-z0-9_-]{20,}",
    r"npm_[A-Za-z0-9]{36,}",
    r"pypi-AgE[A-Za-z0-9_-]{40,}",
    r"hf_[A-Za-z0-9]{34,}",
    r"gsk_[A-Za-z0-9]{40,}",
    r"xai-[A-Za-z0-9]{40,}",
    r"do[opr]_v1_[a-f0-9]{64}",
    r"shp(?:at|ca|pa|ss)_[a-fA-F0-9]{32}",
    r"SG\.[A-Za-z0-9_-]{22}\.[A-Za-z0-9_-]{43,}",
    r"eyJ(?<![A-Za-z0-9_-]eyJ)[A-Za-z0-9_-]{8,}+\.eyJ[A-Za-z0-9_-]{8,}+\.[A-Za-z0-9_-]{16,}",  # a signed web token
)
# Neither a port, as in http://host:80?to=a@b.org, nor a placeholder such as ${PASSWORD} or *** is a password.
_URL_PASSWORD = (
    r"(://[\w.%+~@-]{0,200}+:)(?!\[redacted|\d{1,5}[/?#,;)|&\"'<\]]|(?:\$\w+|\$\(\w+\)|%s|%\(\w+\)s|\*+|\.+)@)"
    r"[^\s\"`<>{}\\\u3000-\u303f\uff00-\uffef]{1,500}?(?=@[\w\[${<][^\s@/,;\"'`)]*+(?!@))"
)
_QUERY_PASSWORD = r"([?&;](?:[Pp]assword|[Pp]wd)=)(?![$<{%*\[])[^\s&;\"'`<>)]{4,500}(?<![.,])"
_AZURE_KEY = r"(AccountKey=)[A-Za-z0-9+/]{40,}=*"
# An AWS secret has no prefix: only the name beside it gives it away.
_AWS_SECRET = r"((?:ccess_?[Kk]ey|CCESS_KEY)[\"']?[ \t]*[:=][ \t]*[\"']?)[A-Za-z0-9/+]{40}(?![A-Za-z0-9/+])"


class Redactor:
    """Replaces known values and well-known key shapes. Line breaks stay, so line numbers still hold."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        values = {secret.strip() for secret in secrets}
        # Longest first, or a key that starts with another would leave its tail behind.
        self._values = sorted((value for value in values if len(value) >= SHORTEST_SECRET), key=len, reverse=True)
        self._shapes = [re.compile(shape) for shape in _SHAPES]
        self._after_a_lead = [re.compile(shape) for shape in (_AWS_SECRET, _AZURE_KEY, _URL_PASSWORD, _QUERY_PASSWORD)]

    def __call__(self, text: str) -> str:
        clean = text
        for value in self._values:
            clean = clean.replace(value, _mark(value))
        for shape in self._shapes:
            clean = shape.sub(lambda match: _mark(match[0]), clean)
        for shape in self._after_a_lead:
            clean = shape.sub(lambda match: match[1] + MARKER, clean)
        return text if clean == text else clean  # an untouched Text stays translatable


def _mark(secret: str) -> str:
    return MARKER + "\n" * secret.count("\n")


Redact = Callable[[str], str]
Sides = tuple[list[str], list[str]]  # the words before a marker and those after it, nearest first
_SURELY_KEY = re.compile(r"\n*+(?:-----BEGIN .*?-----END [A-Z0-9 ]++-----|.)", re.DOTALL)  # a PEM block, or one letter


def redacted(value: Any, redact: Redact) -> Any:
    """A copy with every string redacted, however deep. In a picture's base64, a match could only be chance."""
    if is_image(value):
        return value
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, Mapping):
        return {redacted(key, redact): redacted(item, redact) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [redacted(item, redact) for item in value]
    return value


class KeyWouldBeLost(ToolRefused):
    def __init__(self) -> None:
        super().__init__(
            Text("A text that holds a key was not reworded, since the key would be lost. Edit it by hand.")
        )


def put_back(new: str, old: str, redact: Redact) -> str:
    """`new`, with each marker replaced by what it hid in `old`. Several must follow the same words as they did."""
    shown = redact(old)
    if shown == old or MARKER not in new or new == old:
        return new
    keys = _hidden(old, shown)
    if redact(new) != new and all(key in new for key in keys):  # nothing was hidden from whoever wrote it
        return new
    new = redact(new)
    if new.count(MARKER) != len(keys) or (len(keys) > 1 and _leads(new) != _leads(shown)):
        raise KeyWouldBeLost
    if len(set(map(tuple, _leads(new)))) < len(keys) and _changed_places(new, shown, keys):
        raise KeyWouldBeLost  # only their order tells these keys apart
    whole = _filled(new, keys)
    if redact(whole) != new:  # in its new place, a key would no longer be recognised
        raise KeyWouldBeLost
    return whole


def put_back_in_file(new: str, old: str, redact: Redact) -> str:
    """Stricter, for nobody confirms it: each line that holds a key must stay, and no marker may be added."""
    new, shown = redact(new), redact(old)
    if new.count(MARKER) > shown.count(MARKER) or (shown != old and _marked_lines(new) != _marked_lines(shown)):
        raise KeyWouldBeLost
    return put_back(new, old, redact)


def keeping_keys(change: Change, map: Map, redact: Redact) -> Change:
    def kept(new: str, old: str) -> str:
        return put_back(new, old, redact)

    match change:
        case SetDestination(text):
            return SetDestination(kept(text, map.destination))
        case SetNotes(text):
            return SetNotes(kept(text, map.notes))
        case EditFog():
            gone = [next((p for p in map.fog if text in (p, redact(p))), text) for text in change.remove]
            return EditFog(tuple(gone), tuple(kept(text, "\n".join(gone)) for text in change.add))
        case RuleOut(text) if patch := next((p for p in map.fog if text.startswith(redact(p))), ""):
            return RuleOut(patch + text.removeprefix(redact(patch)))
        case Rewrite() if ticket := map.by_ref.get(change.ref):
            title = change.title and kept(change.title, ticket.title)
            return replace(change, title=title, question=change.question and kept(change.question, ticket.question))
        case Amend(ref, answer, gist) if ticket := map.by_ref.get(ref):
            return Amend(ref, kept(answer, ticket.answer), kept(gist, ticket.gist))
        case Assume(ref, text) if ticket := map.by_ref.get(ref):
            return Assume(ref, kept(text, ticket.assumption))
    return change


def _hidden(old: str, shown: str) -> list[str]:
    """What stands in `old` between the parts that were shown."""
    first, *parts = (part.lstrip("\n") if n else part for n, part in enumerate(shown.split(MARKER)))
    keys, at = [], len(first)
    for number, part in enumerate(parts, 1):
        start = _SURELY_KEY.match(old, at)
        end = len(old) - len(part) if number == len(parts) else old.find(part or "\n", start.end() if start else at)
        if end <= at:
            raise KeyWouldBeLost
        keys.append(old[at:end].strip("\n"))
        at = end + len(part)
    if _filled(shown, keys) != old:  # two keys touch, and the border between them was missed
        raise KeyWouldBeLost
    return keys


def _filled(text: str, keys: list[str]) -> str:
    before, *rest = text.split(MARKER)
    return before + "".join(
        key + after.removeprefix("\n" * key.count("\n")) for key, after in zip(keys, rest, strict=True)
    )


def _leads(text: str) -> list[list[str]]:
    return [re.findall(r"\w+", part)[-1:] for part in text.split(MARKER)[:-1]]


def _changed_places(new: str, shown: str, keys: list[str]) -> bool:
    """Whether the words around a marker are more like those around another key than around its own."""
    before = _surroundings(shown)
    for now, own, key in zip(_surroundings(new), before, keys, strict=True):
        others = (theirs for theirs, other in zip(before, keys, strict=True) if other != key)
        if now != own and max((_alike(now, theirs) for theirs in others), default=0) > _alike(now, own):
            return True
    return False


def _surroundings(text: str) -> list[Sides]:
    """Without numbers, which change too often to tell."""
    parts = [[word for word in re.findall(r"\w+", part) if not word.isdigit()] for part in text.split(MARKER)]
    return [(before[::-1], after) for before, after in pairwise(parts)]


def _alike(one: Sides, other: Sides) -> int:
    return sum(sum(takewhile(bool, map(eq, *side))) for side in zip(one, other, strict=True))


def _marked_lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if MARKER in line]
