"""The providers by name, and what one is: one attempt at one call. Retries and the budget are the Caller's."""

from __future__ import annotations

import json
import os
import re
import shlex
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Literal, Protocol, runtime_checkable

from orchestrator.adapters.models.catalog import Profile, Usage
from orchestrator.domain.errors import WayfinderError
from orchestrator.domain.text import Text, shorten
from orchestrator.ports import Json, Request, ToolSpec, Writing

OPUS, SONNET, GPT = "claude-opus-5-6", "claude-sonnet-5-6", "gpt-6.2-sol"

EXTRAS = {"bedrock": ("boto3",), "vertex": ("google", "google.auth", "requests")}  # a package before its parts


@dataclass(frozen=True)
class Entry:
    path: str  # of the module that has `connect(access)`, below this package
    model: str
    research_model: str
    keys: tuple[str, ...] = ()  # the settings that hold its key, first come first; none if it uses a login
    url: str = ""  # the setting that holds or decides its endpoint
    seller: str = ""  # whose price list applies, if not that of the endpoint or the model's maker

    @property
    def module(self) -> str:
        return f"{__package__}.{self.path}"


PROVIDERS = {
    "anthropic": Entry(
        "claude.client", OPUS, SONNET, ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"), "ANTHROPIC_BASE_URL"
    ),
    "bedrock": Entry(
        "claude.bedrock", f"global.anthropic.{OPUS}", f"global.anthropic.{SONNET}", url="AWS_REGION", seller="aws"
    ),
    "vertex": Entry("claude.vertex", OPUS, SONNET, url="CLOUD_ML_REGION", seller="google"),
    "openai": Entry("openai.client", GPT, GPT, ("OPENAI_API_KEY",), "OPENAI_BASE_URL"),
    "claude-code": Entry("agents.claude_code", OPUS, SONNET),
    "codex": Entry("agents.codex", GPT, GPT),
}


def require_extra(provider: str) -> None:
    if all(map(find_spec, EXTRAS.get(provider, ()))):
        return
    # This names the running interpreter, which is seldom the one on PATH. Environments made by uv have no pip.
    python = sys.executable
    installer = [python, "-m", "pip", "install"] if find_spec("pip") else ["uv", "pip", "install", "--python", python]
    command = shlex.join([*installer, f"anthropic[{provider}]"])
    raise WayfinderError(
        Text("The extra “{name}” is not installed. Add it with:\n{command}", name=provider, command=command)
    )


SHORTEST_SECRET = 12  # a local server's key may be an ordinary word, which must not be struck from prose
HIDDEN_PROMPT = 1_000  # a service's own preamble about tools
PICTURE_TOKENS = 6_000  # services count a picture by its area, which we bound, and never by its bytes
SEARCH_RESULT_TOKENS = 10_000  # an allowance, since no service bounds them
_PICTURE_DATA = re.compile(r'(?:"media_type": "image/\w+", "data": "|url": "data:image/\w+;base64,)[^"]*')

Finding = tuple[bool | None, str]  # fine, failed, or None for a limitation
Stop = Literal["end_turn", "pause_turn"]


@dataclass(frozen=True)
class Access:
    """How to reach a provider. The names are those of the settings that a remedy should point to."""

    key: str = field(default="", repr=False)
    url: str | None = field(default=None, repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    silence: float = 300
    key_name: str = "ANTHROPIC_API_KEY"
    url_name: str = "ANTHROPIC_BASE_URL"

    def without_key(self, text: str) -> str:
        return text.replace(self.key, "[key removed]") if len(self.key) >= SHORTEST_SECRET else text

    def quoted(self, said: object) -> str:
        """What a server said, fit to show."""
        for value in self.headers.values():
            said = str(said).replace(value, "[header removed]") if len(value) >= SHORTEST_SECRET else said
        return shorten(self.without_key(str(said)), 400)


@dataclass(frozen=True)
class Prepared:
    body: Json  # all but the reply's length
    worst: Callable[[int], Usage]  # the most that it should use, for a given max_tokens
    prefixes: Sequence[str] = ()  # names for cached prefixes that other conversations may share


@dataclass
class Attempt:
    model: str
    max_tokens: int
    begun: Callable[[], None]  # to be called when the response begins
    writing: Writing  # to be called whenever more of a tool's input has arrived
    usage: Callable[[], Usage] = Usage  # the provider sets this early, since it is booked however the attempt ends


class Provider(Protocol):
    @property
    def host(self) -> str:
        """Where calls go, for messages."""

    def fitted(self, profile: Profile) -> Profile:
        """Without what this provider lacks."""

    def tools(self, profile: Profile, specs: Sequence[ToolSpec], web: bool) -> list[Json]: ...

    def prepare(self, request: Request, profile: Profile) -> Prepared:
        """Leaves out whatever the profile has lost since the request's tools were made."""

    async def call(self, body: Json, attempt: Attempt) -> tuple[list[Json], Stop]:
        """The reply as Messages blocks. Raises what `faults` defines, or a WayfinderError."""

    async def probe(self, model: str) -> list[Finding]:
        """Checks what can be checked without spending. Raises as `call` does."""

    async def aclose(self) -> None: ...


@runtime_checkable
class SignedIn(Protocol):
    """A provider that chooses its credential itself."""

    async def payer(self) -> str:
        """A sentence that says which one pays. Raises ModelUnavailable if there is none."""


def ambient_headers(variable: str) -> list[str]:
    """The names of the headers that an SDK would add from this variable, even where they are not meant to go."""
    return re.findall(r"^\s*([^:\n]+?)\s*:", os.environ.get(variable, ""), re.MULTILINE)


def parsed(arguments: str) -> Json | None:
    try:
        value = json.loads(arguments, strict=False)  # models leave line breaks unescaped
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def narrowed(tools: list[Json], request: Request) -> list[Json]:
    """Forces a choice by offering less. Not every server takes a named choice, and llama.cpp treats it as "any"."""
    return [tool for tool in tools if tool["name"] in request.must_call] or tools


def most_tokens(text: str) -> int:
    """A high estimate: prose and code take three to four bytes a token."""
    return len(text.encode(errors="replace")) // 2


def text_and_pictures(value: object) -> tuple[str, int]:
    """As JSON without its pictures' data, and how many pictures it has."""
    return _PICTURE_DATA.subn("", json.dumps(value, ensure_ascii=False))


def most_prompt_tokens(body: Json) -> int:
    text, pictures = text_and_pictures(body)
    return most_tokens(text) + pictures * PICTURE_TOKENS + HIDDEN_PROMPT
