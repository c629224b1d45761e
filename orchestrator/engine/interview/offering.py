"""A path in the person's words is offered to the model. One outside the project needs their leave."""

from __future__ import annotations

import asyncio

from orchestrator.assets import phrase
from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.text import Text
from orchestrator.engine.conversation.paths import allow
from orchestrator.engine.interview.asking import ask_person
from orchestrator.engine.services import CARDS, Services
from orchestrator.entries import Entry, Offered
from orchestrator.ports import Card, Journal, Mention, Notice


async def offer_saved(services: Services, journal: Journal) -> None:
    """For the words that are saved and that the model has yet to hear. After a pause, it asks again."""
    heard = max((at for at, entry in enumerate(journal.entries) if entry["kind"] in ("reply", "offered")), default=0)
    if told := await offer_paths(services, *filter(None, map(_words, journal.entries[heard:]))):
        journal.append(Offered(kind="offered", told=told))


async def offer_paths(services: Services, *said: str) -> list[str]:
    """Returns what the model is to be told of each path."""
    told = []
    for words in dict.fromkeys(said):
        for mention in await asyncio.to_thread(services.workspace.mentions, words):
            services.told_closed.add(mention.path)  # they hear of it now, if it is
            if mention.problem:
                services.emit(Notice(mention.problem, "warning"))
                told.append(phrase("pointed_unreadable", why=mention.problem))
            elif mention.is_open or await _allowed(services, mention):
                told.append(phrase("pointed_at", path=mention.name))
            else:
                told.append(phrase("pointed_withheld", path=mention.name))
    return told


def _words(entry: Entry) -> str:
    if entry["kind"] == "answer":
        return "" if entry["answer"]["command"] == "edit" else str(entry["answer"]["text"])
    if entry["kind"] == "supplied":
        return str(entry["exchange"]["answer"])
    return str(entry["notes"].get("idea", "")) if "notes" in entry else ""


async def _allowed(services: Services, mention: Mention) -> bool:
    assert services.person
    if mention.is_folder:
        question = Text("This folder is outside the project. May the model read it?")
        reach = Text("Read-only, for this effort. Key files and ignored files stay closed.")
    else:
        question = Text("This file is outside the project. May the model read it?")
        reach = Text("This one file, for this effort. What it reads goes to your provider.")
    options = (Option(Text("Let it read this"), reach), Option(Text("Keep it closed"), Text("Your words are kept.")))
    card = Card(Prompt(question, options, verbatim=mention.path, confirmation=True))
    answer = await ask_person(services.person, services.emit, card, services.records.journal(CARDS))
    if allowed := answer.option == 1:
        allow(services, mention)
    return allowed
