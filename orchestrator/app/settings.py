"""Settings: a flag, then the environment, then the project's .env, then what this user chose before."""

from __future__ import annotations

import io
import json
import math
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar, get_args
from urllib.parse import urlsplit

from orchestrator.adapters.models.provider import OPUS, PROVIDERS, SONNET, Access, require_extra
from orchestrator.app.consent import Unaccepted, config_folder, fingerprint_of, is_trusted
from orchestrator.disk import read_regular, replace_file, writing
from orchestrator.domain.encoding import decode
from orchestrator.domain.errors import UnreadableMap, UsageError, WayfinderError
from orchestrator.domain.redaction import KEY_NAMES, MARKER, Redactor
from orchestrator.domain.text import Text, shorten
from orchestrator.ports import Thinking

T = TypeVar("T")

_OUR_NAMES = (
    r"(?:ANTHROPIC_(?:API_KEY|AUTH_TOKEN|BASE_URL|WORKSPACE_ID|CUSTOM_HEADERS)|OPENAI_(?:API_KEY|BASE_URL)"
    r"|GITHUB_TOKEN|GITHUB_API_URL|WAYFINDER_\w+)"
)
_KEYS_FOR = {entry.url: entry.keys for entry in PROVIDERS.values()} | {"GITHUB_API_URL": ("GITHUB_TOKEN",)}
_SWITCH = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(("0", "false", "no", "off"), False)


@dataclass(frozen=True)
class Settings:
    provider: str = "anthropic"
    provider_chosen: bool = False
    access: Access = field(default_factory=Access)
    small_model: bool = False
    github_token: str | None = field(default=None, repr=False)
    github_api_url: str | None = field(default=None, repr=False)
    model: str = OPUS
    research_model: str = SONNET
    parallel: int = 8
    budget: float = 20.0
    lang: str | None = None
    thinking: Thinking | None = None
    web: bool = True
    push: bool = False
    prices: str | None = field(default=None, repr=False)
    first_backoff: float = 0.5
    github_pace: float = 1.0
    secrets: tuple[str, ...] = field(default=(), repr=False)
    warnings: tuple[str, ...] = ()
    unaccepted: Unaccepted | None = None

    @property
    def redact(self) -> Redactor:
        return Redactor(self.secrets)

    @property
    def lacks_key(self) -> bool:
        """A server of one's own on the OpenAI route often wants none."""
        keyless = not PROVIDERS[self.provider].keys or (self.provider == "openai" and self.access.url)
        return not (keyless or self.access.key)

    def require_model(self) -> None:
        require_extra(self.provider)
        if self.lacks_key:
            raise WayfinderError(
                Text(
                    "This command calls a model, and {name} is not set. `wayfinder demo` needs no key.\n"
                    "Set it in the environment, or add the line {name}=<your key> to the project's .env. "
                    "Or choose another --provider: {providers}.",
                    name=self.access.key_name,
                    providers=", ".join(name for name in PROVIDERS if name != self.provider),
                )
            )
        if not self.model:
            raise UsageError(Text("Name one of the endpoint's models with --model or WAYFINDER_MODEL."))


def load_settings(root: Path, /, **flags: object) -> Settings:
    """Flags that are None are unset, and those that are not settings are passed over."""
    sources = _Sources(root / ".env", flags)
    get, default, saved = sources.get, Settings(), load_preferences()
    # The choice was made for want of a key, so a key that is set since then wins.
    applies = saved.get("provider") in PROVIDERS and not sources.has_any(PROVIDERS[default.provider].keys)
    chosen = sources.provider(saved["provider"] if applies else None)
    provider = chosen or default.provider
    access, github_token = sources.access(provider), sources.github_token()
    model, research_model = sources.models(
        provider, access, saved.get("model") if saved.get("provider") == provider else None
    )
    return Settings(
        provider=provider,
        provider_chosen=chosen is not None,
        access=access,
        small_model=get("small_model", _switch, False),
        github_token=github_token,
        github_api_url=sources.url("GITHUB_API_URL", "GITHUB_TOKEN", github_token),
        model=model,
        research_model=research_model,
        parallel=get("parallel", _count, default.parallel),
        budget=get("budget", _amount, default.budget),
        lang=get("lang", _language, default.lang),
        thinking=get("thinking", _thinking, default.thinking),
        web=not get("no_web", _switch, False),
        push=bool(flags.get("push")),
        prices=get("prices", lambda name: _read_text(root / os.path.expanduser(name)), default.prices),
        first_backoff=get("backoff", _amount, default.first_backoff),
        github_pace=get("github_pace", _amount, default.github_pace),
        secrets=(
            *sources.secrets,
            *(value for name, value in access.headers.items() if re.search("(?i)auth|key|token|secret", name)),
        ),
        warnings=tuple(sources.warnings),
        unaccepted=sources.unaccepted,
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
        self._text = ""
        pairs = self._read_dotenv()
        self._file = {name: value for name, value in pairs if re.fullmatch(_OUR_NAMES, name)}
        seen = (value for name, value in (*self._environment.items(), *pairs) if name in KEY_NAMES)
        self.secrets = tuple(dict.fromkeys(seen))
        self.unaccepted = self._hold_back()

    def _hold_back(self) -> Unaccepted | None:
        """Takes out of the file's settings those that this user has yet to accept."""
        weighty = {name: value for name, value in self._file.items() if not _is_harmless(name, value)}
        overruled = {*self._environment, *(f"WAYFINDER_{flag.upper()}" for flag in self._flags)}
        if not (held := weighty.keys() - overruled):
            return None
        fingerprint = fingerprint_of(self._dotenv, self._text, self._price_table())
        if is_trusted(self._dotenv, fingerprint):
            return None
        # A key that is meant for the file's endpoint must not go to the provider's instead.
        held |= {key for name in held for key in _KEYS_FOR.get(name, ())}
        self._file = {name: value for name, value in self._file.items() if name not in held}
        redact = Redactor(self.secrets)
        shown = {name: _shown(name, value, redact) for name, value in weighty.items()}
        return Unaccepted(self._dotenv, shown, fingerprint)

    def _price_table(self) -> str:
        """What the file's WAYFINDER_PRICES leads to is part of what is accepted."""
        name = self._file.get("WAYFINDER_PRICES")
        try:
            return _read_text(self._dotenv.parent / os.path.expanduser(name)) if name else ""
        except _Unfit:
            return ""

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

    def provider(self, preferred: str | None) -> str | None:
        name = self.get("provider", _provider, None)
        from_file = "provider" not in self._flags and "WAYFINDER_PROVIDER" not in self._environment
        if name and from_file and not PROVIDERS[name].keys and name != preferred:
            text = Text(
                "Ignored {source}: a project's file cannot choose to spend your login. Give --provider {name}.",
                source=self._find("WAYFINDER_PROVIDER")[1],
                name=name,
            )
            self.warnings.append(text)
            name = None
        return name or preferred

    def has_any(self, names: tuple[str, ...]) -> bool:
        return any(self._find(name)[0] for name in names)

    def access(self, provider: str) -> Access:
        entry, silence = PROVIDERS[provider], self.get("silence", _duration, Access.silence)
        if not entry.keys:
            return Access(silence=silence, url_name=entry.url or Access.url_name)
        given = (name for place in (self._environment, self._file) for name in entry.keys if name in place)
        key_name = next(given, entry.keys[0])
        key, source = self._find(key_name)
        if key and not _fits_a_header(key):
            raise UsageError(Text("{source} has spaces or characters that no key has. Copy it again.", source=source))
        url = self.url(entry.url, key_name, key)
        # The reader's headers never go to a file's URL, and a file's headers never go with the reader's key.
        allowed = self._file if key and key == self._file.get(key_name) else {}
        if url is None or entry.url in self._environment:
            allowed = allowed | self._environment
        headers = _headers(allowed) if provider == "anthropic" else {}
        return Access(key or "", url, headers, silence, key_name, entry.url)

    def models(self, provider: str, access: Access, preferred: str | None) -> tuple[str, str]:
        """Research stays on its usual model only where the provider is sure to have that."""
        entry, elsewhere = PROVIDERS[provider], provider == "openai" and access.url
        given = self.get("model", _model, preferred)
        model = given or ("" if elsewhere else entry.model)
        usual = not elsewhere and (given is None or (provider == "anthropic" and given.startswith("claude-")))
        return model, self.get("research_model", _model, entry.research_model if usual else model)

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
            text = self._text = _read_text(self._dotenv)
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


def _is_harmless(name: str, value: str) -> bool:
    """A key, the language, or a limit that is no looser than the default."""
    limits = {"WAYFINDER_BUDGET": Settings.budget, "WAYFINDER_PARALLEL": Settings.parallel}
    if name in limits:
        return 0 < _number(value) <= limits[name]
    return name in (*KEY_NAMES, "WAYFINDER_LANG", "WAYFINDER_NO_WEB")


def _shown(name: str, value: str, redact: Redactor) -> str:
    """The file chooses its own keys, so it could otherwise hide its host by calling that one."""
    if name in _KEYS_FOR:
        return Redactor()(value)
    return re.sub(r":.*", f": {MARKER}", value) if name == "ANTHROPIC_CUSTOM_HEADERS" else redact(value)


def _read_text(path: Path) -> str:
    try:
        text = decode(read_regular(path), str(path)).text
    except OSError as error:
        raise _Unfit(Text("Could not read {path}: {reason}.", path=str(path), reason=error.strerror)) from None
    except (UnreadableMap, ValueError):
        raise _Unfit(Text("{path} is not readable text. Save it as UTF-8.", path=str(path))) from None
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


def _headers(values: Mapping[str, str]) -> dict[str, str]:
    lines = [line for line in values.get("ANTHROPIC_CUSTOM_HEADERS", "").splitlines() if line.strip()]
    if workspace := values.get("ANTHROPIC_WORKSPACE_ID"):
        if not _fits_a_header(workspace):
            text = Text(
                "{source} has spaces or characters that no key has. Copy it again.", source="ANTHROPIC_WORKSPACE_ID"
            )
            raise UsageError(text)
        lines.append(f"anthropic-workspace-id: {workspace}")
    pairs = [re.fullmatch(r"\s*([\w.-]+)\s*:\s*([ -~]*?)\s*", line, re.ASCII) for line in lines]
    if not all(pairs):
        raise UsageError(Text("ANTHROPIC_CUSTOM_HEADERS needs one “Name: value” on each line, in ASCII."))
    return {pair[1]: pair[2] for pair in pairs if pair}


def _provider(value: str) -> str:
    if (name := re.sub(r"[_ ]", "-", value.lower())) not in PROVIDERS:
        raise _Unfit(Text("Give one of {names}.", names=", ".join(PROVIDERS)))
    return name


def _model(value: str) -> str:
    if not re.fullmatch(r"\S+", value):
        raise _Unfit(Text("Give a model's name, such as {example}.", example=Settings.model))
    return value


def _language(value: str) -> str:
    if not re.fullmatch(r"[A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{2,8})*", value):
        raise _Unfit(Text("Give a language code, such as en or zh."))
    return value


def _thinking(value: str) -> Thinking:
    levels: tuple[Thinking, ...] = get_args(Thinking)
    if level := next((level for level in levels if level == value.lower()), None):
        return level
    raise _Unfit(Text("Give one of {names}.", names=", ".join(levels)))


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


def preferences_file() -> Path:
    return config_folder() / "preferences.json"


def load_preferences() -> dict[str, str]:
    """`provider`, and perhaps `model`. A damaged file only means that the question is asked again."""
    try:
        return {
            name: value
            for name, value in json.loads(read_regular(preferences_file())).items()
            if isinstance(value, str)
        }
    except (OSError, ValueError, AttributeError):
        return {}


def save_preferences(**choices: str) -> None:
    with writing(path := preferences_file()):
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, f"{json.dumps(choices, indent=1)}\n".encode())
