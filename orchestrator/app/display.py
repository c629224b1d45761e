"""The screen that a command draws on."""

from __future__ import annotations

import os
import sys
from argparse import Namespace

from orchestrator.app.efforts import root_of
from orchestrator.domain.language import language_of
from orchestrator.domain.map import Map
from orchestrator.ui.console import Screen


def in_a_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stdout.isatty())


def screen_for(args: Namespace, map: Map | None = None) -> Screen:
    """Also left in `args.screen`, so that an error which ends the command is told in the same language."""
    plain = getattr(args, "plain", False) or not sys.stdout.isatty() or os.environ.get("TERM") == "dumb"
    lang = getattr(args, "lang", None) or os.environ.get("WAYFINDER_LANG") or (map and language_of(map))
    args.screen = screen = Screen(root_of(args), plain=plain, lang=lang or "en")
    return screen
