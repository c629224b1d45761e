"""Trackers on the fake GitHub. Their clock moves only when they wait."""

import json

from orchestrator.trackers.github import tracker as find
from orchestrator.trackers.github.api import Api, Waits
from orchestrator.trackers.github.repository import Repository
from tests.trackers.projects import MAPS


def github_example(name):
    return json.loads((MAPS / "github" / f"{name}.json").read_text(encoding="utf-8"))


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

    def example(self, name):
        """Opens the issues of a map in tests/maps/github."""
        map = None
        for given in github_example(name)["issues"]:
            issue = self.repo.add_issue(given["title"], given["body"], labels=given["labels"], parent=map)
            map = map or issue
            map.body = map.body.replace("https://github.com/acme/plans", self.repo.url)
            for text in given.get("comments", ()):
                issue.comment(text)
            if given.get("closed"):
                issue.close()
            for text in given.get("later_comments", ()):
                issue.comment(text).created_at = "2999-01-01T00:00:00Z"
        return find.at(self.root, self.repository(), map.number)

    def issue(self, title):
        (found,) = (issue for issue in self.repo.issues.values() if issue.title == title)
        return found

    def requests(self, work):
        """What the work sent, as methods and paths within the repository."""
        start = len(self.github.log)
        work()
        return [f"{r.method} {r.path.removeprefix('/repos/' + self.repo.name)}" for r in self.github.log[start:]]
