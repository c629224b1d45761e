"""One run from start to end: the loop, then the clearing up and the account of it."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from orchestrator.domain.authority import queued, scan_owed
from orchestrator.domain.errors import BudgetReached, InputEnded, ModelUnavailable, WayfinderError
from orchestrator.domain.map import Map
from orchestrator.domain.outlook import Outlook
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Status
from orchestrator.engine.loop import graph
from orchestrator.engine.loop.rescan import write_scan
from orchestrator.engine.loop.state import Role, State, Workers
from orchestrator.engine.loop.write import write
from orchestrator.engine.services import Services
from orchestrator.ports import Notice, Overview
from orchestrator.stopping import uninterrupted

PASSES = 10_000_000  # the budget and stall detection bound the loop; LangGraph's own limit must not


async def work(services: Services, outlook: Callable[[Map], Outlook] = lambda _: Outlook()) -> bool:
    """Returns whether the run did all that was asked. If not, it has said what is left."""
    state, workers, stopped = State(), Workers(services), None
    loop = graph.build().compile().with_config(recursion_limit=PASSES)
    try:
        async for values in loop.astream(state, context=workers, stream_mode="values"):
            state = State(**values)
    except InputEnded:
        state = replace(state, paused=Text("Paused. Every answer is kept."))
    except BudgetReached as error:
        state = replace(state, paused=error.message)
    except ModelUnavailable as error:
        stopped = error  # raised once the person has been told where the map stands
    finally:
        state = await uninterrupted(_clear_up(state, workers))
        _account(state, services)
    if services.tracker.map.location:
        services.emit(Overview(services.tracker.map, at_end=True, outlook=outlook(services.tracker.map)))
    if stopped:
        raise stopped
    return _close(state, services)


async def _clear_up(state: State, workers: Workers) -> State:
    """What has finished is written and the rest is let go. The journals hold it for the next run."""
    await workers.cancel(*workers.busy)
    # The run is already ending, perhaps on this same error. The next one takes back any claim that stays.
    for job in sorted(state.running, key=lambda job: job.role is Role.SCAN):
        with suppress(WayfinderError, InputEnded, OSError):
            if job.key in workers.busy and workers.busy[job.key].done:
                state = await (write_scan(state, workers) if job.role is Role.SCAN else write(state, workers, job))
    for key in list(workers.busy):
        with suppress(WayfinderError, OSError):
            await workers.end(key)
    return state


def _account(state: State, services: Services) -> None:
    emit, map = services.emit, services.tracker.map
    learned = [map.by_ref[ref] for ref in dict.fromkeys(state.resolved) if ref in map.by_ref]
    if learned and not services.person:  # who has seen each as it came
        emit(Notice(Text("Learned in this run:"), "good"))
        for ticket in learned:
            emit(Notice(Text("- {ticket} — {why}", ticket=ticket.link, why=ticket.gist)))
    for ticket in (t for t in map.frontier if t.unconfirmed and not services.person):
        unconfirmed = Text(
            "Left alone: {ticket} has an answer, but is not closed. Close it if that holds.", ticket=ticket.link
        )
        emit(Notice(unconfirmed, "warning"))
    if state.failed:
        emit(Notice(Text("Failed; the next run tries again:"), "warning"))
        for key, why in state.failed.items():
            what = map.by_ref[key].link if key in map.by_ref else Text("The re-scan")
            emit(Notice(Text("- {ticket} — {why}", ticket=what, why=why)))


def _close(state: State, services: Services) -> bool:
    emit, map, options = services.emit, services.tracker.map, services.options
    finished = bool(map.location) and map.cleared and not scan_owed(map) and not queued(map)
    if state.no_map or finished:
        return True
    if state.paused:
        emit(Notice(state.paused, "warning"))
    if state.did_one and options.once:
        return True
    if options.chart_only and map.location and not state.paused and not state.failed:
        return True
    if not state.paused:
        why = Text("Paused: nothing more can be done in this run.")
        if map.unfinished and all(t.status is Status.WAITING for t in map.unfinished) and not map.fog:
            return False  # the overview has said who is waited for
        if state.stalled:
            why = Text(
                "Paused: scans added {count} tickets unattended. Check that they are wanted.", count=state.unprompted
            )
        elif map.fog and not map.unfinished and state.stuck_fog:
            why = Text("Paused: the fog that is left cannot be put as a question yet.")
        emit(Notice(why, "warning"))
    return False
