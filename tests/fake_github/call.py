"""One REST call: who asks, what its path and body name, and how a list is paged."""

from dataclasses import dataclass, field
from urllib.parse import urlencode

from tests.fake_github import shapes
from tests.fake_github.state import MAX_LABEL, Refusal, checked, invalid


@dataclass
class Response:
    status: int
    body: object = None
    headers: dict = field(default_factory=dict)


class Call:
    def __init__(self, site, request, parts):
        self.site, self.request, self.parts = site, request, parts
        self.login, self.query = request.login, request.query
        self.body = request.body if isinstance(request.body, dict) else {}

    @property
    def repo(self):
        repo = self.site.find_repo(self.parts["repo"], self.login)
        if repo is None:
            raise Refusal(404, "Not Found")
        return repo

    @property
    def issues(self):
        if not self.repo.has_issues:
            raise Refusal(410, "Issues are disabled for this repo")
        return self.repo.issues

    @property
    def issue(self):
        issue = self.issues.get(int(self.parts["number"]))
        if issue is None:
            raise Refusal(404, "Not Found")
        if issue.deleted:
            raise Refusal(410, "This issue was deleted")
        if issue.moved_to:
            rest = self.request.path.partition(f"/issues/{issue.number}")[2]
            raise Refusal(301, "Moved Permanently", headers={"Location": shapes.api_url(issue.moved_to) + rest})
        return issue

    @property
    def comment(self):
        for issue in self.issues.values():
            for comment in issue.comments:
                if comment.id == int(self.parts["id"]) and issue.visible_to(self.login):
                    return comment
        raise Refusal(404, "Not Found")

    def may(self, role):
        return self.repo.allows(self.login, role)

    def need(self, role, unless_author_of=None):
        if not self.may(role) and not (unless_author_of and unless_author_of.author == self.login):
            raise Refusal(403, f"Must have {role} access to the repository.")

    def linked(self, key):
        """The issue that the body names by its id. A number finds nothing."""
        if type(self.body.get(key)) is not int:
            raise invalid(key, f"{key} is not an integer", "invalid")
        issue = self.site.find_issue(self.body[key], self.login)
        if issue is None:
            raise Refusal(404, "Not Found")
        return issue

    def names(self, key):
        given = self.request.body if isinstance(self.request.body, list) else self.body.get(key, [])
        if not isinstance(given, list):
            raise invalid(key, f"{key} is not an array", "invalid")
        names = [name.get("name") if isinstance(name, dict) else name for name in given]
        return list(dict.fromkeys(checked(key, name, MAX_LABEL, required=True) for name in names))

    def page(self, items, shape):
        size = min(self._count("per_page", 30), self.site.page_size, 100)
        page, last = self._count("page", 1), -(-len(items) // size)
        others = {"prev": page - 1, "first": 1} if page > 1 else {}
        others |= {"next": page + 1, "last": last} if page < last else {}
        address = self.site.url + self.request.prefix + self.request.path
        links = [f'<{address}?{urlencode(self.query | {"page": to})}>; rel="{rel}"' for rel, to in others.items()]
        shown = [shape(item) for item in items[(page - 1) * size : page * size]]
        return Response(200, shown, {"Link": ", ".join(links)} if links else {})

    def page_of_issues(self, issues):
        return self.page([issue for issue in issues if issue.visible_to(self.login)], shapes.issue)

    def _count(self, key, default):
        value = self.query.get(key, "")
        return (int(value) if value.isdecimal() else 0) or default
