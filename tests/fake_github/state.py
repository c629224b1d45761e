"""What the fake holds, and the rules that hold whoever asks. Tests seed and assert through these objects."""

import itertools
import re
import time
from dataclasses import dataclass, field

ROLES = ("none", "read", "triage", "write", "maintain", "admin")
MAX_BODY, MAX_TITLE, MAX_LABEL, MAX_ASSIGNEES = 65_536, 256, 50, 10
MAX_CHILDREN, MAX_LEVELS, MAX_LINKS = 100, 8, 50

FENCED = re.compile(r"^ {0,3}(?:[-*+] )?(`{3,}(?=[^`\n]*$)|~{3,}).*?(?:^ {0,3}\1[`~]*[ \t\r]*$|\Z)", re.M | re.S)
UNRENDERED = re.compile(r"^ {0,3}<!--.*?(?:-->|\Z)", re.M | re.S)
INLINE = re.compile(r"\\[\\`]|(?<!`)(`+)(?!`)(?:(?!\n\s*\n).)+?(?<!`)\1(?!`)|<!--(?:(?!\n\s*\n).)*?-->", re.S)
REFERENCE = re.compile(r"(?<![\w&/.-])(?:[\w.-]+/[\w.-]+#|GH-)\d+\b|(?<![\w&/])#\d+\b", re.I | re.A)
MENTION = re.compile(r"(?<![\w`/])@([a-z0-9][a-z0-9-]*(?:/[\w-]+)?)", re.I | re.A)


def prose(text):
    """The part of a body in which GitHub looks for references and mentions."""
    return INLINE.sub(" ", UNRENDERED.sub(" ", FENCED.sub(" ", text or "")))


def now():
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


class Refusal(Exception):
    def __init__(self, status, message, errors=None, headers=None):
        super().__init__(message)
        self.status, self.headers = status, headers or {}
        self.body = {"message": message, "documentation_url": "https://docs.github.com/rest", "status": str(status)}
        if errors:
            self.body["errors"] = errors


def invalid(name, message, code="custom", resource="Issue"):
    return Refusal(422, "Validation Failed", [{"resource": resource, "field": name, "code": code, "message": message}])


def checked(name, text, limit, required=False):
    if not isinstance(text, str | None):
        raise invalid(name, f"{name} is not a string", "invalid")
    if required and not (text or "").strip():
        raise invalid(name, f"{name} cannot be blank", "missing_field")
    if len(text or "") > limit:
        raise invalid(name, f"{name} is too long (maximum is {limit} characters)")
    return text or None


@dataclass(eq=False)
class Comment:
    id: int
    issue: "Issue" = field(repr=False)
    author: str | None  # None: a deleted account
    body: str
    created_at: str = field(default_factory=now)
    updated_at: str = field(default_factory=now)


@dataclass(eq=False)
class Issue:
    repo: "Repository" = field(repr=False)
    id: int
    number: int
    author: str | None
    title: str
    body: str | None
    state: str = "open"
    state_reason: str | None = None
    labels: list = field(default_factory=list)
    assignees: list = field(default_factory=list)
    comments: list = field(default_factory=list, repr=False)
    parent: "Issue | None" = field(default=None, repr=False)
    children: list = field(default_factory=list, repr=False)
    blocked_by: list = field(default_factory=list, repr=False)
    blocking: list = field(default_factory=list, repr=False)
    pull_request: bool = False
    deleted: bool = False
    moved_to: "Issue | None" = field(default=None, repr=False)
    created_at: str = field(default_factory=now)
    updated_at: str = field(default_factory=now)
    closed_at: str | None = None

    @property
    def url(self):
        return f"{self.repo.url}/{'pull' if self.pull_request else 'issues'}/{self.number}"

    def visible_to(self, login):
        return not self.deleted and self.moved_to is None and self.repo.allows(login, "read")

    def comment(self, body, author="owner"):
        comment = Comment(self.repo.site.next_id(), self, author, checked("body", body, MAX_BODY, required=True))
        self.comments.append(comment)
        self.updated_at = now()
        return comment

    def set_state(self, state, reason=None):
        if state != self.state:
            self.state, self.closed_at = state, now() if state == "closed" else None
            self.state_reason = (reason or "completed") if state == "closed" else "reopened"

    def close(self, reason="completed"):
        self.set_state("closed", reason)

    def lineage(self):
        return [self, *self.parent.lineage()] if self.parent else [self]

    def check_room(self):
        if len(self.children) >= MAX_CHILDREN:
            raise invalid("sub_issue_id", f"Parent cannot have more than {MAX_CHILDREN} sub-issues")
        if len(self.lineage()) >= MAX_LEVELS:
            raise invalid("sub_issue_id", f"Sub-issues cannot be nested more than {MAX_LEVELS} levels deep")

    def attach(self, child, replace_parent=False):
        if child in self.lineage() or child.pull_request or self.pull_request:
            raise invalid("sub_issue_id", "Sub issue may not be an ancestor or a pull request")
        if child.parent is self or (child.parent and not replace_parent):
            raise invalid("sub_issue_id", "Issue may not contain duplicate sub-issues and may only have one parent")
        self.check_room()
        if child.parent:
            child.parent.detach(child)
        child.parent = self
        self.children.append(child)

    def detach(self, child):
        if child.parent is not self:
            raise Refusal(404, "Not Found")
        child.parent = None
        self.children.remove(child)

    def block(self, blocker):
        """Makes this issue wait for the blocker. A cycle of three or more goes unnoticed."""
        if blocker is self or self in blocker.blocked_by:
            raise invalid("issue_id", "Target issue would create a cycle")
        if blocker in self.blocked_by:
            raise invalid("issue_id", "Target issue has already been taken")
        if blocker.pull_request or self.pull_request:
            raise invalid("issue_id", "Target issue may only be an issue")
        if len(self.blocked_by) >= MAX_LINKS or len(blocker.blocking) >= MAX_LINKS:
            raise invalid("issue_id", f"An issue cannot have more than {MAX_LINKS} links of one type")
        self.blocked_by.append(blocker)
        blocker.blocking.append(self)

    def unblock(self, blocker):
        if blocker in self.blocked_by:
            self.blocked_by.remove(blocker)
            blocker.blocking.remove(self)


class Repository:
    def __init__(self, site, name):
        self.site, self.name, self.id = site, name, site.next_id()
        self.url = f"{site.web_url}/{name}"
        self.private, self.has_issues = False, True
        self.issues = {}  # by number
        self.labels = {}  # by lower-case name
        self.roles = {}  # by login; outranks the role that came with the token

    def role(self, login):
        return self.roles.get(login) or self.site.roles.get(login, "none")

    def allows(self, login, role):
        return (role == "read" and not self.private) or ROLES.index(self.role(login)) >= ROLES.index(role)

    def association(self, login):
        """Says nothing about write access: someone who may only read is a collaborator too."""
        if login == self.name.split("/")[0]:
            return "OWNER"
        return "NONE" if self.role(login) == "none" else "COLLABORATOR"

    def label(self, name, color="ededed", description=None):
        checked("name", name, MAX_LABEL, required=True)
        new = {"id": self.site.next_id(), "name": name, "color": color, "description": description, "default": False}
        return self.labels.setdefault(name.lower(), new)

    def label_names(self, names):
        """A label that does not exist yet is made, and one that does keeps its spelling."""
        return list(dict.fromkeys(self.label(name)["name"] for name in names))

    def add_issue(self, title, body=None, *, author="owner", labels=(), assignees=(), parent=None, pull_request=False):
        title, body = checked("title", title, MAX_TITLE, required=True), checked("body", body, MAX_BODY)
        if parent:
            parent.check_room()
        issue = Issue(self, self.site.next_id(), len(self.issues) + 1, author, title, body, pull_request=pull_request)
        issue.labels, issue.assignees = self.label_names(labels), list(assignees)
        if parent:
            parent.attach(issue)
        self.issues[issue.number] = issue
        return issue


class Site:
    """All the repositories and accounts, and what the server's version supports."""

    def __init__(self, url, web_url):
        self.url, self.web_url = url, web_url
        self.repos, self.roles = {}, {"owner": "admin"}
        self.page_size = 100
        self.sub_issues = self.dependencies = self.parent_issue_id = True
        self.accept_all = False
        self.references, self.mentions, self.pull_request_attempts = [], [], []
        self._ids = itertools.count(5_000_000_001)

    def next_id(self):
        return next(self._ids)

    def add_repo(self, name):
        return self.repos.setdefault(name.lower(), Repository(self, name))

    def find_repo(self, name, login):
        repo = self.repos.get(name.lower()) or (self.add_repo(name) if self.accept_all else None)
        return repo if repo and repo.allows(login, "read") else None

    def find_issue(self, issue_id, login):
        every = (issue for repo in self.repos.values() for issue in repo.issues.values())
        return next((issue for issue in every if issue.id == issue_id and issue.visible_to(login)), None)

    def notice(self, body):
        """Records whom a body that came through the API would have notified, and what it would have linked."""
        text = prose(body)
        self.references += REFERENCE.findall(text)
        self.mentions += MENTION.findall(text)
