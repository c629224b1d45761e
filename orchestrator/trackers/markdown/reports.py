"""Research reports, which are kept beside the map and linked from their tickets."""

from __future__ import annotations

import posixpath
from itertools import count
from pathlib import Path

from orchestrator.disk import writing
from orchestrator.domain.encoding import decode
from orchestrator.domain.text import without_controls
from orchestrator.trackers import files
from orchestrator.trackers.content import anchors, href, link
from orchestrator.trackers.ticketfile import TicketFile


def keep_report(root: Path, folder: str, stem: str, text: str) -> str:
    """Returns its path. A different file of that name, a person's or a superseded one, is left as it is."""
    paths = (posixpath.join(folder, "research", f"{stem}{f'-{n}' if n > 1 else ''}.md") for n in count(1))
    data = files.encoded(posixpath.join(folder, "research", f"{stem}.md"), without_controls(text))
    with writing(posixpath.join(folder, "research")):
        path = next(p for p in paths if not (root / p).exists() or (root / p).read_bytes() == data)
    files.write(root, path, data)
    return path


def read_report(root: Path, folder: str, file: TicketFile) -> str:
    path = find_report(root, folder, file)
    try:
        return decode(files.read_bytes(root / path, path), path).text if path else ""
    except OSError:
        return ""


def report_link(path: str, file: TicketFile) -> str:
    return link(posixpath.basename(path), href(posixpath.relpath(path, posixpath.dirname(file.path)))) if path else ""


def find_report(root: Path, folder: str, file: TicketFile) -> str:
    """By our own link, a Findings field, a link from the answer into research/, or the ticket's name."""
    own = [link.target for section in file.having("report") for link in anchors(file.text(section.body))]
    field = file.value("findings")
    named = [link.target for link in anchors(field)] or field.strip("`").split()[:1]
    cited = [link.target for link in anchors(file.answer) if "research/" in link.target]
    bases = (posixpath.dirname(file.path), folder, "")
    paths = [posixpath.join(base, target.strip("`")) for target in own or (*named, *cited) for base in bases]
    if not own and not file.superseded:
        paths.append(posixpath.join(folder, "research", file.name))
    for path in map(posixpath.normpath, paths):
        try:
            if path.lower().endswith(".md") and _is_a_report(root, folder, path) and (root / path).is_file():
                return path
        except (OSError, ValueError):  # the text named something that cannot be a path
            continue
    return ""


def _is_a_report(root: Path, folder: str, path: str) -> bool:
    """A model may have written the link and may be shown the file, so it must not lead just anywhere."""
    return files.inside(root / path, root) and any(
        files.inside(root / path, (root / folder).resolve() / name) and not (root / folder / name).is_symlink()
        for name in ("research", "findings", "notes")
    )
