"""One thing put to the person."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Option:
    label: str
    consequence: str = ""


@dataclass(frozen=True)
class Prompt:
    """Options are numbered from 1. In a confirmation, option 1 accepts."""

    question: str
    options: tuple[Option, ...]
    about: str = ""  # the card's heading: the ticket's link, or the step
    body: tuple[str, ...] = ()  # Markdown paragraphs to read before the question
    verbatim: str = ""  # shown character for character after the body, such as a command to approve
    why: str = ""
    recommended: int = 0  # an option's number, or 0
    reason: str = ""  # for the recommendation
    progress: str = ""
    free_text: str = ""  # what typing one's own words does; empty if only an option will do
    confirmation: bool = False
    commands: tuple[tuple[str, str], ...] = ()  # the slash commands that work here, each with its help
    paths: tuple[str, ...] = ()  # files to open, each on a line that is never wrapped
    lead: str = ""  # a short reply to what was just said, shown first
    lines: tuple[str, ...] = ()  # proposed rules, shown after the question and lettered a, b, c
    footer: tuple[str, ...] = ()  # quiet lines before the options, such as a running total
    editable: str = ""  # the text that /edit opens
