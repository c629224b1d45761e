"""Where things are on GitHub: its APIs, a remote's repository, an issue. Nothing here makes a request."""

from __future__ import annotations

import re
from typing import NamedTuple
from urllib.parse import urlsplit

PUBLIC_API, PUBLIC_HOST = "https://api.github.com", "github.com"
REPOSITORY = r"[A-Za-z0-9_][A-Za-z0-9_-]*+/(?!\.\.?(?![\w.-]))[A-Za-z0-9_.-]++"
REFERENCE = (
    rf"https?://[^/\s]++/({REPOSITORY})/issues/(\d{{1,9}})\b|(?<![\w&/.-])({REPOSITORY})?(?:#|(?<!\w)GH-)(\d{{1,9}})\b"
)


class Place(NamedTuple):
    host: str  # empty for a remote that is a folder
    repository: str  # owner/name
    number: int = 0


def host_of(url: str) -> str:
    host = urlsplit(url).hostname or ""
    return PUBLIC_HOST if host in ("www.github.com", "ssh.github.com") else host


def web_host(api_url: str) -> str:
    """The host of the pages that an API serves."""
    return host_of(api_url) if urlsplit(api_url).path.strip("/") else host_of(api_url).removeprefix("api.")


def graphql_url(api_url: str) -> str:
    """Enterprise Server has REST under /api/v3, and GraphQL beside it."""
    return re.sub(r"(?<=/api)/v3$", "", api_url.rstrip("/")) + "/graphql"


def remote_place(remote: str) -> Place | None:
    if "://" not in remote and (short := re.fullmatch(r"([^/:]{2,}):(.+)", remote)):
        remote = f"ssh://{short[1]}/{short[2]}"
    try:
        path = urlsplit(remote).path.rstrip("/").removesuffix(".git")
        repository = "/".join(path.split("/")[-2:])
        return Place(host_of(remote), repository) if re.fullmatch(REPOSITORY, repository) else None
    except ValueError:
        return None


def issue_place(url: str) -> Place | None:
    try:
        found = re.fullmatch(rf"/({REPOSITORY})/issues/(\d{{1,9}})/?", urlsplit(url).path)
        return Place(host_of(url), found[1], int(found[2])) if found else None
    except ValueError:
        return None


def references(text: str, repository: str) -> list[str]:
    """The issues that a text in this repository names, as refs."""
    named = ((match[1] or match[3] or repository, match[2] or match[4]) for match in re.finditer(REFERENCE, text))
    return [f"{repository if name.lower() == repository.lower() else name}#{int(number)}" for name, number in named]


def reference(ref: str, repository: str) -> str:
    """The short way to name an issue from within a repository."""
    return ref.removeprefix(repository) if ref.startswith(f"{repository}#") else ref
