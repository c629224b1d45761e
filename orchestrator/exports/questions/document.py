"""What waits on other people, written for them. returned.py reads its labels and markers back."""

from __future__ import annotations

from dataclasses import replace
from itertools import count
from string import ascii_uppercase

from orchestrator.domain.map import Map
from orchestrator.domain.text import Text
from orchestrator.exports.page import Page, plain
from orchestrator.exports.questions.asks import Ask, by_person

CLOSING = Text("That is all. Thank you for your help.")
ALL_FITS = Text("It all fits")


def questionnaire(page: Page, map: Map, asks: list[Ask], *, aim: bool, assumptions: bool) -> str:
    """Each section can be sent by itself. The map's title goes with its aim."""
    title, numbers = plain(map, map.title or map.effort), count(1)
    page.heading(1, Text("Questions about: {title}", title=title) if aim else Text("Some questions"))
    for theirs in by_person(asks):
        page.heading(2, Text("For {who}", who=theirs[0].who) if theirs[0].who else Text("For whoever can help"))
        page.prose(
            Text("We are planning “{title}”, and need your help.", title=title) if aim else Text("We need your help.")
        )
        if aim and map.destination:
            page.prose(Text("The aim: {text}", text=plain(map, map.destination)))
        page.prose(Text("Please write under each question. If you do not know, say so or leave it blank."))
        page.prose(Text("Your name:"))
        for ask in theirs:
            _question(page, next(numbers), ask if assumptions else replace(ask, assumed=""))
        page.prose(CLOSING)
    return page.text()


def _question(page: Page, number: int, ask: Ask) -> None:
    page.heading(3, f"{number}. {ask.title}")
    page.blocks[-1] += "\n<!-- wayfinder question {} {} -->".format(*ask.marker)
    page.prose(ask.question)
    if ask.obstacle:
        page.prose(Text("We are waiting for: {text}", text=ask.obstacle))
    if ask.needed:
        page.prose(Text("What would let us go on: {text}", text=ask.needed))
    if ask.proposed:
        page.prose(Text("We suggest this. Please say what should be different."))
        page.items(ask.proposed)
    if options := (ALL_FITS,) if ask.proposed else ask.options:
        page.prose(Text("Tick a box, give its letter, or use your own words."))
        page.items(f"[ ] {letter}. {page.say(text)}" for letter, text in zip(ascii_uppercase, options, strict=False))
    if ask.assumed:
        page.prose(Text("Until we hear from you, we assume: {text}", text=ask.assumed))
    page.prose(Text("Answer:"))
    page.blocks[-1] += "\n\n\n---"
