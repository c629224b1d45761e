"""Claims as refs on the remote, where a push with a lease is a compare-and-swap between clones."""

from __future__ import annotations

import json
import sys
import time
import unicodedata
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from filelock import FileLock

from orchestrator.adapters.checkout_name import checkout_name
from orchestrator.adapters.git.branches import ref_part
from orchestrator.adapters.git.runner import PUSH_ONE_REF, Git, committing_as
from orchestrator.adapters.project import is_checkout
from orchestrator.disk import writing
from orchestrator.domain.claims import Holding
from orchestrator.domain.errors import GitFailed
from orchestrator.domain.text import Text, digest
from orchestrator.domain.ticket import Claim, Status

CLAIMS = "refs/wayfinder/claims/"  # outside refs/heads, so that no clone fetches them and no branch list shows them
FORMAT = 1
_ATTEMPTS = 4
_FETCH = ("fetch", "--no-tags", "--no-recurse-submodules", "--refmap=")


class ClaimRefs:
    """One map's claims, by ticket. `read` and `swap` reach the remote, and raise GitFailed."""

    def __init__(self, root: Path, map_key: str) -> None:
        self._root, self._map_key = root, map_key
        self._git = Git(root)

    def require_remote(self) -> None:
        """Raises GitFailed if none is set up. It is not contacted."""
        _ = self._git_folder, self._remote

    @contextmanager
    def turn(self) -> Iterator[str]:
        """Keeps this checkout's other processes out, and gives the name under which it holds claims."""
        lock = FileLock(file := self._git_folder / "wayfinder-claims.lock")
        with writing(file):
            lock.acquire()
        try:
            yield checkout_name(self._root)
        finally:
            lock.release()

    def read(self, ticket: str) -> Holding | None:
        ref = self._ref(ticket)
        for _ in range(_ATTEMPTS):
            if not (commit := self._git.on_remote(self._remote, ref)):
                return None
            if not (text := self._git.ask("cat-file", "-p", commit)):
                # Before 2.29 only a dry run leaves FETCH_HEAD alone, and it brings the objects all the same.
                unseen = ("--no-write-fetch-head", "--no-auto-gc") if self._git.version >= (2, 29) else ("--dry-run",)
                self._git.ask(*_FETCH, *unseen, "--", self._remote, ref)  # misses if the ref has moved meanwhile
                text = self._git.ask("cat-file", "-p", commit)
            if text:
                return _parse(commit, text)
        raise GitFailed(Text("Could not fetch {ref} from the remote.", ref=ref))

    def swap(self, ticket: str, old: Holding | None, new: Holding | None) -> tuple[bool, Holding | None]:
        """Puts `new` in place of `old`, where None is no ref. Returns whether it did, and what is there now."""
        ref = self._ref(ticket)
        new = new and replace(new, commit=self._commit(ticket, new))
        lease, attempt = f"--force-with-lease={ref}:{old.commit if old else ''}", 1
        while True:
            try:
                self._git.run(*PUSH_ONE_REF, lease, "--", self._remote, f"{new.commit if new else ''}:{ref}")
                return True, new
            except GitFailed:
                # The ref tells a lost race from a lost reply, and both from a remote that takes no such push.
                found = self.read(ticket)
                if found != old:
                    return found == new, found
                if attempt == _ATTEMPTS:
                    raise
            time.sleep(0.05 * attempt)  # a rival may have locked the ref and not yet written it
            attempt += 1

    def _ref(self, ticket: str) -> str:
        """The digests keep apart names that differ only in case, or in what a ref cannot hold."""
        names = (unicodedata.normalize("NFC", name) for name in (self._map_key, ticket))
        return CLAIMS + "/".join(f"{ref_part(name.removesuffix('.md'))}-{digest(name)}" for name in names)

    def _commit(self, ticket: str, holding: Holding) -> str:
        claim = holding.claim
        facts = {"format": FORMAT, "by": claim.by, "at": claim.at, "checkout": claim.checkout, "clone": holding.clone}
        # Without the nonce two rivals could make the same commit, and git would tell both that they had won.
        line = json.dumps({**facts, "status": holding.status, "round": holding.round, "nonce": uuid.uuid4().hex})
        message = f"{ref_part(ticket)}: {holding.status}\n\n{line}\n".encode()
        return self._git.text("commit-tree", "--no-gpg-sign", self._empty_tree, stdin=message, env=committing_as())

    @cached_property
    def _empty_tree(self) -> str:
        return self._git.text("mktree")

    @cached_property
    def _git_folder(self) -> Path:
        if not is_checkout(self._root):
            raise GitFailed(Text("--push needs a git repository, and {path} is not one.", path=self._root))
        self._git.require_recent()
        return self._root / self._git.text("rev-parse", "--git-dir")

    @cached_property
    def _remote(self) -> str:
        """Never remote.pushDefault: that is often a personal fork, and claims must all meet in one place."""
        remotes = self._git.text("remote").split()
        if "origin" not in remotes and len(remotes) != 1:
            raise GitFailed(Text("There is no remote to keep claims on. Add one called origin."))
        name = "origin" if "origin" in remotes else remotes[0]
        reads, writes = (self._git.text("remote", "get-url", *flag, "--", name) for flag in ((), ("--push",)))
        return name if reads == writes else writes


def _parse(commit: str, text: str) -> Holding:
    """A ref that cannot be understood is somebody's claim, until a person frees it."""
    try:
        facts = json.loads(text.rpartition("\n")[2])
        if facts["format"] != FORMAT:
            raise ValueError
        claim = Claim(*(str(facts[name]) for name in ("by", "at", "checkout")))
        return Holding(claim, str(facts["clone"]), Status(facts["status"]), int(facts["round"]), commit)
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
        return Holding(Claim(""), "", Status.CLAIMED, sys.maxsize, commit)
