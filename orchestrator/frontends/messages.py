"""Our own sentences in the person's language, with commands as this program was started."""

from __future__ import annotations

import json
import os
import re
import shlex
import sys
from argparse import Namespace
from enum import StrEnum
from functools import cache
from pathlib import Path
from string import Formatter

from orchestrator.domain.text import Link, Text

NAME = "wayfinder"
_MENTION = re.compile(rf"(?<![\w/.-]){NAME}(?= [a-z{{])(?: (run|spec|slice|handoff|doctor)\b)?")
_started_as = NAME
_choices: dict[str, str] = {}  # without these, the next command would go to another model


class Command(str):
    """A whole command line that begins with our name."""


def note_start(args: Namespace, own_process: bool) -> None:
    """A program that calls `cli.main` itself says nothing about how its user would start us."""
    global _started_as, _choices
    _choices = {name: value for name in ("provider", "model", "research_model") if (value := getattr(args, name, None))}
    _started_as = _program() if own_process else NAME
    note_directory(args.directory)


def note_directory(directory: str) -> None:
    global _started_as
    _started_as = program() + ("" if directory == "." else f" -C {quote(directory)}")


def as_started(text: str) -> str:
    """For the screen only: a file that is sent to somebody else keeps the plain name."""
    return _MENTION.sub(lambda found: _started_as + (_with_choices(found[1]) if found[1] else ""), text)


def _with_choices(verb: str) -> str:
    kept = (name for name in _choices if name != "research_model" or verb in ("run", "doctor"))
    return " ".join(["", verb, *(f"--{name.replace('_', '-')} {quote(_choices[name])}" for name in kept)])


def program() -> str:
    return _started_as.partition(" -C ")[0]


def quote(word: str) -> str:
    return shlex.quote(word) if os.name != "nt" else f'"{word}"' if " " in word else word


def _program() -> str:
    if launcher := os.environ.get("WAYFINDER_LAUNCHER"):  # set by scripts/run
        return quote(launcher)
    if os.path.basename(sys.argv[0]) == "__main__.py":
        return quote(sys.orig_argv[0]) + (" -P" if sys.flags.safe_path else "") + " -m orchestrator"
    on_path = os.path.dirname(sys.argv[0]) in os.environ.get("PATH", "").split(os.pathsep)
    return NAME if on_path or NAME not in os.path.basename(sys.argv[0]) else quote(sys.argv[0])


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
    folders = {folder.name.lower(): folder for folder in LOCALES.iterdir()}
    subtags = re.split(r"[-_.]", lang.strip().lower())
    for length in range(len(subtags), 0, -1):
        if folder := folders.get("-".join(subtags[:length])):
            parts = (json.loads(path.read_text(encoding="utf-8")) for path in folder.glob("*.json"))
            return {template: text for part in parts for template, text in part.items()}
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
