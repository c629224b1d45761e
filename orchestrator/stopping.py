"""Being told to stop. SIGTERM and SIGHUP do what Ctrl-C does, and clearing up is not cut short."""

from __future__ import annotations

import signal
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")
ENDINGS = [number for name in ("SIGTERM", "SIGHUP") if (number := getattr(signal, name, None))]


class _Stop(threading.local):
    """Only the main thread's is ever asked for."""

    asked = False
    cancel: Callable[[], object] | None = None  # of the work that `run` has under way


_stop = _Stop()


@contextmanager
def endings_interrupt() -> Iterator[None]:
    """Takes only signals that would end the process: not one that `nohup` ignores or a calling program handles."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    taken = [number for number in ENDINGS if on_main_thread and signal.getsignal(number) == signal.SIG_DFL]
    try:
        for number in taken:
            signal.signal(number, _interrupt)
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
        _stop.asked = False


def _interrupt(number: int, frame: object) -> None:
    if _stop.asked:  # unlike a second Ctrl-C, this is no impatience: a closing window sends two
        return
    _stop.asked = True
    if _stop.cancel is None:
        raise KeyboardInterrupt
    _stop.cancel()


def run(work: Coroutine[Any, Any, T]) -> T:
    """`asyncio.run`, in which those signals too cancel the work and then raise KeyboardInterrupt."""
    import asyncio  # not at the top, which `status` would wait for

    async def main() -> T:
        task, loop = asyncio.current_task(), asyncio.get_running_loop()
        assert task

        def cancel() -> None:
            if not (task.done() or task.cancelling()):
                task.cancel()
                loop.call_soon_threadsafe(lambda: None)  # wakes the loop

        _stop.cancel = cancel
        return await work

    try:
        return asyncio.run(main())
    finally:
        _stop.cancel = None
        work.close()  # it may never have begun
        if _stop.asked:
            raise KeyboardInterrupt


async def uninterrupted(clearing_up: Awaitable[T]) -> T:
    """A cancellation takes effect only once this is over. A second Ctrl-C still ends it."""
    import asyncio

    task = asyncio.ensure_future(clearing_up)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        await asyncio.wait([task])
        raise
