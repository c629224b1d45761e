"""Runs git in one repository with no hooks, no prompts and a time limit."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import signal
import subprocess
from collections.abc import Mapping
from pathlib import Path

from orchestrator.domain.errors import GitFailed
from orchestrator.domain.text import Text, shorten

# These say how to reach a remote or where configuration lives. Other GIT_ variables, such as those that a hook
# inherits, would point us at another repository, index or identity.
_KEPT = (
    "GIT_SSH",
    "GIT_SSL_",
    "GIT_PROXY_",
    "GIT_HTTP_",
    "GIT_EXEC_PATH",
    "GIT_ALLOW_PROTOCOL",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_NOSYSTEM",
    "GIT_CONFIG_COUNT",
    "GIT_CONFIG_KEY_",
    "GIT_CONFIG_VALUE_",
)
_UNATTENDED = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "LC_ALL": "C",
}
_SETTINGS = (f"core.hooksPath={os.devnull}", "core.fsmonitor=false", "i18n.commitEncoding=UTF-8", "gc.auto=0")
_OPTIONS = tuple(word for setting in _SETTINGS for word in ("-c", setting))
PUSH_ONE_REF = ("push", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no")
LOWEST = (2, 17)  # the first with `worktree remove`
_versions: dict[str | None, tuple[int, ...]] = {}  # by the program's path


class Git:
    def __init__(self, root: Path, timeout: float = 60) -> None:
        self._root = root
        self._timeout = timeout

    @property
    def installed(self) -> bool:
        return shutil.which("git") is not None

    @property
    def version(self) -> tuple[int, ...]:
        """Major and minor. A git that does not say is given the benefit of the doubt."""
        if (program := shutil.which("git")) not in _versions:
            found = re.search(r"(\d+)\.(\d+)", self.ask("--version") or "")
            _versions[program] = tuple(map(int, found.groups())) if found else LOWEST
        return _versions[program]

    @property
    def outdated(self) -> Text | None:
        """What to tell the person, if this git is too old to make branches."""
        if self.version >= LOWEST:
            return None
        return Text(
            "git {found} is too old. Throwaway branches, tasks that change files and --push need {lowest} or newer.",
            found=".".join(map(str, self.version)),
            lowest=".".join(map(str, LOWEST)),
        )

    def require_recent(self) -> None:
        if outdated := self.outdated:
            raise GitFailed(outdated)

    def run(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        """The command's output. Raises GitFailed."""
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k.startswith(_KEPT)}
        try:
            process = subprocess.Popen(
                ["git", *_OPTIONS, *args],
                cwd=self._root,
                env={**inherited, **_UNATTENDED, **(env or {})},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,  # without a terminal, ssh cannot ask for a passphrase
            )
        except OSError as error:
            raise GitFailed(Text("Could not start git: {reason}", reason=error.strerror)) from error
        output, complaint = self._wait(process, stdin, args[0])
        if process.returncode:
            reason = re.sub(r"(?<=://)[^/\s]*@", "", complaint.decode(errors="replace"))  # a URL may hold a token
            raise GitFailed(Text("git {command} failed: {reason}", command=args[0], reason=shorten(reason, 500)))
        return output

    def text(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return self.run(*args, stdin=stdin, env=env).decode(errors="replace").strip()

    def ask(self, *args: str) -> str | None:
        """The command's output, or None if git is absent, fails or has nothing to say."""
        try:
            return self.text(*args) or None
        except GitFailed:
            return None

    def head(self) -> str | None:
        return self.ask("rev-parse", "--verify", "--quiet", "HEAD^{commit}")

    def common_folder(self) -> Path:
        """The `.git` that all of a repository's working copies share. Raises GitFailed."""
        return self._root / self.text("rev-parse", "--git-common-dir")

    def on_remote(self, remote: str, ref: str) -> str:
        """The commit that the ref names there, or nothing. Raises GitFailed."""
        rows = self.text("ls-remote", "--", remote, ref).split("\n")
        return next((row.split("\t")[0] for row in rows if row.endswith("\t" + ref)), "")

    def _wait(self, process: subprocess.Popen[bytes], stdin: bytes, command: str) -> tuple[bytes, bytes]:
        with process:
            try:
                return process.communicate(stdin, timeout=self._timeout)
            except subprocess.TimeoutExpired:
                _stop(process)
                message = Text("git {command} was stopped after {seconds} s.", command=command, seconds=self._timeout)
                raise GitFailed(message) from None
            except BaseException:
                _stop(process)
                raise


def committing_as(name: str | None = None, email: str | None = None) -> dict[str, str]:
    """The variables that put this name on a commit, or else ours."""
    who = {"NAME": name or "Wayfinder", "EMAIL": email or "wayfinder@localhost"}
    return {f"GIT_{role}_{field}": value for role in ("AUTHOR", "COMMITTER") for field, value in who.items()}


def _stop(process: subprocess.Popen[bytes]) -> None:
    """Ends git and its helpers, first giving it a moment to remove its lock files."""
    if hasattr(os, "killpg"):
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(2)
    process.kill()
