"""Finds and fills prompts/ and skills/."""

from __future__ import annotations

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from orchestrator.domain.encoding import decode

SKILL_FOLDERS = (".claude/skills", ".agents/skills", ".codex/skills", ".cursor/skills", ".github/skills", "skills")


def _folder(name: str) -> Path:
    package = Path(__file__).parent
    bundled = package / "_bundled" / name
    return bundled if bundled.is_dir() else package.parent / name


def _fill(template: str, values: dict[str, object]) -> str:
    """One pass, so that braces inside a value stay as they are. A missing value raises KeyError."""
    return re.sub(r"\{\{(\w+)\}\}", lambda match: str(values[match[1]]), template).strip()


@cache
def _read(name: str) -> str:
    return (_folder("prompts") / name).read_text(encoding="utf-8")


def prompt(step: str, /, **values: object) -> str:
    return _fill(_read(f"{step}.md"), values)


@cache
def table(name: str) -> dict[str, Any]:
    """The files of prompts/<name>/ as one table. Each may add to a section that others have too."""
    merged: dict[str, Any] = {}
    for file in sorted((_folder("prompts") / name).glob("*.toml")):
        for key, value in tomllib.loads(file.read_text(encoding="utf-8")).items():
            merged[key] = merged.get(key, {}) | value if isinstance(value, dict) else value
    return merged


def phrase(name: str, /, **values: object) -> str:
    """A short message to the model, from prompts/messages/."""
    return _fill(table("messages")[name], values)


def find_skills(root: Path) -> dict[str, Path]:
    """Every skill by name. The project's own take the place of ours."""
    found = {file.parent.name: file for file in _folder("skills").glob("*/SKILL.md")}
    for folder in reversed(SKILL_FOLDERS):
        for file in (root / folder).glob("*/SKILL.md"):
            # A link must not turn some other file, or one outside the project, into a prompt.
            real = file.resolve()
            if real.name == "SKILL.md" and real.is_file() and real.is_relative_to(root.resolve()):
                found[file.parent.name] = file
    return found


def skill_body(file: Path) -> str:
    text = decode(file.read_bytes(), str(file)).text.replace("\r\n", "\n")
    return re.sub(r"(?s)\A---\n.*?\n---\n", "", text).strip()
