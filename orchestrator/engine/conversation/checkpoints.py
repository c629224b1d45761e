"""The checkpointer behind the threads."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

from orchestrator.ports import Records


class Checkpoints(AsyncExitStack):
    """A thread can be rebuilt from its journal, so a database that fails is swapped for memory and the run goes on."""

    def __init__(self, records: Records) -> None:
        super().__init__()
        self._records = records
        self._graphs: dict[str, Any] = {}
        self.saver: BaseCheckpointSaver[Any] = InMemorySaver()

    async def __aenter__(self) -> Checkpoints:
        with suppress(sqlite3.Error):
            saver = await self.enter_async_context(AsyncSqliteSaver.from_conn_string(self._records.checkpoints))
            await saver.setup()
            await saver.conn.execute("PRAGMA synchronous=NORMAL")  # the journal has been synced already
            self.saver = saver
        return self

    def compiled(self, name: str, build: Callable[[], Any]) -> Any:
        if name not in self._graphs:
            self._graphs[name] = build().compile(checkpointer=self.saver, name=name)
        return self._graphs[name]

    def fall_back(self) -> None:
        if not isinstance(self.saver, InMemorySaver):
            self.saver, self._graphs = InMemorySaver(), {}

    async def has(self, thread: str) -> bool:
        try:
            return await self.saver.aget_tuple({"configurable": {"thread_id": thread}}) is not None
        except Exception:  # damaged bytes can fail in the database or in any decoder after it
            self.fall_back()
            return False

    async def discard(self, thread: str) -> None:
        """Ends a thread whose outcome is written. Its journal stays, as a transcript."""
        self._records.archive(thread)
        with suppress(sqlite3.Error):
            await self.saver.adelete_thread(thread)
