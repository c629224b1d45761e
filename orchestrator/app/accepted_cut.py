"""The cut that a person last accepted. It is kept beside the map, so that a repeat in any clone starts from it."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from orchestrator.disk import read_regular, replace_file, writing
from orchestrator.domain.slices import Slice
from orchestrator.domain.text import digest, without_controls

CUT, TYPE = "slices.json", "wayfinder cut"


@dataclass
class AcceptedCut:
    spec: str  # a path from the project's root
    spec_digest: str
    revisions: str
    slices: list[Slice]
    to: str = ""  # as --to had it
    place: str = ""  # a path from the project's root, or a URL
    finished: bool = False
    issues: dict[str, list[int]] = field(default_factory=dict)  # by repository

    def is_of(self, spec: str) -> bool:
        return self.spec_digest == spec_digest(spec)

    def save(self, folder: Path, redact: Callable[[str], str]) -> None:
        text = json.dumps({"type": TYPE, "format": 1, **asdict(self)}, indent=1, ensure_ascii=False)
        with writing(folder / CUT):
            folder.mkdir(parents=True, exist_ok=True)
            replace_file(folder / CUT, f"{redact(without_controls(text))}\n".encode(errors="replace"))


def spec_digest(spec: str) -> str:
    return digest(spec.replace("\r\n", "\n"))


def accepted_cut(folder: Path) -> AcceptedCut | None:
    """None also for a damaged file, which costs only a new cut."""
    try:
        saved = json.loads(read_regular(folder / CUT))
        slices = [
            Slice(
                str(piece["key"]),
                str(piece["title"]),
                str(piece["delivers"]),
                *(tuple(map(str, piece[name])) for name in ("acceptance", "requirements", "blocked_by")),
            )
            for piece in saved["slices"]
        ]
        spec, written, revisions, to, place = (
            str(saved[name]) for name in ("spec", "spec_digest", "revisions", "to", "place")
        )
        issues = {name: [int(number) for number in numbers] for name, numbers in saved["issues"].items()}
        return AcceptedCut(spec, written, revisions, slices, to, place, bool(saved["finished"]), issues)
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None
