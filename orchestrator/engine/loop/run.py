"""One run from start to end: the loop, then the clearing up and the account of it."""

from __future__ import annotations

import asyncio
from contextlib import suppress

from orchestrator.domain.authority import queued
from orchestrator.domain.errors import BudgetReached, InputEnded, ModelUnavailable, WayfinderError
from orchestrator.domain.schedule import owed
from orchestrator.domain.text import Text
from orchestrator.engine.conversation.checkpoints import Checkpoints
from orchestrator.engine.loop import graph
from orchestrator.engine.loop.resolve import resolve
from orchestrator.engine.loop.state import Run
from orchestrator.engine.services import Services
from orchestrator.ports import Notice, Overview

PASSES = 10_000_000  # the budget and stall detection bound the loop; LangGraph's own limit must not


async def work(services: Services) -> bool:
    """Returns whether the run did all that was asked. If not, it has said what is left."""
    async with Checkpoints(services.records) as checkpoints:
        run, stopped = Run(services, checkpoints), None
        try:
            await graph.build().compile().ainvoke({"next": ""}, {"recursion_limit": PASSES}, context=run)
        except InputEnded:
            run.halted = Text("Paused. Every answer is kept.")
        except BudgetReached as error:
            run.halted = error.message
        except ModelUnavailable as error:
            stopped = error  # raised once the person has been told where the map stands
        finally:
            await _clear_up(run)
            _account(run)
    if services.tracker.map.location:
        services.emit(Overview(services.tracker.map))
    if stopped:
        raise stopped
    return _close(run)


async def _clear_up(run: Run) -> None:
    """What has finished is written and the rest is let go. The journals hold it for the next run."""
    running = [job.task for job in run.jobs.values() if job.task and job.task.cancel()]
    await asyncio.gather(*running, return_exceptions=True)
    while run.jobs:
        # The run is already ending, perhaps on this same error. The next one takes back any claim that stays.
        with suppress(WayfinderError, InputEnded, OSError):
            await resolve(run)
            for job in list(run.jobs.values()):
                await run.end(job)


def _account(run: Run) -> None:
    emit, map = run.services.emit, run.services.tracker.map
    learned = [map.by_ref[ref] for ref in dict.fromkeys(run.resolved) if ref in map.by_ref]
    if learned and not map.cleared:  # the view of a cleared map lists every decision
        emit(Notice(Text("Learned in this run:"), "good"))
        for ticket in learned:
            emit(Notice(Text("- {ticket} — {why}", ticket=ticket.link, why=ticket.gist)))
    if run.failed:
        emit(Notice(Text("Failed; the next run tries again:"), "warning"))
        for key, why in run.failed.items():
            what = map.by_ref[key].link if key in map.by_ref else Text("The re-scan")
            emit(Notice(Text("- {ticket} — {why}", ticket=what, why=why)))


def _close(run: Run) -> bool:
    emit, map, options = run.services.emit, run.services.tracker.map, run.services.options
    finished = bool(map.location) and map.cleared and not owed(map) and not queued(map)
    if run.no_map or finished:
        return True
    if run.halted:
        emit(Notice(run.halted, "warning"))
    if run.did_one and options.once:
        return True
    if options.chart_only and map.location and not run.halted and not run.failed:
        return True
    if not run.halted:
        why = Text("Paused: nothing more can be done in this run.")
        if run.stalled:
            why = Text(
                "Paused: scans added {count} tickets unattended. Check that they are wanted.", count=run.unprompted
            )
        elif map.fog and not map.unfinished and run.stuck_fog:
            why = Text("Paused: the fog that is left cannot be put as a question yet.")
        emit(Notice(why, "warning"))
    return False
