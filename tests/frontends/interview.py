"""A small program for the terminal tests. Its arguments are a folder and the steps to take.

A test orders events by creating files in the folder. Answers are appended to `answers` there, as JSON lines.
"""

import asyncio
import json
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path

from orchestrator import stopping
from orchestrator.domain.errors import InputEnded
from orchestrator.frontends.terminal.live import TerminalPerson
from orchestrator.frontends.terminal.plain import PlainPerson
from orchestrator.frontends.terminal.screen import Screen
from orchestrator.ports import Activity, Card, Language, Notice, Overview, Spent
from tests.frontends.samples import BUSY, CARD, CHINESE_CARD


class Steps:
    def __init__(self, folder, screen, person):
        self.folder, self.emit, self.person = folder, screen.emit, person

    async def ask(self, prompt=CARD):
        answer = (await self.person.ask(Card(prompt))).text
        with (self.folder / "answers").open("a") as file:
            print(json.dumps(answer), file=file)
        self.emit(Notice("Noted.", "good"))

    async def edit(self):
        self.emit(Notice(f"Edited: {await self.person.edit('A draft')!r}"))

    async def chinese(self):
        self.emit(Language("zh-CN"))
        await self.ask(CHINESE_CARD)

    async def status(self):
        self.emit(Overview(BUSY))

    async def think(self):
        self.emit(Activity("model", "Thinking it over", foreground=True))
        await self._until("go")
        self.emit(Activity("model"))

    async def block(self):
        self.emit(Notice("Blocking."))
        await asyncio.sleep(0)
        (self.folder / "blocked").touch()
        while not (self.folder / "go").exists():
            if asyncio.current_task().cancelling():
                (self.folder / "interrupted").touch()
            time.sleep(0.01)

    async def research(self):
        for key in "ab":
            self.emit(Activity(key, "Reading"))
        self.emit(Spent(1.5, 42_000))

    async def chatter(self):
        def talk():
            for number in range(40):
                self.emit(Notice(f"Finding {number} is in."))
                time.sleep(0.005)
            print("A stray warning.", file=sys.stderr)

        async def later():
            await self._until("go")
            threading.Thread(target=talk, daemon=True).start()

        self.talking = asyncio.create_task(later())

    async def withdraw(self):
        asking = asyncio.create_task(self.person.ask(Card(replace(CARD, question="To be withdrawn?"))))
        await self._until("go")
        asking.cancel()

    async def crash(self):
        await self._until("go")
        raise RuntimeError("broken on purpose")

    async def _until(self, name):
        while not (self.folder / name).exists():
            await asyncio.sleep(0.01)


async def main(folder, names):
    plain = "--plain" in names
    screen = Screen(folder, plain=plain)
    async with (PlainPerson if plain else TerminalPerson)(screen) as person:
        steps = Steps(folder, screen, person)
        try:
            for name in names[plain:]:
                await getattr(steps, name)()
        except InputEnded:
            screen.emit(Notice("Paused."))
            return 3
        except asyncio.CancelledError:
            screen.emit(Notice("Cancelled."))
            raise
    return 0


if __name__ == "__main__":
    try:
        with stopping.endings_interrupt():
            sys.exit(stopping.run(main(Path(sys.argv[1]), sys.argv[2:])))
    except KeyboardInterrupt:
        sys.exit(130)
