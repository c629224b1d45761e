"""The providers by name. This loads none of them."""

from __future__ import annotations

import shlex
import sys
from dataclasses import dataclass
from importlib.util import find_spec

from orchestrator.domain.errors import WayfinderError
from orchestrator.domain.text import Text

OPUS, SONNET = "claude-opus-5-6", "claude-sonnet-5-6"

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
    "openai": Entry("openai.client", "gpt-5.5", "gpt-5.5", ("OPENAI_API_KEY",), "OPENAI_BASE_URL"),
    "claude-code": Entry("agents.claude_code", OPUS, SONNET),
    "codex": Entry("agents.codex", "gpt-6.2-sol", "gpt-6.2-sol"),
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
