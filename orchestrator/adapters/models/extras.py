"""The packages that only some providers need. Looking for them imports none."""

from __future__ import annotations

import shlex
import sys
from importlib.util import find_spec

from orchestrator.domain.errors import WayfinderError
from orchestrator.domain.text import Text

EXTRAS = {"bedrock": ("boto3",), "vertex": ("google", "google.auth", "requests")}  # a package before its parts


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
