"""Files into git trees and back, without an index."""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping

from orchestrator.adapters.git.runner import Git
from orchestrator.domain.errors import GitFailed
from orchestrator.domain.text import Text


def write_tree(git: Git, files: Mapping[str, str]) -> str:
    """Stores the files, whose names may hold folders, and returns the tree's id."""
    paths = {tuple(unicodedata.normalize("NFC", name).split("/")): text for name, text in files.items()}
    for parts in paths:
        illegal = any(part.lower() in ("", ".", "..", ".git") or "\0" in part for part in parts)
        if illegal or any(parts[:depth] in paths for depth in range(1, len(parts))):
            raise GitFailed(Text("A branch cannot hold a file called {name}.", name=repr("/".join(parts))))
    return _write(git, paths)


def _write(git: Git, files: Mapping[tuple[str, ...], str]) -> str:
    rows = []
    folders: dict[str, dict[tuple[str, ...], str]] = {}
    for (name, *rest), text in files.items():
        if rest:
            folders.setdefault(name, {})[tuple(rest)] = text
        else:
            blob = git.text("hash-object", "-w", "--no-filters", "--stdin", stdin=text.encode(errors="replace"))
            rows.append(f"100644 blob {blob}\t{name}\0")
    rows += [f"040000 tree {_write(git, inside)}\t{name}\0" for name, inside in folders.items()]
    return git.text("mktree", "-z", stdin="".join(rows).encode(errors="replace"))


def read_tree(git: Git, tree: str) -> dict[str, bytes]:
    files = {}
    for row in git.run("ls-tree", "-r", "-z", tree).decode(errors="replace").split("\0")[:-1]:
        facts, _, name = row.partition("\t")
        files[name] = git.run("cat-file", "blob", facts.split()[2])
    return files
