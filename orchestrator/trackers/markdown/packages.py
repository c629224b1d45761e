"""The packages of a monorepo."""

from __future__ import annotations

import os
from pathlib import Path, PurePosixPath

MANIFESTS = (
    *("package.json", "deno.json", "pyproject.toml", "setup.py", "Cargo.toml", "go.mod", "pom.xml", "build.gradle"),
    *("build.gradle.kts", "composer.json", "Gemfile", "mix.exs", "pubspec.yaml", "Package.swift"),
)
SUFFIXES = (".csproj", ".fsproj", ".gemspec", ".cabal")


def package_of(root: Path, path: str) -> str:
    """The nearest folder at or above a path that has a manifest of its own. Nothing if that is the root."""
    for folder in (PurePosixPath(path), *PurePosixPath(path).parents)[:-1]:
        if folder.name in ("doc", "docs"):  # a documentation site has a manifest too, and is where maps usually are
            continue
        try:
            if any(name in MANIFESTS or name.endswith(SUFFIXES) for name in os.listdir(root / folder)):
                return folder.as_posix()
        except OSError:
            continue
    return ""
