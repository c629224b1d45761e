"""The JSON that the REST API gives for each kind of thing."""

import zlib


def user(login):
    return login and {"login": login, "id": zlib.crc32(login.encode()), "node_id": f"U_{login}", "type": "User"}


def permissions(repo, login):
    roles = {"admin": "admin", "maintain": "maintain", "push": "write", "triage": "triage", "pull": "read"}
    return {key: repo.allows(login, role) for key, role in roles.items()}


def repository(repo, login):
    owner, name = repo.name.split("/")
    return {
        "id": repo.id,
        "node_id": f"R_{repo.id:x}",
        "name": name,
        "full_name": repo.name,
        "owner": user(owner),
        "html_url": repo.url,
        "private": repo.private,
        "has_issues": repo.has_issues,
        "permissions": permissions(repo, login),
    }


def api_url(issue):
    return f"{issue.repo.site.url}/repos/{issue.repo.name}/issues/{issue.number}"


def labels(issue):
    return [issue.repo.label(name) for name in issue.labels]


def issue(it):
    shape = {
        "id": it.id,
        "node_id": f"I_{it.id:x}",
        "number": it.number,
        "url": api_url(it),
        "html_url": it.url,
        "repository_url": f"{it.repo.site.url}/repos/{it.repo.name}",
        "title": it.title,
        "body": it.body,
        "state": it.state,
        "state_reason": it.state_reason,
        "user": user(it.author),
        "author_association": it.repo.association(it.author),
        "labels": labels(it),
        "assignees": [user(login) for login in it.assignees],
        "comments": len(it.comments),
        "created_at": it.created_at,
        "updated_at": it.updated_at,
        "closed_at": it.closed_at,
    }
    return shape | ({"pull_request": {"html_url": it.url}} if it.pull_request else links(it))


def links(it):
    shape = {}
    if it.repo.site.sub_issues:
        total, done = len(it.children), sum(child.state == "closed" for child in it.children)
        percent = 100 * done // (total or 1)
        shape["sub_issues_summary"] = {"total": total, "completed": done, "percent_completed": percent}
        if it.parent and it.repo.site.parent_issue_id:
            shape["parent_issue_url"] = api_url(it.parent)
    if it.repo.site.dependencies:
        shape["issue_dependencies_summary"] = {
            "blocked_by": sum(other.state == "open" for other in it.blocked_by),
            "blocking": sum(other.state == "open" for other in it.blocking),
            "total_blocked_by": len(it.blocked_by),
            "total_blocking": len(it.blocking),
        }
    return shape


def comment(it):
    return {
        "id": it.id,
        "node_id": f"IC_{it.id:x}",
        "html_url": f"{it.issue.url}#issuecomment-{it.id}",
        "issue_url": api_url(it.issue),
        "body": it.body,
        "user": user(it.author),
        "author_association": it.issue.repo.association(it.author),
        "created_at": it.created_at,
        "updated_at": it.updated_at,
    }
