"""Whether a map's Notes let tasks change files. The command line must say so too."""

from __future__ import annotations

import re

from orchestrator.domain.decision import sentences

_SUBJECT = re.compile(
    r"(?i)\bexecut(?:e|ion)\b|\b(?:change|edit|modify|write)\s+(?:\w+\s+)?files\b|执行|(?:修改|改动)文件"
)
_GRANT = re.compile(r"(?i)\b(?:allow(?:ed|s)?|permit(?:ted|s)?|may|can|yes)\b|允许|可以")
_DOUBT = re.compile(r"(?i)\b(?:no|not|never|nothing|cannot|unless|until|if|false)\b|n['’]t\b|[不禁勿?？]")


def notes_permit_execution(notes: str) -> bool:
    """True for a sentence such as "Execution is allowed". Any doubt about it, anywhere in Notes, is a no."""
    about_it = [sentence for sentence in sentences(notes) if _SUBJECT.search(sentence)]
    return any(map(_GRANT.search, about_it)) and not any(map(_DOUBT.search, about_it))
