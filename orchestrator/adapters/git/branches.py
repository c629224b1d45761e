"""Throwaway branches: one parentless commit each, so git will not merge them and a push leaks no history."""

from __future__ import annotations

import contextlib
import hashlib
import itertools
import json
import re
import time
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from orchestrator.adapters.git.runner import PUSH_ONE_REF, Git, committing_as
from orchestrator.adapters.project import is_checkout
from orchestrator.adapters.spending import is_another_map
from orchestrator.domain.errors import GitFailed
from orchestrator.domain.text import Text, shorten

HEADS = "refs/heads/"
TRAILER = "Wayfinder-Branch: "
MAP_TRAILER = "Wayfinder-Map: "  # the line above it, where there is one
_FIELDS = ("refname", "objectname", "tree", "parent", "contents")
_ATTEMPTS = 4

_PART_BYTES = 100  # two parts must fit in one file name when the usual folder is blocked


@dataclass(frozen=True)
class _Mark:
    """Our trailer. It names the branch and the tree, so a copy or an amended commit is the person's."""

    branch: str
    kind: str
    effort: str
    stem: str
    tree: str
    map_key: str


@dataclass(frozen=True)
class _Branch:
    name: str
    commit: str
    checked_out: bool
    mark: _Mark | None  # None on a branch that is not this effort's


class GitBranches:
    def __init__(
        self,
        root: Path,
        effort: str,
        map_key: str = "",
        has_namesake: Callable[[], bool] = lambda: False,
        timeout: float = 60,
    ) -> None:
        self._root, self._map_key, self._has_namesake = root, map_key, has_namesake
        self._effort = unicodedata.normalize("NFC", effort)
        self._git = Git(root, timeout)

    def publish(self, kind: str, stem: str, files: Mapping[str, str], title: str) -> str | None:
        if not self._usable:
            return None
        stem = unicodedata.normalize("NFC", stem)
        tree = write_tree(self._git, files)
        for attempt in range(1, _ATTEMPTS):
            # Another process may have taken the name, or moved the branch, since we looked.
            with contextlib.suppress(GitFailed):
                return self._place(kind, stem, tree, title)
            time.sleep(0.05 * attempt)
        return self._place(kind, stem, tree, title)

    def holding(self, text: str) -> list[str]:
        line, told = max(text.splitlines(), key=len).rstrip(".。"), list[str]()
        commits, pushed = (self._git.ask("log", refs, "--format=%h", f"-S{line}") for refs in ("--all", "--remotes"))
        if commits:
            names = ", ".join(commits.split())
            told.append(Text("Git still has it in these commits, until you rewrite them: {commits}", commits=names))
        if pushed:
            told.append(Text("Some of those have been pushed, so others may have it."))
        if self._git.ask("grep", "--cached", "-lF", "-e", line):
            told.append(Text("It is still in what is staged. Add the changed files again before you commit."))
        if files := self._git.ask("grep", "--untracked", "-lF", "-e", line):
            told.append(Text("These files still hold it: {names}", names=", ".join(files.splitlines())))
        return told

    def push(self, branch: str) -> None:
        """Sends this one ref. It replaces only an earlier commit of ours that this clone can vouch for."""
        commit = self._own(branch).commit
        remote, ref = self._remote(), HEADS + branch
        theirs = self._git.on_remote(remote, ref)
        if theirs == commit:
            return
        if theirs and not self._made_by_us(branch, theirs):
            raise GitFailed(
                Text(
                    "{remote} has other work on {branch}, so it was left alone. Push the branch under another name.",
                    remote=remote,
                    branch=branch,
                )
            )
        self._git.run(*PUSH_ONE_REF, f"--force-with-lease={ref}:{theirs}", "--", remote, f"{commit}:{ref}")

    def ours(self) -> dict[str, dict[str, bytes]]:
        """This effort's throwaway branches that nobody has changed, with their files."""
        self._git.require_recent()
        return {branch.name: read_tree(self._git, branch.mark.tree) for branch in self._branches() if branch.mark}

    def delete(self, branch: str) -> None:
        """Removes a local branch of ours. Raises GitFailed for any other, and for one that is checked out."""
        found = self._own(branch)
        if found.checked_out:  # update-ref would delete it all the same
            raise GitFailed(Text("{branch} is checked out. Switch to another branch first.", branch=branch))
        self._git.run("update-ref", "--no-deref", "-d", HEADS + branch, found.commit)

    @property
    def _usable(self) -> bool:
        return is_checkout(self._root) and self._git.installed and not self._git.outdated

    def _place(self, kind: str, stem: str, tree: str, title: str) -> str:
        branches = self._branches()
        earlier = [b for b in branches if b.mark and (b.mark.kind, b.mark.stem) == (kind, stem)]
        if same := next((b for b in earlier if b.mark and b.mark.tree == tree), None):
            return same.name
        if movable := next((b for b in earlier if not b.checked_out and self._may_replace(b.mark)), None):
            name, expected = movable.name, movable.commit
        else:
            # An unborn branch has no ref yet, but creating it would move HEAD.
            current = (self._git.ask("symbolic-ref", "--quiet", "HEAD") or "").removeprefix(HEADS)
            name, expected = free_name(kind, self._effort, stem, [current, *(b.name for b in branches)]), ""
        commit = self._commit(_Mark(name, kind, self._effort, stem, tree, self._map_key), title)
        self._git.run("update-ref", "--no-deref", HEADS + name, commit, expected)
        return name

    def _commit(self, mark: _Mark, title: str) -> str:
        subject = shorten(title.replace("\0", " "), 200) or mark.branch
        head = self._git.head()
        studied = f"Studied commit {head}." if head else "Studied a repository with no commits."
        fields = asdict(mark)
        trailers = f"{MAP_TRAILER}{json.dumps(fields.pop('map_key'))}\n{TRAILER}{json.dumps(fields)}"
        message = f"{subject}\n\n{studied}\nA throwaway branch: do not merge it.\n\n{trailers}\n"
        identity = committing_as(self._git.ask("config", "user.name"), self._git.ask("config", "user.email"))
        return self._git.text(
            "commit-tree", "--no-gpg-sign", mark.tree, stdin=message.encode(errors="replace"), env=identity
        )

    def _branches(self) -> list[_Branch]:
        if not self._usable:
            return []
        layout = "".join(f"%({field})%00" for field in _FIELDS)
        cells = self._git.run("for-each-ref", f"--format={layout}", HEADS).decode(errors="replace").split("\0")
        busy = self._checked_out() | self._being_rewritten()
        branches = []
        for at in range(0, len(cells) - 1, len(_FIELDS)):
            ref, commit, tree, parents, message = cells[at : at + len(_FIELDS)]
            name = ref.lstrip("\n").removeprefix(HEADS)
            mark = None if parents else self._mark(name, tree, message)
            branches.append(_Branch(name, commit, name in busy, mark))
        return branches

    def _checked_out(self) -> set[str]:
        rows = self._git.text("worktree", "list", "--porcelain").split("\n")
        return {row.removeprefix(f"branch {HEADS}") for row in rows if row.startswith("branch ")}

    def _being_rewritten(self) -> set[str]:
        """Branches under a rebase or a bisection: in use, although HEAD is detached."""
        common = self._git.common_folder()
        names = set()
        for folder in (common, *common.glob("worktrees/*")):
            for note in ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"):
                with contextlib.suppress(OSError):
                    names.add((folder / note).read_bytes().decode(errors="replace").strip().removeprefix(HEADS))
        return names

    def _mark(self, branch: str, tree: str, message: str) -> _Mark | None:
        *_, above, last = f"\n{message.rstrip()}".split("\n")
        if not last.startswith(TRAILER):
            return None
        try:
            key = json.loads(above.removeprefix(MAP_TRAILER)) if above.startswith(MAP_TRAILER) else ""
            mark = _Mark(**json.loads(last.removeprefix(TRAILER)), map_key=str(key))
        except (ValueError, TypeError):
            return None
        fits = (mark.branch, mark.effort, mark.tree) == (branch, self._effort, tree)
        return mark if fits and not is_another_map(self._root, self._map_key, mark.map_key) else None

    def _may_replace(self, mark: _Mark | None) -> bool:
        """Not if it may be a namesake's."""
        return mark is not None and (mark.map_key == self._map_key or not self._has_namesake())

    def _made_by_us(self, branch: str, commit: str) -> bool:
        header, _, message = (self._git.ask("cat-file", "commit", commit) or "").partition("\n\n")
        tree = header.partition("\n")[0].removeprefix("tree ")
        return "\nparent " not in header and self._may_replace(self._mark(branch, tree, message))

    def _own(self, name: str) -> _Branch:
        for branch in self._branches():
            if branch.name == name and branch.mark:
                return branch
        raise GitFailed(Text("{branch} is not a throwaway branch of this effort, so it was left alone.", branch=name))

    def _remote(self) -> str:
        remotes = self._git.text("remote").split()
        only = remotes[0] if len(remotes) == 1 else None
        for remote in (self._git.ask("config", "remote.pushDefault"), "origin", only):
            if remote and remote in remotes:
                return remote
        raise GitFailed(Text("There is no remote to push to. Add one called origin, or set remote.pushDefault."))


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


def ref_part(text: str) -> str:
    """One level of a branch name."""
    text = unicodedata.normalize("NFC", text)
    part = re.sub(r'(?:[\s\x00-\x1f\x7f\ud800-\udfff~^:?*\[\]\\/<>|"]|\.{2,}|@\{)+', "-", text).strip(".-")
    part = re.sub(r"\.lock$", "-lock", part) or "untitled"
    if len(part.encode()) <= _PART_BYTES:
        return part
    digest = hashlib.sha256(part.encode()).hexdigest()[:8]
    return part.encode()[: _PART_BYTES - 9].decode(errors="ignore") + "-" + digest


def free_name(kind: str, effort: str, stem: str, existing: Iterable[str]) -> str:
    """<kind>/<effort>/<stem>, or the nearest name that no branch is in the way of.

    Refs are files: a branch `research` rules out `research/*`, and many disks ignore letter case.
    """
    taken = {_folded(name) for name in existing}
    folders = {name[:at] for name in taken for at, char in enumerate(name) if char == "/"}
    kind, effort, stem = ref_part(kind), ref_part(effort), ref_part(stem)
    if _folded(kind) in taken or _folded(f"{kind}/{effort}") in taken:
        base = f"{kind}-{effort}-{stem}"
    else:
        base = f"{kind}/{effort}/{stem}"
    names = itertools.chain([base], (f"{base}-{number}" for number in itertools.count(2)))
    return next(name for name in names if _folded(name) not in taken and _folded(name) not in folders)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
