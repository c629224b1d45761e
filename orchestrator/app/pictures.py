"""The pictures among the files of --from."""

from __future__ import annotations

from argparse import Namespace

from orchestrator.adapters.files.pictures import is_picture, load_picture
from orchestrator.app.efforts import folder_of
from orchestrator.domain.errors import WayfinderError
from orchestrator.domain.pictures import MOST_PICTURES, Blocks
from orchestrator.domain.text import Text


def read_pictures(args: Namespace) -> Blocks:
    names, blocks = dict.fromkeys(filter(is_picture, args.documents or ())), []
    if len(names) > MOST_PICTURES:
        raise WayfinderError(Text("--from takes at most {count} pictures.", count=MOST_PICTURES))
    for name in names:
        try:
            blocks += load_picture(folder_of(args) / name, name)
        except OSError as error:
            raise WayfinderError(Text("Could not read {path}: {reason}.", path=name, reason=error.strerror)) from error
    return blocks
