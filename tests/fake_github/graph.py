"""Executes GraphQL queries. A field that is a function is resolved only when a query asks for it."""

import base64
import re
from functools import cache, lru_cache
from pathlib import Path

from graphql import GraphQLError, build_schema, execute_sync, parse, validate

from tests.fake_github.state import now

ALL = ("OPEN", "CLOSED")
ORDERS = {
    "CREATED_AT": lambda issue: issue.number,
    "UPDATED_AT": lambda issue: issue.updated_at,
    "COMMENTS": lambda issue: len(issue.comments),
}


class Failure(Exception):
    def __init__(self, kind, message):
        super().__init__(message)
        self.kind = kind


@cache
def schema(sub_issues, dependencies):
    text = Path(__file__).with_name("schema.graphql").read_text(encoding="utf-8")
    absent = ([] if sub_issues else ["parent", "subIssues"]) + ([] if dependencies else ["blockedBy", "blocking"])
    for name in absent:
        text = re.sub(rf"(?m)^  {name}\b.*\n", "", text)
    return build_schema(text)


@lru_cache(maxsize=256)
def prepared(query, *features):
    try:
        document = parse(query)
    except GraphQLError as error:
        return None, [error]
    return document, validate(schema(*features), document)


def answer(site, request):
    """The body of the reply, whose status is 200 whatever went wrong."""
    body = request.body if isinstance(request.body, dict) else {}
    if not isinstance(body.get("query"), str):
        return {"errors": [{"message": "A query attribute must be specified and must be a string."}]}
    if "createPullRequest" in body["query"]:
        site.pull_request_attempts.append(request)
    features = site.sub_issues, site.dependencies
    document, errors = prepared(body["query"], *features)
    if errors:
        return {"errors": [worded(error) for error in errors]}
    given = {"variable_values": body.get("variables"), "operation_name": body.get("operationName")}
    result = execute_sync(schema(*features), document, View(site, request.login).root(), **given)
    return {"data": result.data} | ({"errors": [worded(error) for error in result.errors]} if result.errors else {})


def worded(error):
    shape = dict(error.formatted)
    if isinstance(error.original_error, Failure):
        shape["type"] = error.original_error.kind
    elif unknown := re.match(r"Cannot query field '(\w+)' on type '(\w+)'", error.message):
        shape["message"] = f"Field '{unknown[1]}' doesn't exist on type '{unknown[2]}'"
        shape["extensions"] = {"code": "undefinedField", "fieldName": unknown[1], "typeName": unknown[2]}
    return shape


def cursor(index):
    return base64.b64encode(f"cursor:{index}".encode()).decode()


def position(text):
    try:
        return int(base64.b64decode(text).removeprefix(b"cursor:"))
    except ValueError:
        raise Failure("INVALID_CURSOR_ARGUMENTS", f"`{text}` does not appear to be a valid cursor.") from None


def user(login):
    return login and {"__typename": "User", "id": f"U_{login}", "login": login}


class View:
    """The site as one account sees it."""

    def __init__(self, site, login):
        self.site, self.login = site, login

    def root(self):
        limit = {"cost": 1, "limit": 5000, "remaining": 4999, "used": 1, "resetAt": now()}
        return {"viewer": user(self.login), "rateLimit": limit, "repository": self.find_repository}

    def find_repository(self, _, owner, name):
        if repo := self.site.find_repo(f"{owner}/{name}", self.login):
            return self.repository(repo)
        raise Failure("NOT_FOUND", f"Could not resolve to a Repository with the name '{owner}/{name}'.")

    def repository(self, repo):
        def issue(_, number):
            found = repo.issues.get(number)
            if not (found and repo.has_issues and self.shown(found)):
                raise Failure("NOT_FOUND", f"Could not resolve to an Issue with the number of {number}.")
            return self.issue(found)

        def issues(info, labels=None, states=None, orderBy=None, **bounds):
            found = [it for it in repo.issues.values() if repo.has_issues and it.state.upper() in (states or ALL)]
            if labels is not None:  # any of them, where REST wants all
                found = [it for it in found if set(map(str.lower, labels)) & set(map(str.lower, it.labels))]
            if orderBy:
                found.sort(key=ORDERS[orderBy["field"]], reverse=orderBy["direction"] == "DESC")
            return self.issues(found)(info, **bounds)

        return {
            "id": f"R_{repo.id:x}",
            "nameWithOwner": repo.name,
            "url": repo.url,
            "isPrivate": repo.private,
            "hasIssuesEnabled": repo.has_issues,
            "viewerPermission": repo.role(self.login).replace("none", "read").upper(),
            "issue": issue,
            "issues": issues,
        }

    def shown(self, issue):
        return issue.visible_to(self.login) and not issue.pull_request

    def issues(self, issues):
        return self.connection([issue for issue in issues if self.shown(issue)], self.issue)

    def issue(self, it):
        return self.written(it, it.repo) | {
            "id": f"I_{it.id:x}",
            "number": it.number,
            "url": it.url,
            "title": it.title,
            "state": it.state.upper(),
            "stateReason": it.state_reason and it.state_reason.upper(),
            "closedAt": it.closed_at,
            "repository": lambda _: self.repository(it.repo),
            "labels": self.connection(it.labels, it.repo.label),
            "assignees": self.connection(it.assignees, user),
            "comments": self.connection(it.comments, self.comment),
            "parent": lambda _: self.issue(it.parent) if it.parent and self.shown(it.parent) else None,
            "subIssues": self.issues(it.children),
            "blockedBy": self.issues(it.blocked_by[::-1]),  # the two APIs disagree on the order
            "blocking": self.issues(it.blocking[::-1]),
        }

    def comment(self, it):
        return self.written(it, it.issue.repo) | {"id": f"IC_{it.id:x}", "url": f"{it.issue.url}#issuecomment-{it.id}"}

    def written(self, it, repo):
        return {
            "fullDatabaseId": str(it.id),  # a BigInt travels as a string
            "body": it.body or "",
            "createdAt": it.created_at,
            "updatedAt": it.updated_at,
            "author": user(it.author),
            "authorAssociation": repo.association(it.author),
        }

    def connection(self, items, shape):
        def resolve(info, first=None, last=None, after=None, before=None):
            name, size = info.field_name, last if first is None else first
            if first is not None and last is not None:
                raise Failure("INVALID_PAGINATION", f"Passing both `first` and `last` for `{name}` is not supported.")
            if size is None:
                missing = Failure("MISSING_PAGINATION_BOUNDARIES", f"`{name}` needs a `first` or `last` value.")
                return {"totalCount": len(items), "nodes": missing, "pageInfo": missing}
            if not 0 <= size <= 100:
                raise Failure(
                    "EXCESSIVE_PAGINATION", f"Requesting {size} records on `{name}` exceeds the limit of 100."
                )
            size = min(size, self.site.page_size)
            span = range(len(items))[position(after) + 1 if after else 0 : position(before) if before else None]
            span = span[:size] if last is None else span[max(len(span) - size, 0) :]
            page = {
                "hasNextPage": span.stop < len(items),
                "hasPreviousPage": span.start > 0,
                "startCursor": cursor(span[0]) if span else None,
                "endCursor": cursor(span[-1]) if span else None,
            }
            return {"totalCount": len(items), "nodes": [shape(items[index]) for index in span], "pageInfo": page}

        return resolve
