"""What `status` and `check` print with --json. It loads no third-party package."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from orchestrator.domain.map import Problem

if TYPE_CHECKING:
    from orchestrator.ports import Json

FORMAT = 1


def print_json(document: Json) -> None:
    print(json.dumps(document, indent=1))  # escaped to ASCII, so it survives any console's encoding


def problem_as_json(problem: Problem) -> Json:
    return {name: getattr(problem, name) for name in ("kind", "ref", "message", "remedy", "file", "line", "fixable")}
