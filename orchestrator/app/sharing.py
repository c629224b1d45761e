"""Puts the git remote behind a Markdown map's claims, for --push."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from orchestrator.adapters.git.claims import ClaimRefs
from orchestrator.adapters.project import user_name
from orchestrator.ports import Tracker
from orchestrator.trackers.markdown.tracker import MarkdownTracker
from orchestrator.trackers.sharing import SharedClaims


def shared(tracker: Tracker, warn: Callable[[str], None]) -> Tracker:
    """Other trackers are in one place already. `warn` is called on the thread that made the change."""
    if not isinstance(tracker, MarkdownTracker):
        return tracker
    refs = ClaimRefs(tracker.root, tracker.key)
    refs.require_remote()  # before a run has paid for anything
    return SharedClaims(tracker, refs, partial(user_name, tracker.root), warn)
