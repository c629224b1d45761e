"""Our own sentences in the person's language, from locales/<lang>.json."""

from __future__ import annotations

import json
import re
from enum import StrEnum
from functools import cache
from pathlib import Path
from string import Formatter

from orchestrator.domain.text import Link, Text
from orchestrator.ui.invocation import Command, as_started

LOCALES = Path(__file__).with_name("locales")


def translate(text: str, lang: str, on_screen: bool = False) -> str:
    """Anything but a Text, or a word such as a status, comes back unchanged."""
    return "".join(pieces(text, lang, on_screen))


def pieces(text: str, lang: str, on_screen: bool = False) -> list[str]:
    """The translation in parts, so that each Link in it is still a Link."""
    entries = catalogue(lang)
    if isinstance(text, StrEnum):
        return [entries.get(text.value) or text.value]
    if not isinstance(text, Text):
        return [as_started(text) if on_screen and isinstance(text, Command) else text]
    try:
        return _fill(entries.get(text.template) or text.template, text.values, lang, on_screen)
    except (LookupError, ValueError, AttributeError):
        # A slip in a catalogue must not cost the person the message.
        return _fill(text.template, text.values, lang, on_screen)


@cache
def catalogue(lang: str) -> dict[str, str]:
    """English templates and their translations. `zh-CN` finds `zh`; an unknown language has none."""
    files = {path.stem.lower(): path for path in LOCALES.glob("*.json")}
    subtags = re.split(r"[-_.]", lang.strip().lower())
    for length in range(len(subtags), 0, -1):
        if path := files.get("-".join(subtags[:length])):
            return dict(json.loads(path.read_text(encoding="utf-8")))
    return {}


def _fill(template: str, values: dict[str, object], lang: str, on_screen: bool) -> list[str]:
    formatter = Formatter()
    parts: list[str] = []
    for literal, name, spec, conversion in formatter.parse(template):
        parts.append(as_started(literal) if on_screen else literal)
        if name is None:
            continue
        value, _ = formatter.get_field(name, (), values)
        if isinstance(value, Text | Link | StrEnum) and not spec and not conversion:
            parts.extend(pieces(value, lang, on_screen))
        else:
            shown = translate(value, lang, on_screen) if isinstance(value, str) else value
            parts.append(format(formatter.convert_field(shown, conversion), spec or ""))
    return parts
