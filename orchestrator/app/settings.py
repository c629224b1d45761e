"""Settings: a flag, then the environment, then the project's .env."""

from __future__ import annotations

import io
import math
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

from orchestrator.adapters.secrets import KEY_NAMES, Redactor
from orchestrator.disk import read_regular
from orchestrator.domain.encoding import decode
from orchestrator.domain.errors import UnreadableMap, UsageError, WayfinderError
from orchestrator.domain.text import Text, shorten

T = TypeVar("T")

_OUR_NAMES = r"(?:ANTHROPIC_API_KEY|ANTHROPIC_BASE_URL|GITHUB_TOKEN|GITHUB_API_URL|WAYFINDER_\w+)"
_SWITCH = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(("0", "false", "no", "off"), False)


@dataclass(frozen=True)
class Settings:
    api_key: str | None = field(default=None, repr=False)
    base_url: str | None = field(default=None, repr=False)  # a URL may hold a password
    github_token: str | None = field(default=None, repr=False)
    github_api_url: str | None = field(default=None, repr=False)
    model: str = "claude-opus-5-6"
    research_model: str = "claude-sonnet-5-6"
    parallel: int = 8
    budget: float = 20.0
    lang: str | None = None
    web: bool = True
    push: bool = False
    prices: str | None = field(default=None, repr=False)
    silence: float = 300.0
    first_backoff: float = 0.5
    github_pace: float = 1.0
    secrets: tuple[str, ...] = field(default=(), repr=False)
    warnings: tuple[str, ...] = ()

    @property
    def redact(self) -> Redactor:
        return Redactor(self.secrets)

    def require_key(self) -> str:
        if not self.api_key:
            raise WayfinderError(
                Text(
                    "This command calls Claude, and ANTHROPIC_API_KEY is not set. `wayfinder demo` needs no key.\n"
                    "Set it in the environment, or add the line ANTHROPIC_API_KEY=<your key> to the project's .env."
                )
            )
        return self.api_key


def load_settings(root: Path, /, **flags: object) -> Settings:
    """Flags that are None are unset, and those that are not settings are passed over."""
    sources = _Sources(root / ".env", flags)
    api_key, github_token = sources.api_key(), sources.github_token()
    get, default = sources.get, Settings()
    return Settings(
        api_key=api_key,
        base_url=sources.url("ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", api_key),
        github_token=github_token,
        github_api_url=sources.url("GITHUB_API_URL", "GITHUB_TOKEN", github_token),
        model=get("model", _model, default.model),
        research_model=get("research_model", _model, default.research_model),
        parallel=get("parallel", _count, default.parallel),
        budget=get("budget", _amount, default.budget),
        lang=get("lang", _language, default.lang),
        web=not get("no_web", _switch, False),
        push=bool(flags.get("push")),
        prices=get("prices", lambda name: _read_text(root / os.path.expanduser(name)), default.prices),
        silence=get("silence", _duration, default.silence),
        first_backoff=get("backoff", _amount, default.first_backoff),
        github_pace=get("github_pace", _amount, default.github_pace),
        secrets=sources.secrets,
        warnings=tuple(sources.warnings),
    )


class _Unfit(Exception):
    """Says what a value should have been."""


class _Sources:
    def __init__(self, dotenv: Path, flags: Mapping[str, object]) -> None:
        self.warnings: list[str] = []
        self._dotenv = dotenv
        # An absent switch arrives as False, which must not overrule the environment.
        self._flags = {name: str(value) for name, value in flags.items() if value is not None and value is not False}
        self._environment = {name: value.strip() for name, value in os.environ.items() if value.strip()}
        pairs = self._read_dotenv()
        self._file = {name: value for name, value in pairs if re.fullmatch(_OUR_NAMES, name)}
        seen = (value for name, value in (*self._environment.items(), *pairs) if name in KEY_NAMES)
        self.secrets = tuple(dict.fromkeys(seen))

    def get(self, setting: str, convert: Callable[[str], T], default: T) -> T:
        value, source = self._find(f"WAYFINDER_{setting.upper()}")
        if setting in self._flags:
            value, source = self._flags[setting].strip(), "--" + setting.replace("_", "-")
        if value is None:
            return default
        redact = Redactor(self.secrets)
        try:
            return convert(value)
        except _Unfit as unfit:
            shown = repr(shorten(redact(value), 60))
            message = Text("{source} is {value}. {advice}", source=source, value=shown, advice=redact(unfit.args[0]))
            raise UsageError(message) from None

    def api_key(self) -> str | None:
        key, source = self._find("ANTHROPIC_API_KEY")
        if key and not _fits_a_header(key):
            raise UsageError(Text("{source} has spaces or characters that no key has. Copy it again.", source=source))
        return key

    def github_token(self) -> str | None:
        only_alias = "GH_TOKEN" in self._environment and "GITHUB_TOKEN" not in self._environment
        token, source = self._find("GH_TOKEN" if only_alias else "GITHUB_TOKEN")
        if token and not _fits_a_header(token):  # most runs never use it, so a placeholder must not stop them
            self.warnings.append(Text("Ignored {source}: it has characters that no token has.", source=source))
            return None
        return token

    def url(self, name: str, key_name: str, key: str | None) -> str | None:
        url, source = self._find(name)
        if url is None:
            return None
        if name not in self._environment and (key is None or key != self._file.get(key_name)):
            warning = Text("Ignored {source}: it is used only with {key} from that file.", source=source, key=key_name)
            self.warnings.append(warning)
            return None
        if not _is_web_url(url):
            raise UsageError(Text("{source} must be a URL that starts with https:// or http://.", source=source))
        return url

    def _find(self, name: str) -> tuple[str | None, str]:
        """The value and where it came from."""
        if name in self._environment:
            return self._environment[name], Text("{name} in the environment", name=name)
        return self._file.get(name), Text("{name} in {file}", name=name, file=str(self._dotenv))

    def _read_dotenv(self) -> list[tuple[str, str]]:
        if not os.path.isfile(self._dotenv):  # some people call their virtual environment .env
            return []
        # The bare parser expands no ${VARIABLE}, so a cloned file cannot pull in its reader's key.
        from dotenv.parser import parse_stream

        try:
            text = _read_text(self._dotenv)
        except _Unfit as unfit:
            raise UsageError(unfit.args[0]) from None
        text = re.sub(r"(?mi)^[^\S\n]*(?:export[^\S\n]+)?(\w+)[^\S\n]*[=＝]", r"\1=", text)
        pairs = []
        for binding in parse_stream(io.StringIO(text)):
            if binding.key and binding.value and binding.value.strip():
                pairs.append((binding.key.upper(), binding.value.strip()))
            elif binding.value is None and (ours := re.match(_OUR_NAMES, binding.original.string.strip().upper())):
                source = Text("{name} in {file}", name=ours[0], file=str(self._dotenv))
                self.warnings.append(Text("Ignored {source}: write it as NAME=value.", source=source))
        return pairs


def _read_text(path: Path) -> str:
    try:
        text = decode(read_regular(path), str(path)).text
    except OSError as error:
        raise _Unfit(Text("Could not read {path}: {reason}.", path=str(path), reason=error.strerror)) from None
    except (UnreadableMap, ValueError):
        text = None
    if text is None or "\0" in text:
        raise _Unfit(Text("{path} is not readable text. Save it as UTF-8.", path=str(path)))
    return re.sub(r"\r\n?", "\n", text)


def _fits_a_header(key: str) -> bool:
    """An HTTP library would refuse any other key, and quote it in its error."""
    return re.fullmatch(r"[!-~]+", key) is not None


def _is_web_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        _ = parts.port  # raises unless it is a port number
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.hostname) and url.isprintable() and " " not in url


def _model(value: str) -> str:
    if not re.fullmatch(r"\S+", value):
        raise _Unfit(Text("Give a model's name, such as {example}.", example=Settings.model))
    return value


def _language(value: str) -> str:
    if not re.fullmatch(r"[A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{2,8})*", value):
        raise _Unfit(Text("Give a language code, such as en or zh."))
    return value


def _switch(value: str) -> bool:
    if value.lower() not in _SWITCH:
        raise _Unfit(Text("Give 1 or 0."))
    return _SWITCH[value.lower()]


def _count(value: str) -> int:
    number = _number(value)
    if not (number >= 1 and number.is_integer()):
        raise _Unfit(Text("Give a whole number, 1 or more."))
    return int(number)


def _amount(value: str) -> float:
    if not _number(value) >= 0:
        raise _Unfit(Text("Give a number, 0 or more."))
    return _number(value)


def _duration(value: str) -> float:
    if not _number(value) > 0:
        raise _Unfit(Text("Give a number of seconds, more than 0."))
    return _number(value)


def _number(value: str) -> float:
    """NaN, which fails every comparison, for anything but a finite number."""
    try:
        number = float(value)
    except ValueError:
        return math.nan
    return number if math.isfinite(number) else math.nan
