"""Where a map stands, and where all of them do."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Protocol

from orchestrator.domain.authority import queued, queued_replies
from orchestrator.domain.graph import claim_age, unblocks
from orchestrator.domain.map import NOTES_TARGET, ExportState, Freshness, Map, Proposal, ProposalKind
from orchestrator.domain.outlook import Outlook
from orchestrator.domain.resting import awaiting_a_person
from orchestrator.domain.text import Link, Text, fold, shorten
from orchestrator.domain.ticket import Status, Ticket
from orchestrator.frontends.next_steps import command, freeing, next_steps, only_waits
from orchestrator.frontends.phrases import Spending, assumed, cost
from orchestrator.frontends.terminal.blocks import BLANK, Block, Line, Rule, detail, item, joined, listed, section
from orchestrator.frontends.terminal.news import news

LONGEST_LIST = 8
LONGEST_DETAIL = 240
BAR = 20


class Surface(Protocol):
    decorated: bool
    links: bool

    def show(self, blocks: Iterable[Block]) -> None: ...


def show_status(
    screen: Surface,
    map: Map,
    spending: Spending | None = None,
    *,
    suggest: bool = True,
    now: datetime | None = None,
    outlook: Outlook | None = None,
) -> None:
    outlook = outlook or Outlook()
    counts = unblocks(map)
    now = now or datetime.now(UTC)
    blocked = [ticket for ticket in map.tickets if ticket.status is Status.OPEN and map.open_blockers(ticket)]
    owed = [ticket for ticket in map.tickets if ticket.scan_owed]
    redirected = [item(Text("The destination has changed."))] if map.destination_changed else []
    redirected += [item(Text("The notes have changed."))] if map.notes_changed else []
    decided = [ticket for ticket in map.resolved if not ticket.overturned] if map.cleared or not suggest else []
    spent = cost(spending)
    steps = next_steps(map, outlook) if suggest else []
    screen.show(
        [
            *_heading(map, screen.decorated),
            *_warnings(map),
            *news(map, outlook),
            *section(Text("Needs a person"), _for_a_person(map, counts)),
            *section(Text("Can run alone"), _frontier(map, counts, alone=True)),
            *section(Text("Claimed"), listed(map.claimed, lambda t: [item(t.link, holder(t, now))], LONGEST_LIST)),
            *section(Text("Blocked"), listed(blocked, lambda t: _blocked(map, t, screen.links), LONGEST_LIST)),
            *section(Text("Not yet specified"), listed(map.fog, lambda patch: _patch(map, patch), LONGEST_LIST)),
            *section(Text("Re-scan owed"), [*redirected, *listed(owed, lambda t: [item(t.link)], 3)]),
            *section(Text("Decisions"), listed(decided, _decision, LONGEST_LIST if suggest else len(decided))),
            *section(Text("Exports"), _exports(map, outlook.exports)),
            *section(Text("Building"), _building(outlook)),
            *([BLANK, Line(spent, "dim")] if spent else []),
            *section(Text("Next"), [_step(line, purpose) for line, purpose in steps]),
        ]
    )


def show_start(screen: Surface, map: Map, outlook: Outlook) -> None:
    missed = news(map, outlook)
    needed = section(Text("Needs a person"), _for_a_person(map, unblocks(map), in_full=False)) if missed else []
    screen.show([*_title(map), Line(_summary(map), "dim"), *_warnings(map), *missed, *needed])


def show_end(screen: Surface, map: Map, outlook: Outlook) -> None:
    """The count, whom the rest waits for, and the next step."""
    now = datetime.now(UTC)
    fog = () if map.frontier else map.fog  # while tickets are open, it is not what holds the map up
    count = joined([Text("The map is cleared"), _closed(map)]) if map.cleared else _summary(map)
    screen.show(
        [
            BLANK,
            Line(count, "bold green" if map.cleared else "bold"),
            *_warnings(map),
            *section(Text("Needs a person"), _for_a_person(map, unblocks(map), in_full=False)),
            *section(Text("Claimed"), listed(map.claimed, lambda t: [item(t.link, holder(t, now))], LONGEST_LIST)),
            *section(Text("Not yet specified"), listed(fog, lambda patch: _patch(map, patch), LONGEST_LIST)),
            *section(Text("Building"), _building(outlook)),
            *section(Text("Next"), [_step(*step) for step in next_steps(map, outlook)[:1] + freeing(map)]),
        ]
    )


def show_efforts(screen: Surface, maps: Sequence[Map], unreadable: list[str]) -> None:
    """`unreadable` holds one message for each map that could not be read."""
    if not maps and not unreadable:
        screen.show([Line(Text("There are no maps here yet. `wayfinder run` charts one."))])
        return
    blocks: list[Block] = []
    for map in maps:
        blocks.append(Line(Link(map.effort, map.location), "bold", note=shorten(map.destination or map.title, 60)))
        blocks.append(Line(_summary(map), "green" if map.cleared else "", indent=2))
    blocks += section(Text("Could not be read"), [item(message) for message in unreadable], "bold yellow")
    if maps:
        first = next((map for map in maps if not map.cleared), maps[0])
        blocks += section(Text("Next"), [_step(command("status", first.effort), Text("shows one effort in full"))])
    screen.show(blocks)


def holder(ticket: Ticket, now: datetime) -> str:
    """Who has claimed the ticket, and how long ago."""
    by = ticket.claim.by if ticket.claim and ticket.claim.by else Text("someone")
    age = claim_age(ticket.claim, now)
    return by if age is None else Text("{by}, for {time}", by=by, time=_duration(age))


def _duration(age: timedelta) -> str:
    minutes = age // timedelta(minutes=1)
    if age.days >= 2:
        return Text("{count} days", count=age.days)
    if minutes >= 120:
        return Text("{count} hours", count=minutes // 60)
    return Text("{count} min", count=minutes) if minutes else Text("under a minute")


def _title(map: Map) -> Iterator[Block]:
    yield Rule(Link(map.title or map.effort, map.location))
    if map.destination:
        yield Line(Text("Destination: {destination}", destination=shorten(map.destination, 2 * LONGEST_DETAIL)))


def _heading(map: Map, decorated: bool) -> Iterator[Block]:
    yield from _title(map)
    total = len(map.tickets)
    filled = BAR * (total - len(map.unfinished)) // total if total else 0
    statuses = Counter(ticket.status for ticket in map.tickets)
    set_aside = [
        Text("{count} {status}", count=statuses[status], status=status)
        for status in (Status.OUT_OF_SCOPE, Status.DROPPED)
        if statuses[status]
    ]
    bar = "█" * filled + "░" * (BAR - filled) + " " if decorated and total else ""
    yield Line(_closed(map), marker=bar, note=joined(set_aside))
    if map.cleared:
        yield Line(Text("The map is cleared: every ticket is closed and no fog is left."), "bold green")


def _closed(map: Map) -> str:
    total = len(map.tickets)
    return Text("{closed} of {total} tickets closed", closed=total - len(map.unfinished), total=total)


def _summary(map: Map) -> str:
    alone = sum(ticket.runs_alone for ticket in map.frontier)
    statuses = Counter(ticket.status for ticket in map.tickets)
    replies = len(queued_replies(map))
    person = len(map.frontier) - alone + statuses[Status.WAITING] + len(queued(map)) - replies
    defects = len(map.problems) or sum(not ticket.sound for ticket in map.tickets)
    return joined(
        [
            Text("cleared") if map.cleared else "",
            _closed(map),
            Text("re-scan owed") if map.destination_changed or map.notes_changed else "",
            Text("{count} for a person", count=person) if person else "",
            Text("replies to read: {count}", count=replies) if replies else "",
            Text("{count} can run alone", count=alone) if alone else "",
            Text("{count} {status}", count=claimed, status=Status.CLAIMED)
            if (claimed := statuses[Status.CLAIMED])
            else "",
            Text("{count} in the fog", count=len(map.fog)) if map.fog else "",
            Text("defects: {count}", count=defects) if defects else "",
        ]
    )


def _warnings(map: Map) -> list[Block]:
    unsound = [ticket for ticket in map.tickets if not ticket.sound]
    first = {problem.ref: problem.message for problem in reversed(map.problems)}
    refs = {ticket.ref for ticket in unsound}
    others = [problem for problem in map.problems if problem.ref not in refs]

    def held(ticket: Ticket) -> Iterator[Block]:
        yield item(ticket.link, "" if ticket.closed else Text("cannot start until mended"))
        if ticket.ref in first:
            yield detail(first[ticket.ref])

    defects = [*listed(unsound, held, 4), *listed(others, lambda p: [item(p.message, p.ref)], 3)]
    return section(Text("Warning: the map has defects"), defects, "bold yellow")


def _for_a_person(map: Map, counts: dict[str, int], in_full: bool = True) -> list[Block]:
    waiting = [ticket for ticket in map.tickets if ticket.status is Status.WAITING]
    return [
        *_frontier(map, counts, alone=False),
        *listed(waiting, lambda ticket: _waiting(ticket, in_full), LONGEST_LIST),
        *listed(awaiting_a_person(map), lambda proposal: _proposal(map, proposal), LONGEST_LIST),
    ]


def _frontier(map: Map, counts: dict[str, int], alone: bool) -> list[Block]:
    def draw(ticket: Ticket) -> list[Block]:
        count = counts[ticket.ref]
        frees = Text("unblocks {count}", count=count) if count else ""
        answered = Text("has an answer to confirm") if ticket.unconfirmed else ""
        return [item(ticket.link, joined([ticket.type, answered, frees]))]

    return listed([ticket for ticket in map.frontier if ticket.runs_alone == alone], draw, LONGEST_LIST)


def _waiting(ticket: Ticket, in_full: bool) -> Iterator[Block]:
    who = ticket.waiting and ticket.waiting.who
    yield item(ticket.link, Text("waiting for {who}", who=_brief(who)) if who else ticket.status)
    if ticket.waiting and ticket.waiting.obstacle not in ("", ticket.waiting.who):
        yield detail(Text("Obstacle: {obstacle}", obstacle=_brief(ticket.waiting.obstacle)))
    if ticket.assumption:
        yield detail(assumed(_brief(ticket.assumption)))
    if ticket.waiting and ticket.waiting.resume_when and (in_full or not who):
        yield detail(Text("Resumes when: {condition}", condition=_brief(ticket.waiting.resume_when)))


def _proposal(map: Map, proposal: Proposal) -> Iterator[Block]:
    target, other = (
        map.by_ref[name].link if name in map.by_ref else _brief(name) for name in (proposal.target, proposal.other)
    )
    if proposal.kind is ProposalKind.CONFLICT and proposal.target == NOTES_TARGET:
        target = Text("Notes")
    text = _brief(proposal.text)
    wording = {
        ProposalKind.DROP: Text("Drop {ticket}", ticket=target),
        ProposalKind.RULE_OUT: Text("Rule out of scope: {what}", what=target),
        ProposalKind.RULE_OUT_FOG: Text("Rule out of scope: {what}", what=target),
        ProposalKind.REWRITE: Text("Rewrite {ticket}", ticket=target),
        ProposalKind.BLOCK: Text("Make {ticket} wait for {other}", ticket=target, other=other),
        ProposalKind.UNBLOCK: Text("Let {ticket} go ahead without {other}", ticket=target, other=other),
        ProposalKind.SETTLE_FOG: Text("Clear from the fog, as answered: {what}", what=target),
        ProposalKind.DESTINATION: Text("Change the destination to: {text}", text=text),
        ProposalKind.NOTES: Text("Add to the notes: {text}", text=text),
        ProposalKind.CONFLICT: Text("Settle the conflict between {ticket} and {other}", ticket=target, other=other),
        ProposalKind.RECHECK: Text("Check {ticket} again in the light of {other}", ticket=target, other=other),
        ProposalKind.REPLY: Text("A reply from {who} to {ticket} awaits you", who=proposal.by, ticket=target),
    }
    yield item(wording.get(proposal.kind, proposal.kind), Text("proposal"))
    if proposal.kind is ProposalKind.REPLY:
        yield detail(text)
    if proposal.reason:
        yield detail(_brief(proposal.reason))


def _blocked(map: Map, ticket: Ticket, links: bool) -> Iterator[Block]:
    # Spelling out every blocker's path would bury the titles.
    names = [blocker.link if links else blocker.title for blocker in map.open_blockers(ticket)]
    rest = Text("and {count} more", count=len(names) - 3) if len(names) > 3 else ""
    yield item(ticket.link)
    yield detail(Text("waits on {blockers}", blockers=joined([*names[:3], rest])))


def _patch(map: Map, patch: str) -> Iterator[Block]:
    yield item(_brief(patch))
    for proposal in map.proposals:
        if proposal.kind is ProposalKind.MISSING_FACT and proposal.text and fold(proposal.target) == fold(patch):
            yield detail(Text("Missing fact: {fact}", fact=_brief(proposal.text)))


def _decision(ticket: Ticket) -> Iterator[Block]:
    yield item(ticket.link)
    if ticket.gist:
        yield detail(_brief(ticket.gist))


def _building(outlook: Outlook) -> list[Block]:
    if not (building := outlook.building):
        return []
    done = Text("{done} of {total} slices done", done=building.done, total=building.total)
    return [item(done, building.next and Text("next: {slice}", slice=building.next))]


def _exports(map: Map, exports: Sequence[ExportState]) -> list[Block]:
    """Only the two that lead out of the map are worth naming while they are missing, and only once they are due."""
    names = {
        "spec": Text("Spec"),
        "slices": Text("Slices"),
        "external-spec": Text("External spec"),
        "questions": Text("Questionnaire"),
        "handoff": Text("Handoff"),
        "page": Text("Page"),
        "diagram": Text("Diagram"),
    }
    due = map.resolved and (map.cleared or only_waits(map))
    blocks: list[Block] = []
    for kind, state, location, _ in exports:
        if state is not Freshness.MISSING:
            word = Text("current") if state is Freshness.CURRENT else Text("stale")
            blocks.append(item(names[kind], joined([word, location])))
        elif due and kind in ("spec", "slices"):
            blocks.append(item(names[kind], Text("missing")))
    return blocks


def _step(line: str, purpose: str) -> Line:
    # As a shell comment, so that the whole line can be pasted.
    return Line(Text("{command}  # {purpose}", command=line, purpose=purpose), "cyan", indent=2, wrap=False)


def _brief(text: str) -> str:
    return text if isinstance(text, Text) else shorten(text, LONGEST_DETAIL)
