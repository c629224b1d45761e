"""The folders of --add-dir."""

from __future__ import annotations

import os
from argparse import Namespace
from pathlib import Path

from orchestrator.adapters.files.folders import place_at
from orchestrator.app.efforts import folder_of, root_of
from orchestrator.domain.errors import PathClosed, ToolRefused, UsageError
from orchestrator.domain.text import Text


def further_folders(args: Namespace) -> list[Path]:
    folders = []
    for name in getattr(args, "add_dir", None) or ():
        folder = folder_of(args) / os.path.expanduser(name)
        if why := _objection(root_of(args), folder) if name else Text("it has no name"):
            raise UsageError(Text("--add-dir cannot open “{path}”: {why}.", path=name, why=why))
        folders.append(folder)
    return folders


def _objection(project: Path, folder: Path) -> str:
    if not os.path.exists(folder):
        return Text("there is no such file or folder")
    if not folder.is_dir():
        return Text("it is a file. Give its folder, or use --from")
    try:
        os.listdir(folder)
        place_at(project, folder)
    except OSError as error:
        return str(error.strerror)
    except PathClosed as refused:
        return refused.why
    except ToolRefused:
        return Text("the ignore rules that apply to it cannot be read")
    return ""
