"""Gathers what the page shows, for `view` and `run --browser`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from orchestrator.app.arguments import root_of
from orchestrator.disk import text_of
from orchestrator.domain.decision import listed
from orchestrator.domain.design import draft_name
from orchestrator.domain.map import Map
from orchestrator.domain.outlook import Outlook
from orchestrator.domain.ticket import TicketType
from orchestrator.exports.evidence import findings_as_they_stand, lost_citations
from orchestrator.exports.slices.cut import accepted_cut
from orchestrator.exports.slices.progress import Work, work_on
from orchestrator.exports.states import export_states
from orchestrator.frontends.page.plan import BuildTicket, Plan, Variant
from orchestrator.ports import Tracker
from orchestrator.trackers.files import inside

LARGEST_VARIANT = 200_000  # bytes


def plan_of(args: Namespace, tracker: Tracker, map: Map) -> Plan:
    root = root_of(args)
    lost = lost_citations(root, tracker, map)
    # Each look-up checks the whole map for changes, so only the tickets that produce reports are asked about.
    reporting = (ticket for ticket in map.resolved if ticket.type is TicketType.RESEARCH or ticket.is_design)
    return Plan(
        map,
        {ticket.ref: findings_as_they_stand(tracker, map, ticket.ref, lost) for ticket in reporting},
        {ticket.ref: tracker.stored(draft_name(ticket)) for ticket in map.unfinished if ticket.is_design},
        list(_variants(root, root / tracker.folder / "prototypes", map)),
        list(_slices(args, root / tracker.folder)),
        Outlook(export_states(root, tracker.folder, map)[:2], lost=lost),
    )


def _variants(root: Path, folder: Path, map: Map) -> Iterator[Variant]:
    """Of a decided prototype, those that the choice was between."""
    for ticket in (ticket for ticket in map.tickets if ticket.type is TicketType.PROTOTYPE):
        offered = "\n".join(listed("Variants", ticket.answer))
        for path in sorted((folder / ticket.stem).glob("*")):
            if (
                path.is_file()
                and inside(path, folder.resolve())
                and inside(path, root)
                and not path.name.startswith(".")
            ):
                is_shown = (not offered or f"[{path.name}]" in offered) and path.stat().st_size <= LARGEST_VARIANT
                if is_shown and (text := text_of(path)):
                    yield Variant(ticket.ref, path.name, text)


def _slices(args: Namespace, folder: Path) -> Iterator[BuildTicket]:
    """How far issues on GitHub have got is not asked, since the page must not wait for that."""
    if not (cut := accepted_cut(folder)):
        return
    begun = {} if cut.to == "github" else work_on(args, cut)
    for piece in cut.slices:
        work = begun.get(piece.key, Work(()))
        ticks = [*work.ticks, *[False] * len(piece.acceptance)]
        yield BuildTicket(
            piece.name, piece.delivers, list(zip(piece.acceptance, ticks, strict=False)), piece.blocked_by, work.done
        )
