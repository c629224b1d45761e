"""A second working copy on a branch of its own, where a task may change files."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path

from orchestrator.adapters.files.contents import LINE_CUT
from orchestrator.adapters.files.fence import Fence
from orchestrator.adapters.files.ignore import PRIVATE_LIST, IgnoreFiles, git_exclude_files
from orchestrator.adapters.files.workspace import ProjectFiles
from orchestrator.adapters.git.branches import free_name, ref_part
from orchestrator.adapters.git.runner import Git, committing_as
from orchestrator.adapters.project import is_checkout, user_name
from orchestrator.adapters.spending import is_another_map
from orchestrator.disk import read_regular, replace_file, writing
from orchestrator.domain.encoding import Decoded, decode
from orchestrator.domain.errors import GitFailed, ToolRefused, UnreadableMap
from orchestrator.domain.redaction import MARKER, KeyWouldBeLost, put_back_in_file
from orchestrator.domain.text import Text, digest, fold
from orchestrator.run_folders import make_run_folder, run_folder


class Worktree:
    def __init__(self, root: Path, effort: str, map_key: str, redact: Callable[[str], str], stem: str) -> None:
        self._root, self._effort, self._map_key, self._stem, self._redact = root, effort, map_key, stem, redact
        home, name = run_folder(root, effort) / "worktrees", ref_part(stem)
        own = home / f"{name}~{digest(map_key)}"
        begun = (own, home / name, *sorted(home.glob(f"{name}~*")))  # also unmarked, or from before the map moved
        self.folder = next(filter(self._may_continue, begun), own)
        self.files = ProjectFiles(self.folder, redact, copy_of=root.resolve())

    def _may_continue(self, folder: Path) -> bool:
        try:
            marked = _mark_of(folder).read_bytes().decode(errors="surrogateescape")
        except OSError:
            marked = ""
        return is_checkout(folder) and not is_another_map(self._root, self._map_key, marked)

    def open(self) -> None:
        if not is_checkout(self.folder):
            self._create()
        self._reattach()
        with writing(mark := _mark_of(self.folder)):
            replace_file(mark, self._map_key.encode(errors="surrogateescape"))

    def _reattach(self) -> None:
        """Git links a working copy and its repository by full paths, which a moved or copied project leaves behind.

        `git worktree repair` is too new for us, and in a copy it can rewrite the original's links.
        """
        link = self.folder.resolve() / ".git"
        known_as = _target_of(link)
        record = Git(self._root).common_folder().resolve() / "worktrees" / known_as.name
        linked = _target_of(record / "gitdir") if (record / "gitdir").is_file() else None
        if (known_as, linked) == (record, link):
            return
        if linked is None or (linked != link and linked.is_file() and _target_of(linked) == record):
            raise GitFailed(
                Text(
                    "The working copy {path} does not belong to this repository. Take what you need from it, delete it,"
                    " and run again.",
                    path=str(self.folder),
                )
            )
        with writing(link):
            replace_file(record / "gitdir", os.fsencode(f"{link.as_posix()}\n"))
            replace_file(link, os.fsencode(f"gitdir: {record.as_posix()}\n"))

    def _create(self) -> None:
        git = Git(self._root)
        if not is_checkout(self._root) or not git.head():
            raise GitFailed(Text("A task can change files only in a git repository that has a commit."))
        git.require_recent()
        make_run_folder(run_folder(self._root, self._effort))
        shutil.rmtree(self.folder, ignore_errors=True)  # what a crash left of an unfinished checkout
        taken = git.text("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split("\n")
        branch = free_name("task", self._effort, self._stem, taken)
        git.run("worktree", "add", "--force", "-b", branch, str(self.folder), "HEAD")

    def write(self, path: str, text: str) -> None:
        fence = Fence(self.folder.resolve(), git_excludes=git_exclude_files(self._root), copy_of=self._root.resolve())
        file = fence.admit(path).real
        if fold(file.name).rstrip(". ") == PRIVATE_LIST:
            raise ToolRefused(f"Could not write {path}: only the person may change it.")
        try:
            data = self._edited(decode(read_regular(file), path) if file.exists() else Decoded(""), text, path)
            file.parent.mkdir(parents=True, exist_ok=True)
            replace_file(file, data)
        except UnreadableMap:
            raise ToolRefused(
                f"Could not write {path}: it is not Unicode text, so you may have misread it. Leave it to the person."
            ) from None
        except KeyWouldBeLost:
            raise ToolRefused(
                f"Could not write {path}: {MARKER} hides something shaped like a key. Keep each line that has it, and "
                "the empty lines after it, exactly as you read them, and add no other. Or leave it to the person."
            ) from None
        except OSError as error:
            raise ToolRefused(f"Could not write {path}: {error.strerror}.") from error

    def _edited(self, old: Decoded, text: str, path: str) -> bytes:
        """With what the model was not shown: the keys, the line ends and the encoding."""
        if text.count(LINE_CUT) > old.text.count(LINE_CUT):
            raise ToolRefused(f"Could not write {path}: you saw only the start of a long line. Leave it to the person.")
        text = put_back_in_file(text, old.text.replace("\r\n", "\n"), self._redact)
        mostly_crlf = 2 * old.text.count("\r\n") > old.text.count("\n")
        return old.encode(re.sub(r"\r?\n", "\r\n", text) if mostly_crlf else text)

    def close(self, message: str) -> str:
        git, main = Git(self.folder), Git(self._root)
        if not is_checkout(self.folder):  # git would find the person's own checkout above it
            return ""
        self._reattach()
        branch = git.text("symbolic-ref", "--short", "HEAD")
        if self._stage(git):
            identity = committing_as(user_name(self._root), main.ask("config", "user.email"))
            git.run("commit", "--no-gpg-sign", "--file=-", stdin=message.encode(errors="replace"), env=identity)
        # The person may have made commits of their own meanwhile.
        unchanged = main.ask("merge-base", "HEAD", f"refs/heads/{branch}") == git.head()
        main.run("worktree", "remove", "--force", str(self.folder))
        _mark_of(self.folder).unlink(missing_ok=True)
        if unchanged:
            main.run("branch", "--delete", branch)
        return "" if unchanged else branch

    def _stage(self, git: Git) -> bool:
        """Whether there is anything to commit. What a command did to the ignore rules brings nothing in."""
        git.run("add", "--all")
        git.run("reset", "--quiet", "HEAD", "--", f":(glob,icase)**/{PRIVATE_LIST}")
        added = git.text("diff", "--cached", "--name-only", "--no-renames", "--diff-filter=A", "-z")
        if ignored := self._ignored(added):
            git.run("update-index", "--force-remove", "-z", "--stdin", stdin=os.fsencode("\0".join(ignored)))
        return bool(git.text("diff", "--cached", "--name-only"))

    def _ignored(self, added: str) -> list[str]:
        """Those that git would ignore in the project itself, whatever the copy's own rules have become."""
        paths = [tuple(path.split("/")) for path in added.split("\0") if path]
        try:
            rules = IgnoreFiles(self._root, ".gitignore", False, git_exclude_files(self._root))
            return [
                "/".join(parts)
                for parts in paths
                if any(rules.ignores(parts[:depth], depth < len(parts)) for depth in range(1, len(parts) + 1))
            ]
        except OSError as error:
            raise GitFailed(
                Text("Cannot read {path}: {reason}.", path=error.filename, reason=error.strerror)
            ) from error


def _target_of(link: Path) -> Path:
    return (link.parent / os.fsdecode(read_regular(link)).removeprefix("gitdir:").strip()).resolve()


def _mark_of(folder: Path) -> Path:
    """The file that holds the key of the working copy's map. It is outside the copy, so no commit takes it."""
    return folder.with_name(f"{folder.name}~map")
