"""Trackers on the fake GitHub. Their clock moves only when they wait."""

from orchestrator.trackers.github import tracker as find
from orchestrator.trackers.github.api import Api, Waits
from orchestrator.trackers.github.repository import Repository


class Clock:
    def __init__(self):
        self.now, self.held = 0.0, []

    def sleep(self, seconds):
        self.now += seconds

    def hold(self, seconds):
        self.held.append(seconds)
        self.now += seconds


class Hub:
    def __init__(self, github, root):
        self.github, self.root, self.repo, self.clock = github, root, github.repo, Clock()

    def repository(self, login="ana", permission="write", url=None):
        clock = self.clock
        waits = Waits(hold=clock.hold, sleep=clock.sleep, clock=lambda: clock.now)
        return Repository(Api(url or self.github.url, self.github.token(login, permission), waits), self.repo.name)

    def connect(self, login="ana", permission="write", name="shed"):
        return find.plan(self.root, self.repository(login, permission), name)

    def issue(self, title):
        (found,) = (issue for issue in self.repo.issues.values() if issue.title == title)
        return found

    def requests(self, work):
        """What the work sent, as methods and paths within the repository."""
        start = len(self.github.log)
        work()
        return [f"{r.method} {r.path.removeprefix('/repos/' + self.repo.name)}" for r in self.github.log[start:]]
