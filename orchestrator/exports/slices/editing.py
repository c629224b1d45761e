"""The proposed cut as a text that a person edits."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from orchestrator.domain.markdown import Kind, blocks
from orchestrator.domain.text import Text, fold, one_line
from orchestrator.exports.slices.cut import Slice, slice_faults
from orchestrator.frontends.messages import translate

DELIVERS, REQUIREMENTS, BLOCKED_BY = LABELS = (Text("Delivers"), Text("Requirements"), Text("Blocked by"))
_KEY_AND_TITLE = re.compile(r"(?:(S\d+)\b[.:：]?)?\s*(.*)", re.IGNORECASE)
_FIELD = re.compile(r"([^:：]+)[:：]\s*(.*)")


def cut_as_markdown(slices: Sequence[Slice], lang: str) -> str:
    lines = []
    for piece in slices:
        values = (piece.delivers, ", ".join(piece.requirements), ", ".join(piece.blocked_by))
        lines.append(f"## {piece.key} {one_line(piece.title)}")
        lines += [f"{translate(label, lang)}: {one_line(value)}" for label, value in zip(LABELS, values, strict=True)]
        lines += [*(f"- {one_line(check)}" for check in piece.acceptance), ""]
    return "\n".join(lines)


def read_cut(
    markdown: str, requirements: Collection[str], lang: str, offered: Sequence[Slice] = (), begun: Sequence[Slice] = ()
) -> tuple[list[Slice], list[str]]:
    """The slices, and what is wrong with them. No line is passed over in silence.

    Each keeps what the text does not show of the one that was `offered`. Those that are `begun` are not in the text.
    """
    sections: list[list[str]] = []
    faults: list[str] = []
    for line in filter(None, map(str.strip, markdown.splitlines())):
        if line.startswith("#"):
            sections.append([line])
        elif sections:
            sections[-1].append(line)
        else:
            faults.append(Text("“{line}” is under no heading. Start each slice like this: ## S1 Title", line=line))
    slices = [_edited_slice(heading, lines, lang) for heading, *lines in sections]
    before = {piece.key: piece for piece in offered}
    unshown = ("design", "findings", "files", "reworks", "retires")
    slices = [replace(s, **{name: getattr(before.get(s.key, s), name) for name in unshown}) for s in slices]
    faults += [
        Text("“{title}” needs a title, what it delivers, a requirement and a “- ” criterion.", title=heading)
        for piece, (heading, *_) in zip(slices, sections, strict=True)
        if not (piece.title and piece.delivers and (piece.requirements or piece.reworks) and piece.acceptance)
    ]
    return slices, faults + slice_faults([*begun, *slices], requirements, [piece.key for piece in begun])


def _edited_slice(heading: str, lines: Sequence[str], lang: str) -> Slice:
    labels = {fold(name): label for label in LABELS for name in (label, translate(label, lang))}
    fields: dict[str, list[str]] = {label: [] for label in LABELS}
    criteria: list[str] = []
    last = fields[DELIVERS]  # what a line with no mark of its own continues
    for line in lines:
        if item := next((block.text for block in blocks(line) if block.kind is Kind.ITEM), ""):
            last = criteria
            last.append(item[4:].lstrip() if item.startswith(("[ ] ", "[x] ", "[X] ")) else item)
        elif (field := _FIELD.fullmatch(line)) and fold(field[1]) in labels:
            last = fields[labels[fold(field[1])]]
            last.append(field[2])
        elif last:
            last[-1] += f" {line}"
        else:
            last.append(line)
    named = _KEY_AND_TITLE.fullmatch(heading.lstrip("#").strip())
    assert named
    key, title = (named[1] or "").upper(), named[2]
    delivers = one_line(" ".join(fields[DELIVERS]))
    return Slice(key or title, title, delivers, tuple(criteria), _ids(fields[REQUIREMENTS]), _ids(fields[BLOCKED_BY]))


def _ids(lines: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(re.findall(r"[^\s,;，、；]+", " ".join(lines).upper())))
