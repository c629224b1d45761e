"""Which project this is and who is working on it. Every command starts here, so imports wait until needed."""

from __future__ import annotations

from pathlib import Path


def find_root(start: Path) -> Path:
    """The top of the git checkout that holds `start`, or else `start` itself."""
    start = start.resolve()
    return next((folder for folder in (start, *start.parents) if is_checkout(folder)), start)


def is_checkout(folder: Path) -> bool:
    # In a linked worktree or a submodule, .git is a file.
    try:
        return (folder / ".git").is_file() or (folder / ".git" / "HEAD").exists()
    except OSError:
        return False


def user_name(root: Path) -> str:
    """git's user.name, or else the login."""
    import getpass

    from orchestrator.adapters.git.runner import Git

    if name := " ".join((Git(root).ask("config", "user.name") or "").split()):
        return name
    try:
        return getpass.getuser()
    except (OSError, KeyError):  # a container's user may have no name
        return "user"


def head_commit(root: Path) -> str | None:
    """None without git, outside a repository and before the first commit."""
    from orchestrator.adapters.git.runner import Git

    return Git(root).head() if is_checkout(root) else None
