"""Whether the model could read something that the person named, and if not, why, in words for the person."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

from orchestrator.adapters.files.contents import load
from orchestrator.adapters.files.folders import Fences, name_from, place_at
from orchestrator.adapters.files.pictures import is_picture, load_picture
from orchestrator.domain.errors import PathClosed, ToolRefused
from orchestrator.domain.text import Text
from orchestrator.ports import Mention


def examine(written: Path, project: Path, fences: Fences, redact: Callable[[str], str]) -> Mention:
    """What is outside is tried too, on this machine only, so that nobody is asked about a file that is of no use."""
    path = Path(os.path.realpath(written))
    shown = name_from(project, written) if written.is_relative_to(project) else str(written)
    inside, problem = fences.holds(path), ""
    try:
        if inside:
            fences.admit(str(written if fences.holds(written) else path))
        else:
            place_at(project, written)
        if path.is_dir():
            os.listdir(path)
        elif is_picture(path):
            load_picture(path, shown)
        else:
            load(path, redact)
    except PathClosed as refused:
        problem = cannot_read(shown, refused.why)
    except ToolRefused as refused:
        problem = refused.message
    except FileNotFoundError:
        problem = cannot_read(shown, Text("there is no such file or folder"))
    except OSError as error:
        problem = cannot_read(shown, error.strerror or "")
    return Mention(str(path), name_from(project, path), os.path.isdir(path), inside, problem, str(written))


def cannot_read(path: str, why: str) -> Text:
    return Text("The model cannot read {path}: {why}.", path=path, why=why)
