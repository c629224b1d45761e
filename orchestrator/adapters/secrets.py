"""Keeps keys out of whatever is stored, shown or sent to a model."""

from __future__ import annotations

import re
from collections.abc import Iterable

from orchestrator.domain.redaction import MARKER

KEY_NAMES = (
    "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "CODEX_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN",
    "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_BEARER_TOKEN_BEDROCK", "GITHUB_TOKEN", "GH_TOKEN",
)  # fmt: skip
SHORTEST_SECRET = 8  # a shorter value is a placeholder, and would match ordinary words

_LABEL = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
# A block with no END line was cut short, so whatever looks like its body goes too.
_PRIVATE_KEY = (
    rf"-----BEGIN {_LABEL}"
    rf"(?:(?:(?!-----)[\s\S]){{0,20000}}+-----END {_LABEL}|(?:(?:\s|\\[rn])*+[A-Za-z0-9+/=]{{16,}})*)"
)
# Each shape starts with a literal and is searched for alone, which is many times faster than one alternation.
_SHAPES = (
    _PRIVATE_KEY,
    r"sk-ant-[A-Za-z0-9_-]{16,}",
    r"sk-(?:proj|svcacct|admin|or-v1)-[A-Za-z0-9_-]{20,}",
    r"gh[pousr]_[A-Za-z0-9]{30,}",
    r"github_pat_[A-Za-z0-9_]{22,}",
    r"A(?<![A-Za-z0-9]A)[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])",
)
# An AWS secret has no prefix: only the name beside it gives it away.
_AWS_SECRET = r"((?:ccess_?[Kk]ey|CCESS_KEY)[\"']?[ \t]*[:=][ \t]*[\"']?)[A-Za-z0-9/+]{40}(?![A-Za-z0-9/+])"


class Redactor:
    """Replaces known values and well-known key shapes. Line breaks stay, so line numbers still hold."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        values = {secret.strip() for secret in secrets}
        # Longest first, or a key that starts with another would leave its tail behind.
        self._values = sorted((value for value in values if len(value) >= SHORTEST_SECRET), key=len, reverse=True)
        self._shapes = [re.compile(shape) for shape in _SHAPES]
        self._aws_secret = re.compile(_AWS_SECRET)

    def __call__(self, text: str) -> str:
        clean = text
        for value in self._values:
            clean = clean.replace(value, _mark(value))
        for shape in self._shapes:
            clean = shape.sub(lambda match: _mark(match[0]), clean)
        clean = self._aws_secret.sub(lambda match: match[1] + MARKER, clean)
        return text if clean == text else clean  # an untouched Text stays translatable


def _mark(secret: str) -> str:
    return MARKER + "\n" * secret.count("\n")
