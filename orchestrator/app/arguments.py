"""The folder, the project, the language and the screen that the command line asks for. Cheap to import."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from orchestrator.adapters.project import find_root
from orchestrator.domain.errors import UsageError
from orchestrator.domain.map import Map
from orchestrator.domain.text import Text

if TYPE_CHECKING:
    from orchestrator.frontends.terminal.screen import Screen

_current: Screen | None = None  # a process has one standard output, so it has one screen at a time


def current_screen() -> Screen | None:
    """The last that `screen_for` opened. None until then, and for a command that prints JSON."""
    return _current


def forget_screen() -> None:
    global _current
    _current = None


def current_language(args: Namespace) -> str:
    """That of the screen, which follows the effort. Before there is a screen, the one asked for."""
    return _current.lang if _current else _asked_language(args)


def screen_for(args: Namespace, map: Map | None = None, *, paths: bool = True) -> Screen:
    from orchestrator.domain.map import language_of
    from orchestrator.frontends.terminal.screen import Screen

    global _current
    plain = getattr(args, "plain", False) or not sys.stdout.isatty() or os.environ.get("TERM") == "dumb"
    lang = _asked_language(args) or (map and language_of(map)) or "en"
    _current = Screen(root_of(args), plain=plain, lang=lang, paths=paths)
    return _current


def _asked_language(args: Namespace) -> str:
    return getattr(args, "lang", None) or os.environ.get("WAYFINDER_LANG", "")


def folder_of(args: Namespace) -> Path:
    folder = Path(args.directory).expanduser()
    if not folder.is_dir():
        raise UsageError(Text("-C names {path}, which is not a folder.", path=args.directory))
    return folder.resolve()


def root_of(args: Namespace) -> Path:
    return find_root(folder_of(args))
