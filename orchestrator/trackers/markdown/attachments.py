"""Files beside the map that a ticket links to: research reports, and history that has outgrown the ticket."""

from __future__ import annotations

import posixpath
from itertools import count
from pathlib import Path

from orchestrator.disk import writing
from orchestrator.domain.encoding import decode
from orchestrator.domain.text import digest, without_controls
from orchestrator.trackers import files
from orchestrator.trackers.content import anchors, href, link
from orchestrator.trackers.markdown.transitions import Editor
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


HISTORY = ("superseded", "transcript", "comments")  # in the order in which they go
WORTH_MOVING = 10_000  # characters


def move_history(root: Path, folder: str, editor: Editor) -> bool:
    """Moves one section, and leaves a link in it. False if none is left that is worth it."""
    file = editor.file
    for section in (section for role in HISTORY for section in file.having(role)):
        if len(text := file.text(section.body)) > WORTH_MOVING:
            path = posixpath.join(folder, "overflow", f"{digest(text)}.txt")
            files.write(root, path, text.encode("utf-8", "replace"))
            moved = link(posixpath.basename(path), href(posixpath.relpath(path, posixpath.dirname(file.path))))
            editor.set_document(file.document.fill(section, [f"→ {moved}"]))
            return True
    return False
