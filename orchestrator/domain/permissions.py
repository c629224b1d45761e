"""What a task may do without asking. Permission comes from the command line, never from a file alone."""

from __future__ import annotations

from collections.abc import Iterable, Sequence


def is_allowed(command: Sequence[str], prefixes: Iterable[Sequence[str]]) -> bool:
    """Whole arguments are compared, so `git log` allows neither `git logs` nor `git -c x log`."""
    return any(prefix and list(command[: len(prefix)]) == list(prefix) for prefix in prefixes)
