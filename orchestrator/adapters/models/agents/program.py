"""Runs an installed program in an empty folder, where it finds none of the project's settings or keys."""

from __future__ import annotations

import asyncio
import json
import os
import re
import shutil
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import CompletedProcess

from orchestrator.adapters.shell import signal_group, start_group
from orchestrator.domain.errors import ModelUnavailable
from orchestrator.domain.text import Text
from orchestrator.ports import Json

LONGEST_LINE = 64 * 2**20
PATIENCE = 60  # seconds, for a command that calls no model


@dataclass(frozen=True)
class Running:
    process: asyncio.subprocess.Process
    folder: Path

    async def events(self) -> AsyncIterator[Json]:
        assert self.process.stdout
        async for line in self.process.stdout:
            if line.startswith(b"{") and line.endswith(b"\n"):
                yield json.loads(line)
        await self.process.wait()

    @property
    def errors(self) -> str:
        return (self.folder / "errors").read_text(encoding="utf-8", errors="replace").strip()


@dataclass(frozen=True)
class Program:
    name: str
    command: str
    package: str
    oldest: str

    @asynccontextmanager
    async def started(
        self,
        args: Sequence[str],
        input: str = "",
        files: Mapping[str, str | bytes] | None = None,
        env: Mapping[str, str] | None = None,
    ) -> AsyncIterator[Running]:
        """The program finds `files` in the folder above its own. It has ended by the time this is left."""
        if (path := shutil.which(self.command)) is None:
            raise self._unusable(Text("there is no `{command}` on the PATH", command=self.command))
        with tempfile.TemporaryDirectory(prefix="wayfinder-", ignore_cleanup_errors=True) as name:
            folder = Path(name)
            (folder / "empty").mkdir()
            for file, content in {"input": input, **(files or {})}.items():
                (folder / file).write_bytes(content.encode() if isinstance(content, str) else content)
            with (folder / "input").open("rb") as stdin, (folder / "errors").open("wb") as stderr:
                try:
                    process = await start_group(
                        [os.path.abspath(path), *args],
                        _stop,
                        cwd=folder / "empty",
                        env={**os.environ, "PWD": str(folder / "empty"), **(env or {})},
                        stdin=stdin,
                        stdout=asyncio.subprocess.PIPE,
                        stderr=stderr,
                        limit=LONGEST_LINE,
                    )
                except OSError as error:
                    raise self._unusable(str(error.strerror)) from None
            try:
                yield Running(process, folder)
            finally:
                await _stop(process)

    async def ask(self, *args: str) -> CompletedProcess[str]:
        """Runs a command that calls no model."""
        try:
            async with asyncio.timeout(PATIENCE), self.started(args) as running:
                output, _ = await running.process.communicate()
                return CompletedProcess(
                    args, await running.process.wait(), output.decode(errors="replace"), running.errors
                )
        except TimeoutError:
            raise self.no_answer_to(*args) from None

    async def version(self) -> str:
        if (found := re.search(r"\d+\.\d+\.\d+", (await self.ask("--version")).stdout)) is None:
            raise self.no_answer_to("--version")
        if [*map(int, found[0].split("."))] < [*map(int, self.oldest.split("."))]:
            raise self._unusable(Text("version {version} is older than {oldest}", version=found[0], oldest=self.oldest))
        return found[0]

    def no_answer_to(self, *args: str) -> ModelUnavailable:
        return self._unusable(Text("`{command}` gave no usable answer", command=" ".join((self.command, *args))))

    def _unusable(self, reason: str) -> ModelUnavailable:
        return ModelUnavailable(
            Text(
                "{name} cannot be used: {reason}. Install or update it (npm install -g {package}), or choose another "
                "--provider.",
                name=self.name,
                reason=reason,
                package=self.package,
            )
        )


async def _stop(process: asyncio.subprocess.Process) -> None:
    """It is asked first, because it may be saving a renewed login."""
    try:
        signal_group(process, "SIGTERM")
        with suppress(TimeoutError):
            await asyncio.wait_for(process.communicate(), 2)
    finally:
        signal_group(process, "SIGKILL")
    with suppress(TimeoutError):  # a child that left the group may hold the pipe open
        await asyncio.wait_for(process.wait(), 2)
