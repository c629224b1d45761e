"""The file that --mcp-config names."""

from __future__ import annotations

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from orchestrator.disk import read_regular
from orchestrator.domain.errors import UsageError
from orchestrator.domain.redaction import KEY_NAMES
from orchestrator.domain.text import Text

_VARIABLE = r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}"
_SECRET_NAME = r"(?i)key|token|secret|passw|auth|credential|cookie|(?<![a-z])pat$"
# Beside what the SDK passes on. Without these, `npx` and `uvx` cannot get through a company's proxy.
_INHERITED = r"(?i)(?:https?|all|no)_proxy|SSL_CERT_(?:FILE|DIR)|NODE_EXTRA_CA_CERTS|LANG|LC_ALL|TMPDIR"
_TYPES = ("stdio", "http", "streamable-http", "streamable_http", "streamableHttp", "sse")


@dataclass(frozen=True)
class Server:
    name: str
    command: str
    args: list[str]
    env: dict[str, str]
    cwd: Path
    url: str  # empty for a server that we start
    headers: dict[str, str]
    sse: bool
    secrets: tuple[str, ...]


def read_config(folder: Path, file: str) -> list[Server]:
    """Paths count from `folder`. Raises UsageError."""
    try:
        config = json.loads(read_regular(folder / os.path.expanduser(file)))
    except OSError as error:
        raise UsageError(Text("Could not read {path}: {reason}.", path=file, reason=error.strerror)) from None
    except ValueError as error:
        raise UsageError(Text("{path} is not valid JSON: {reason}.", path=file, reason=str(error))) from None
    entries = config.get("mcpServers") if isinstance(config, dict) else None
    if not isinstance(entries, dict):
        raise UsageError(Text("{path} needs an object called “mcpServers”, with an entry for each server.", path=file))
    servers = []
    for name, entry in entries.items():
        try:
            if not (isinstance(entry, dict) and entry.get("disabled") is True):
                servers.append(_Entry(entry if isinstance(entry, dict) else {}).server(name, folder))
        except UsageError as error:
            raise UsageError(Text("{path}, server “{name}”: {why}", path=file, name=name, why=error.message)) from None
    return servers


class _Entry:
    """Keys that only other programs know are passed over."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self._fields = fields
        self._variables: dict[str, str] = {}

    def server(self, name: str, folder: Path) -> Server:
        command, url, kind = self._text("command"), self._text("url"), self._text("type")
        if kind and kind not in _TYPES:
            raise UsageError(Text("“type” must be stdio, http or sse."))
        if bool(command) == bool(url):
            raise UsageError(Text("Give it either “command” or “url”."))
        if (url or kind == "sse") and not re.match(r"(?i)https?://[^/\s]", url):
            raise UsageError(Text("“url” must start with http:// or https://."))
        args = self._fields.get("args", [])
        if not isinstance(args, list) or not all(isinstance(arg, str) for arg in args):
            raise UsageError(Text("“args” must be a list of strings."))
        args = list(map(self._expanded, args))
        env, headers, cwd = self._table("env"), self._table("headers"), folder / os.path.expanduser(self._text("cwd"))
        named = (*self._variables.items(), *env.items(), *headers.items(), *parse_qsl(url.partition("?")[2]))
        secrets = [value.split()[-1] for key, value in named if re.search(_SECRET_NAME, key) and value.strip()]
        inherited = {key: value for key, value in os.environ.items() if re.fullmatch(_INHERITED, key)}
        return Server(name, command, args, inherited | env, cwd, url, headers, kind == "sse", tuple(secrets))

    def _text(self, key: str) -> str:
        if not isinstance(value := self._fields.get(key, ""), str):
            raise UsageError(Text("“{key}” must be a string.", key=key))
        return self._expanded(value)

    def _table(self, key: str) -> dict[str, str]:
        table = self._fields.get(key, {})
        if not isinstance(table, dict) or not all(isinstance(value, str) for value in table.values()):
            raise UsageError(Text("“{key}” must be an object whose values are strings.", key=key))
        return {name: self._expanded(value) for name, value in table.items()}

    def _expanded(self, text: str) -> str:
        return re.sub(_VARIABLE, lambda found: self._variable(*found.groups()), text)

    def _variable(self, name: str, default: str | None) -> str:
        if name in KEY_NAMES:
            text = Text("{name} is a key of Wayfinder's own. Give the server its key under another name.", name=name)
            raise UsageError(text)
        if (value := os.environ.get(name) or default) is None:
            raise UsageError(Text("The variable {name} is not set.", name=name))
        self._variables[name] = value
        return value
