"""A handoff: five sections, and the front matter that is added once the person has edited them."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from orchestrator.domain.authority import queued
from orchestrator.domain.map import Map
from orchestrator.domain.markdown import unlinked
from orchestrator.domain.text import Text, one_line
from orchestrator.exports.page import Page, list_what_is_open, plain, standing_rules
from orchestrator.frontends.next_steps import command


@dataclass(frozen=True)
class Handoff:
    project: str
    next_steps: tuple[str, ...]
    pitfalls: tuple[tuple[str, str], ...]  # a change, and its consequence
    reasons: tuple[tuple[str, str], ...]  # a ticket's ref, and why it went as it did


def render_handoff(page: Page, map: Map, draft: Handoff, unfinished: Mapping[str, str], written: Sequence[str]) -> str:
    page.heading(1, Text("Handoff: {title}", title=map.title or map.effort))
    page.heading(2, Text("What the project is"))
    page.prose(draft.project)
    page.heading(2, Text("Where it stands"))
    _where_it_stands(page, map, unfinished)
    page.items((page.link(path, path) for path in written), Text("Already written"))
    page.heading(2, Text("What comes next"))
    page.items(draft.next_steps, marker="{}.")
    if not map.location or not map.cleared:
        page.prose(Text("To go on with the map: `{command}`", command=command("run", map.effort)))
    page.heading(2, Text("Pitfalls"))
    page.items((f"{change} → {effect}" for change, effect in draft.pitfalls), otherwise=Text("Nothing is listed."))
    page.heading(2, Text("Why the key decisions went as they did"))
    reasons = (f"{page.link(map.by_ref[ref].title, map.by_ref[ref].location)} — {why}" for ref, why in draft.reasons)
    page.items(reasons, otherwise=Text("Nothing is listed."))
    return page.text()


def _where_it_stands(page: Page, map: Map, unfinished: Mapping[str, str]) -> None:
    if not map.location:
        page.prose(Text("The map is still being charted."))
    else:
        page.prose(Text("**Destination:** {text}", text=one_line(map.destination)))
        counts = {"closed": len(map.tickets) - len(map.unfinished), "total": len(map.tickets), "fog": len(map.fog)}
        where = page.link(map.location, map.location)
        page.prose(
            Text("Tickets closed: {closed} of {total}. Patches of fog: {fog}. The map is {map}.", map=where, **counts)
        )
    if proposals := queued(map):
        page.prose(Text("Proposals waiting for a person: {count}.", count=len(proposals)))
    decided = (ticket for ticket in map.resolved if not ticket.overturned)
    page.items((f"{page.link(t.title, t.location)} — {t.gist}" for t in decided), Text("Decisions so far"))
    page.items(standing_rules(map), Text("From the map itself, word for word"))
    page.items((unlinked(entry) for entry in map.out_of_scope), Text("Out of scope"))
    list_what_is_open(page, map)
    for ref, recorded in unfinished.items():
        what = map.by_ref[ref].title if ref in map.by_ref else map.effort
        page.prose(f"**{page.say(Text('Answered but not yet confirmed: {what}', what=what))}**")
        page.prose(plain(map, recorded))


def with_front_matter(body: str, fields: Mapping[str, object]) -> str:
    """Values are JSON, which YAML reads too."""
    lines = (f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in fields.items())
    return "\n".join(["---", "type: handoff", "format: 1", *lines, "---", "", body])


def front_matter_of(text: str) -> dict[str, str]:
    """The text fields of a handoff, or nothing for any other document."""
    block = re.match(r"(?s)---\r?\n(.*?)\n---", text)
    fields = dict(re.findall(r"(?m)^(\w+): *(.*?)\s*$", block[1])) if block else {}
    for name, value in fields.items():
        with suppress(ValueError):
            fields[name] = str(json.loads(value) or "")
    return fields if fields.get("type") == "handoff" else {}
