"""The provider that this user chose, kept outside every project."""

from __future__ import annotations

import json
import os
from pathlib import Path

from orchestrator.disk import read_regular, replace_file, writing


def location() -> Path:
    base = os.environ.get("XDG_CONFIG_HOME") or (os.name == "nt" and os.environ.get("APPDATA")) or "~/.config"
    return Path(os.path.expanduser(base), "wayfinder", "preferences.json")


def remembered() -> dict[str, str]:
    """`provider`, and perhaps `model`. A damaged file only means that the question is asked again."""
    try:
        return {name: value for name, value in json.loads(read_regular(location())).items() if isinstance(value, str)}
    except (OSError, ValueError, AttributeError):
        return {}


def remember(**choices: str) -> None:
    with writing(path := location()):
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, f"{json.dumps(choices, indent=1)}\n".encode())
