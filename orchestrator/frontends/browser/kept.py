"""What the person has typed on the page and the run does not have yet. It outlasts a reload and a restart."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from orchestrator.disk import replace_file, text_of, writing
from orchestrator.domain.redaction import redacted
from orchestrator.ports import Json
from orchestrator.run_folders import make_run_folder

Edits = Mapping[str, dict[str, str] | None]  # to what is typed and unsent, by name; None takes one away


@dataclass
class Kept:
    typing: dict[str, dict[str, str]] = field(default_factory=dict)  # unsent, by name: the answer, an edit, each remark
    sent: list[Json] = field(default_factory=list)  # remarks that wait for a card at which they can be taken up
    before: dict[str, list[str]] | None = None  # the plan's lines when it was last corrected

    @classmethod
    def read(cls, path: Path) -> Kept:
        with suppress(ValueError, TypeError):
            return cls(**json.loads(text_of(path) or ""))
        return cls()

    def edit(self, edits: Edits) -> None:
        self.typing = {name: one for name, one in {**self.typing, **edits}.items() if one and isinstance(one, dict)}

    def write(self, path: Path, redact: Callable[[str], str]) -> None:
        with writing(path):
            make_run_folder(path.parent)
            replace_file(path, json.dumps(redacted(asdict(self), redact)).encode())
