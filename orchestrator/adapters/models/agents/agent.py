"""What the providers that run a coding agent share. Only the program itself ever touches its login.

It runs in an empty folder, where it finds none of the project's settings or keys.
"""

from __future__ import annotations

import asyncio
import json
import os
import re
import tempfile
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from subprocess import CompletedProcess

from orchestrator.adapters.models.agents.envelope import blocks, reply_schema
from orchestrator.adapters.models.catalog import Profile, Usage
from orchestrator.adapters.models.faults import PICTURES, WEB, ApiError, Rejected, Transient, classify, is_unknown_model
from orchestrator.adapters.models.provider import Access, Attempt, Finding, Prepared, Stop, most_prompt_tokens
from orchestrator.adapters.models.schemas import definitions
from orchestrator.adapters.shell import find_program, signal_group, start_group
from orchestrator.assets import prompt
from orchestrator.domain.errors import BudgetReached, ModelUnavailable
from orchestrator.domain.redaction import Redactor
from orchestrator.domain.text import Text
from orchestrator.ports import Json, Request, ToolSpec

LONGEST_LINE = 64 * 2**20
PATIENCE = 60  # seconds, for a command that calls no model

WEB_TOOL: Json = {"name": "web_search"}  # stands for the program's own search among a conversation's tools

SEARCHES, SEARCH_TOKENS = 6, 10_000  # an allowance for each call: the program decides how much it searches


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
        if (path := find_program(self.command)) is None:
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
                        _stop_process,
                        cwd=folder / "empty",
                        env={**os.environ, "PWD": str(folder / "empty"), **(env or {})},
                        stdin=stdin,
                        stdout=asyncio.subprocess.PIPE,
                        stderr=stderr,
                        limit=LONGEST_LINE,
                    )
                except OSError as error:
                    raise self._unusable(error.strerror or "") from None
            try:
                yield Running(process, folder)
            finally:
                await _stop_process(process)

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


async def _stop_process(process: asyncio.subprocess.Process) -> None:
    """It is asked first, because it may be saving a renewed login."""
    try:
        signal_group(process, "SIGTERM")
        with suppress(TimeoutError):
            await asyncio.wait_for(process.communicate(), 2)
    finally:
        signal_group(process, "SIGKILL")
    with suppress(TimeoutError):  # a child that left the group may hold the pipe open
        await asyncio.wait_for(process.wait(), 2)


class Agent(ABC):
    program: Program
    login: str  # the command that signs in
    keys: tuple[str, ...]  # the variables that the program prefers to its login

    def __init__(self, access: Access) -> None:
        self._access, self._redact = access, Redactor([os.environ[key] for key in self.keys if os.environ.get(key)])
        self._payer, self._checking = "", asyncio.Lock()

    @abstractmethod
    async def _credential(self) -> str | None:
        """What the program says it would pay with. None if nobody is signed in."""

    @abstractmethod
    async def _run(self, body: Json, attempt: Attempt) -> list[Json]: ...

    @property
    def host(self) -> str:
        return self.program.name

    async def aclose(self) -> None:  # noqa: B027
        """No process outlives its call."""

    def fitted(self, profile: Profile) -> Profile:
        return replace(profile, strict_tools=True, forced_tools=False)

    def tools(self, profile: Profile, specs: Sequence[ToolSpec], web: bool) -> list[Json]:
        return definitions(profile, specs) + ([WEB_TOOL] if web else [])

    def prepare(self, request: Request, profile: Profile) -> Prepared:
        body = {
            "system": "\n\n".join([*request.system, prompt("agent")]),
            "blocks": blocks(request.messages),
            "schema": reply_schema([tool for tool in request.tools if tool != WEB_TOOL]),
            "web": profile.web and WEB_TOOL in request.tools,
            "cache": ("1h" if request.attended else "5m") if profile.caching else None,
            "thinking": request.thinking if profile.thinking else None,
            "streamed": profile.streamed_tools,
        }
        searches = SEARCHES if body["web"] else 0
        fresh = most_prompt_tokens(body) + searches * SEARCH_TOKENS
        usage = Usage(0, 0, searches * fresh, fresh, fresh if request.attended else 0, searches)
        return Prepared(body, lambda max_tokens: replace(usage, output=max_tokens))

    async def payer(self) -> str:
        async with self._checking:
            if not self._payer:
                version = await self.program.version()
                if (credential := await self._credential()) is None:
                    text = Text(
                        "{name} is not signed in. Run `{login}`, then run again.", name=self.host, login=self.login
                    )
                    raise ModelUnavailable(text)
                self._payer = Text(
                    "Calls go through {name} {version}, paid for by {credential}. Costs shown are list prices.",
                    name=self.host,
                    version=version,
                    credential=credential,
                )
        return self._payer

    async def probe(self, model: str) -> list[Finding]:
        unchecked = Text("Only a real call will show whether {name} can use {model}.", name=self.host, model=model)
        return [(True, await self.payer()), (None, unchecked)]

    async def call(self, body: Json, attempt: Attempt) -> tuple[list[Json], Stop]:
        await self.payer()
        try:
            return await self._run(body, attempt), "end_turn"
        except (ValueError, KeyError, TypeError, AttributeError):
            raise Transient(Text("the reply was malformed")) from None

    def _quoted(self, said: str) -> str:
        return self._access.quoted(self._redact(said))

    def _failed(self, status: int | None, said: str, model: str) -> Exception:
        """What the program reported of its service. Without a status, the connection or the stream failed."""
        detail = self._quoted(said)
        if status is None:
            return Transient(Text("{name} said: {detail}", name=self.host, detail=detail))
        if status == 401:
            text = Text(
                "The credential that {name} uses was refused. Run `{login}`, or correct {keys} if set, then run again.",
                name=self.host,
                login=self.login,
                keys=" / ".join(self.keys),
            )
            return ModelUnavailable(text)
        if is_unknown_model(status, detail):
            text = Text(
                "{name} cannot use {model}. Choose another with --model or --research-model. It said: {detail}",
                name=self.host,
                model=model,
                detail=detail,
            )
            return ModelUnavailable(text)
        fault = classify(ApiError(status, "", "", detail), model, self._access)
        # These are all that a plainer request could leave out. The models are never small ones.
        avoidable = re.search(f"{WEB}|{PICTURES}|cache_control|eager_input_streaming", detail, re.IGNORECASE)
        return fault.failure if isinstance(fault, Rejected) and not avoidable else fault

    def _limit_reached(self, said: str) -> BudgetReached:
        """The program's own words say when the limit resets, in the person's time zone."""
        return BudgetReached(
            Text(
                "Your plan's limit is reached. {name} said: “{detail}” Run again once it resets, or go on now with "
                "another --provider.",
                name=self.host,
                detail=self._quoted(said),
            )
        )

    def _unexpected(self, tools: Sequence[str]) -> ModelUnavailable:
        return ModelUnavailable(
            Text(
                "Stopped: {name} has a tool that should be off ({tools}) and could reach past the project's fence. "
                "Check its managed settings, or choose another --provider.",
                name=self.host,
                tools=self._quoted(", ".join(tools)),
            )
        )

    def _ended_early(self, running: Running) -> Exception:
        code, detail = running.process.returncode or 0, self._quoted(running.errors[-400:])
        if code <= 0:
            return Transient(Text("the reply broke off"))
        text = Text("{name} ended with exit code {code}: {detail}", name=self.host, code=code, detail=detail)
        return ModelUnavailable(text)
