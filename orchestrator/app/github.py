"""The way to GitHub: which repository, which API and whose token. The client is imported only once it is needed."""

from __future__ import annotations

import re
import shutil
import subprocess
import sys
from argparse import Namespace
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from orchestrator.adapters.git.runner import Git
from orchestrator.adapters.project import is_checkout
from orchestrator.app.arguments import current_language
from orchestrator.app.settings import Settings, load_settings
from orchestrator.disk import writing
from orchestrator.domain.errors import UsageError, WayfinderError
from orchestrator.domain.text import Text
from orchestrator.frontends.characters import clean
from orchestrator.frontends.messages import translate
from orchestrator.run_folders import GITHUB_NOTE, make_run_folder, run_folder, run_folders
from orchestrator.trackers.github.address import (
    PUBLIC_API,
    PUBLIC_HOST,
    Place,
    host_of,
    issue_place,
    remote_place,
    web_host,
)

if TYPE_CHECKING:
    from orchestrator.trackers.github.repository import Repository
    from orchestrator.trackers.github.tracker import GitHubTracker

GH_SECONDS, GLANCE_SECONDS = 10, 5


class GitHub:
    def __init__(self, args: Namespace, root: Path) -> None:
        self._args, self._root = args, root

    @cached_property
    def _settings(self) -> Settings:
        settings = load_settings(self._root)
        waiting = settings.unaccepted
        if waiting and "GITHUB_API_URL" in waiting.shown and "provider" not in self._args:  # else it has been said
            print(clean(translate(waiting.warning, current_language(self._args))), file=sys.stderr)
        return settings

    @property
    def _api_url(self) -> str:
        return self._settings.github_api_url or PUBLIC_API

    @cached_property
    def origin(self) -> Place | None:
        """None unless it is on GitHub. With GITHUB_API_URL set, any remote is taken to be."""
        git = Git(self._root)
        if not is_checkout(self._root) or not (written := git.ask("config", "remote.origin.url")):
            return None
        places = map(remote_place, (written, git.ask("remote", "get-url", "origin") or ""))  # git may rewrite it
        return next((p for p in places if p and (p.host == PUBLIC_HOST or self._settings.github_api_url)), None)

    @cached_property
    def _token(self) -> str | None:
        """A URL from .env takes effect only with a token from there, so the one that gh keeps never goes to it."""
        return self._settings.github_token or _gh_token(web_host(self._api_url))

    @property
    def is_available(self) -> bool:
        return bool(self.origin and self._token)

    @property
    def known_efforts(self) -> set[str]:
        """The efforts that this checkout has run on GitHub. Knowing them takes no request."""
        return {folder.name for folder in run_folders(self._root) if (folder / GITHUB_NOTE).exists()}

    def repository(self, name: str = "", patient: bool = True) -> Repository:
        """That of `origin`, unless another is named. Without patience, each request is tried once."""
        if not (name := name or (self.origin.repository if self.origin else "")):
            text = Text("The remote “origin” is not on GitHub. For Enterprise, set GITHUB_API_URL and GITHUB_TOKEN.")
            raise UsageError(text)
        if not self._token:
            raise WayfinderError(Text("No usable GitHub token. Set GITHUB_TOKEN, or sign in with `gh auth login`."))
        from orchestrator.app.rate_limit import RateLimitWait, refuse_to_wait
        from orchestrator.trackers.github.api import Api, Waits
        from orchestrator.trackers.github.repository import Repository

        wait = RateLimitWait(self._args)
        waits = Waits(self._settings.github_pace, self._settings.first_backoff, wait.hold, wait.check)
        waits = waits if patient else replace(waits, hold=refuse_to_wait, tries=1, timeout=GLANCE_SECONDS)
        return Repository(Api(self._api_url, self._token, waits), name)

    def by_url(self, url: str) -> GitHubTracker:
        """The URL gives the repository and the number. Requests go to the configured API whatever its host."""
        if not (place := issue_place(url)):
            raise UsageError(Text("That URL is not an issue's, such as https://github.com/OWNER/REPO/issues/1."))
        elsewhere = UsageError(Text("To open a map on {host}, set GITHUB_API_URL to its API.", host=place.host))
        expected = place.host in (web_host(self._api_url), self.origin and self.origin.host)
        if not expected and not self._settings.github_api_url:
            raise elsewhere
        from orchestrator.trackers.github import tracker as maps

        tracker = maps.at(self._root, self.repository(place.repository), place.number)
        if not expected and place.host != host_of(tracker.repository.url):
            raise elsewhere
        return tracker

    def by_name(self, name: str, without_waiting: bool = False) -> GitHubTracker | None:
        """Without waiting, it asks only once: the name is more likely a new one than GitHub's."""
        from orchestrator.app.rate_limit import refuse_to_wait
        from orchestrator.trackers.github import tracker as maps

        api = (repository := self.repository()).api
        patient = api.waits
        if without_waiting:
            api.waits = replace(patient, hold=refuse_to_wait, tries=1, timeout=GLANCE_SECONDS)
        tracker = maps.locate(self._root, repository, name)
        api.waits = patient
        return tracker

    def plan(self, name: str) -> GitHubTracker:
        from orchestrator.trackers.github import tracker as maps

        return maps.plan(self._root, self.repository(), name)

    def discover(self) -> list[GitHubTracker]:
        from orchestrator.trackers.github import tracker as maps

        return maps.discover(self._root, self.repository())

    def prepare_run(self, tracker: GitHubTracker) -> GitHubTracker:
        """For a run, before it has paid for anything."""
        tracker.repository.require_write()
        with writing(folder := run_folder(self._root, tracker.effort)):
            make_run_folder(folder)
            (folder / GITHUB_NOTE).touch()
        return tracker

    def forget(self, effort: str) -> None:
        if effort in self.known_efforts:
            (run_folder(self._root, effort) / GITHUB_NOTE).unlink(missing_ok=True)


def _gh_token(host: str) -> str | None:
    if not (gh := shutil.which("gh")):
        return None
    command = [gh, "auth", "token", "--hostname", host]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=GH_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return None
    token = done.stdout.strip()
    return token.decode() if done.returncode == 0 and re.fullmatch(rb"[!-~]+", token) else None
