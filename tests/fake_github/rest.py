"""The REST endpoints. One that refuses has changed nothing."""

import re
from urllib.parse import unquote

from tests.fake_github import shapes
from tests.fake_github.call import Call, Response
from tests.fake_github.state import MAX_ASSIGNEES, MAX_BODY, MAX_TITLE, Refusal, checked, invalid, now

REPO = r"/repos/(?P<repo>[^/]+/[^/]+)"
ISSUE = REPO + r"/issues/(?P<number>\d+)"
COMMENT = REPO + r"/issues/comments/(?P<id>\d+)"


def answer(site, request):
    for method, pattern, endpoint, *features in ROUTES:
        found = method == request.method and re.fullmatch(pattern, request.path)
        if found and all(getattr(site, feature) for feature in features):
            result = endpoint(Call(site, request, {key: unquote(part) for key, part in found.groupdict().items()}))
            return result if isinstance(result, Response) else Response(200, result)
    raise Refusal(404, "Not Found")


def permission(call):
    call.need("write")
    login = call.parts["login"]
    role = call.repo.role(login)
    if role == "none" and not call.repo.private:
        role = "read"
    coarse = {"triage": "read", "maintain": "write"}.get(role, role)
    user = shapes.user(login) | {"permissions": shapes.permissions(call.repo, login)}
    return {"permission": coarse, "role_name": role, "user": user}


def get_label(call):
    if call.parts["name"].lower() not in call.repo.labels:
        raise Refusal(404, "Not Found")
    return call.repo.label(call.parts["name"])


def create_label(call):
    call.need("write")
    name, color = call.body.get("name"), call.body.get("color", "ededed")
    if str(name).lower() in call.repo.labels:
        raise invalid("name", "name already exists", "already_exists", "Label")
    if not re.fullmatch("[0-9a-fA-F]{6}", str(color)):
        raise invalid("color", "color is invalid", "invalid", "Label")
    return Response(201, call.repo.label(name, color, checked("description", call.body.get("description"), 100)))


def list_issues(call):
    state, creator = call.query.get("state", "open"), call.query.get("creator")
    labels = {name.strip().lower() for name in call.query.get("labels", "").split(",") if name}
    found = [
        issue
        for issue in call.issues.values()
        if state in ("all", issue.state)
        and labels <= {name.lower() for name in issue.labels}
        and creator in (None, issue.author)
        and issue.updated_at >= call.query.get("since", "")
    ]
    if call.query.get("sort") == "updated":
        found.sort(key=lambda issue: issue.updated_at)
    return call.page_of_issues(found if call.query.get("direction") == "asc" else found[::-1])


def assignable(call, login):
    return call.repo.role(login) != "none"


def labels_and_assignees(call):
    """Those of the two that the body sets. Without push access they are dropped, and nothing says so."""
    given = {key: call.names(key) for key in ("labels", "assignees") if key in call.body and call.may("write")}
    assignees = given.get("assignees", [])
    if len(assignees) > MAX_ASSIGNEES or not all(assignable(call, login) for login in assignees):
        raise invalid("assignees", "assignees are invalid", "invalid")
    return given


def create_issue(call):
    parent, _ = None, call.issues
    if call.body.get("parent_issue_id") is not None and call.site.parent_issue_id and call.site.sub_issues:
        call.need("triage")
        parent = call.linked("parent_issue_id")
    title, body = call.body.get("title"), call.body.get("body")
    issue = call.repo.add_issue(title, body, author=call.login, parent=parent, **labels_and_assignees(call))
    call.site.notice(body)
    return Response(201, shapes.issue(issue), {"Location": shapes.api_url(issue)})


def edit_issue(call):
    issue = call.issue
    call.need("triage", unless_author_of=issue)
    if call.body.keys() & {"title", "body"}:
        call.need("write", unless_author_of=issue)
    title = checked("title", call.body.get("title", issue.title), MAX_TITLE, required=True)
    body = checked("body", call.body.get("body", issue.body), MAX_BODY)
    state, reason = call.body.get("state", issue.state), call.body.get("state_reason")
    if state not in ("open", "closed") or reason not in (None, "completed", "not_planned", "duplicate", "reopened"):
        raise invalid("state", "state or state_reason is invalid", "invalid")
    given = labels_and_assignees(call)
    issue.title, issue.body, issue.updated_at = title, body, now()
    issue.labels = call.repo.label_names(given.get("labels", issue.labels))
    issue.assignees = given.get("assignees", issue.assignees)
    issue.set_state(state, reason)
    call.site.notice(call.body.get("body"))
    return shapes.issue(issue)


def create_comment(call):
    comment = call.issue.comment(call.body.get("body"), call.login)
    call.site.notice(comment.body)
    return Response(201, shapes.comment(comment))


def edit_comment(call):
    comment = call.comment
    call.need("write", unless_author_of=comment)
    comment.body, comment.updated_at = checked("body", call.body.get("body"), MAX_BODY, required=True), now()
    call.site.notice(comment.body)
    return shapes.comment(comment)


def delete_comment(call):
    comment = call.comment
    call.need("write", unless_author_of=comment)
    comment.issue.comments.remove(comment)
    return Response(204)


def add_labels(call):
    call.need("triage")
    kept = call.issue.labels if call.request.method == "POST" else []
    call.issue.labels = call.repo.label_names(kept + call.names("labels"))
    return shapes.labels(call.issue)


def remove_label(call):
    call.need("triage")
    kept = [name for name in call.issue.labels if name.lower() != call.parts["name"].lower()]
    if kept == call.issue.labels:
        raise Refusal(404, "Label does not exist")
    call.issue.labels = kept
    return shapes.labels(call.issue)


def check_assignee(call):
    if not assignable(call, call.parts["login"]):
        raise Refusal(404, "Not Found")
    return Response(204)


def add_assignees(call):
    issue = call.issue
    new = [login for login in call.names("assignees") if assignable(call, login) and login not in issue.assignees]
    if call.may("write"):
        issue.assignees = (issue.assignees + new)[:MAX_ASSIGNEES]
    return Response(201, shapes.issue(issue))


def remove_assignees(call):
    issue, going = call.issue, call.names("assignees")
    if call.may("write"):
        issue.assignees = [login for login in issue.assignees if login not in going]
    return shapes.issue(issue)


def get_parent(call):
    if not (call.issue.parent and call.issue.parent.visible_to(call.login)):
        raise Refusal(404, "No parent issue found")
    return shapes.issue(call.issue.parent)


def attach(call):
    call.need("triage")
    call.issue.attach(call.linked("sub_issue_id"), call.body.get("replace_parent", False))
    return Response(201, shapes.issue(call.issue))


def detach(call):
    call.need("triage")
    call.issue.detach(call.linked("sub_issue_id"))
    return shapes.issue(call.issue)


def reorder(call):
    call.need("triage")
    children, after = call.issue.children, "after_id" in call.body
    child, beside = call.linked("sub_issue_id"), call.linked("after_id" if after else "before_id")
    if child is beside or child not in children or beside not in children:
        raise invalid("sub_issue_id", "Both must be sub-issues of this issue")
    children.remove(child)
    children.insert(children.index(beside) + after, child)
    return shapes.issue(call.issue)


def block(call):
    call.need("triage")
    call.issue.block(call.linked("issue_id"))
    return Response(201, shapes.issue(call.issue))


def unblock(call):
    call.need("triage")
    call.issue.unblock(call.site.find_issue(int(call.parts["id"]), call.login))
    return shapes.issue(call.issue)


def open_pull_request(call):
    call.site.pull_request_attempts.append(call.request)
    raise Refusal(422, "The fake opens no pull requests")


ROUTES = [
    ("GET", "/user", lambda call: shapes.user(call.login)),
    ("GET", REPO, lambda call: shapes.repository(call.repo, call.login)),
    ("GET", REPO + "/collaborators/(?P<login>[^/]+)/permission", permission),
    ("GET", REPO + "/assignees/(?P<login>[^/]+)", check_assignee),
    ("POST", REPO + "/pulls", open_pull_request),
    ("GET", REPO + "/labels", lambda call: call.page(list(call.repo.labels.values()), dict)),
    ("POST", REPO + "/labels", create_label),
    ("GET", REPO + "/labels/(?P<name>[^/]+)", get_label),
    ("GET", REPO + "/issues", list_issues),
    ("POST", REPO + "/issues", create_issue),
    ("GET", ISSUE, lambda call: shapes.issue(call.issue)),
    ("PATCH", ISSUE, edit_issue),
    ("GET", ISSUE + "/comments", lambda call: call.page(call.issue.comments, shapes.comment)),
    ("POST", ISSUE + "/comments", create_comment),
    ("GET", COMMENT, lambda call: shapes.comment(call.comment)),
    ("PATCH", COMMENT, edit_comment),
    ("DELETE", COMMENT, delete_comment),
    ("GET", ISSUE + "/labels", lambda call: call.page(shapes.labels(call.issue), dict)),
    ("POST", ISSUE + "/labels", add_labels),
    ("PUT", ISSUE + "/labels", add_labels),
    ("DELETE", ISSUE + "/labels/(?P<name>[^/]+)", remove_label),
    ("GET", ISSUE + "/assignees/(?P<login>[^/]+)", check_assignee),
    ("POST", ISSUE + "/assignees", add_assignees),
    ("DELETE", ISSUE + "/assignees", remove_assignees),
    ("GET", ISSUE + "/parent", get_parent, "sub_issues"),
    ("GET", ISSUE + "/sub_issues", lambda call: call.page_of_issues(call.issue.children), "sub_issues"),
    ("POST", ISSUE + "/sub_issues", attach, "sub_issues"),
    ("DELETE", ISSUE + "/sub_issue", detach, "sub_issues"),
    ("PATCH", ISSUE + "/sub_issues/priority", reorder, "sub_issues"),
    ("GET", ISSUE + "/dependencies/blocked_by", lambda c: c.page_of_issues(c.issue.blocked_by), "dependencies"),
    ("GET", ISSUE + "/dependencies/blocking", lambda c: c.page_of_issues(c.issue.blocking), "dependencies"),
    ("POST", ISSUE + "/dependencies/blocked_by", block, "dependencies"),
    ("DELETE", ISSUE + r"/dependencies/blocked_by/(?P<id>\d+)", unblock, "dependencies"),
]
