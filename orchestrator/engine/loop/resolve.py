"""Deals with the jobs that have finished. A failure stays inside its job."""

from __future__ import annotations

from orchestrator.domain.errors import (
    BudgetReached,
    NoSuchTicket,
    StepFailed,
    TicketUnavailable,
)
from orchestrator.domain.schedule import owed
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import Mode
from orchestrator.engine.conversation.turn import Finish
from orchestrator.engine.interview.interviewer import Leave
from orchestrator.engine.interview.saved_answers import has_begun
from orchestrator.engine.loop.outcomes import write_finish, write_leave
from orchestrator.engine.loop.rescan import write_scan
from orchestrator.engine.loop.state import Job, Role, Run
from orchestrator.ports import Notice


async def resolve(run: Run) -> None:
    # Tickets go before the scan, so that it cannot withdraw one that is already answered.
    for job in sorted(run.jobs.values(), key=lambda job: job.role is Role.SCAN):
        if job.key in run.jobs and job.task and job.task.done() and not job.task.cancelled():
            try:
                await _settle(run, job)
            finally:
                await run.end(job)


async def _settle(run: Run, job: Job) -> None:
    assert job.task
    try:
        outcome = job.task.result()
    except Leave as leave:
        return await write_leave(run, job, leave)
    except (TicketUnavailable, NoSuchTicket) as error:
        job.claimed = False
        run.left.add(job.key)
        return run.services.emit(Notice(error.message))
    except BudgetReached as error:
        run.halted = error.message
        return None
    except StepFailed as error:
        return _fail(run, job, error.message)
    if job.role is Role.SCAN:
        try:
            await write_scan(run, job, outcome)
        except (TicketUnavailable, NoSuchTicket) as error:  # someone changed a ticket at the same moment
            _fail(run, job, error.message)
    elif outcome is not None and _bypasses_the_person(job, outcome):
        await run.checkpoints.discard(job.key)
        _fail(run, job, Text("It needs a person, and cannot close without their input."))
    elif outcome is not None:
        await write_finish(run, job, outcome)
    elif job.role is Role.ALONE:  # it stopped at a question, left from when it had a person
        run.supervised.add(job.key)
    elif job.role is not Role.ASKING:
        run.prepared.add(job.key)
    return None


def _bypasses_the_person(job: Job, finish: Finish) -> bool:
    """Each flow asks the person itself. This is the rule's last line of defence."""
    assert job.flow and job.flow.ticket
    return finish.resolution is not None and job.flow.ticket.mode is Mode.HITL and not has_begun(job.flow.journal)


def _fail(run: Run, job: Job, why: str) -> None:
    if job.role is Role.PREPARING:  # it gets its real try when its turn comes
        run.prepared.add(job.key)
        return
    run.failed[job.key] = why
    run.left.add(job.key)
    if job.role is Role.SCAN:
        run.unscannable = set(owed(run.services.tracker.map))
    what = job.flow.label if job.flow else job.key
    run.services.emit(Notice(Text("Failed: {what}. {why}", what=what, why=why), "warning"))
