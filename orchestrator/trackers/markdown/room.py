"""A ticket that has outgrown its file's limit makes room by moving its history to a file beside the map."""

from __future__ import annotations

import posixpath
from pathlib import Path

from orchestrator.domain.text import digest
from orchestrator.trackers import files
from orchestrator.trackers.content import href, link
from orchestrator.trackers.markdown.editor import Editor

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
            editor.become(file.document.fill(section, [f"→ {moved}"]))
            return True
    return False
