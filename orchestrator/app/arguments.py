"""The folder and the project that the command line names."""

from argparse import Namespace
from pathlib import Path

from orchestrator.adapters.project import find_root
from orchestrator.domain.errors import UsageError
from orchestrator.domain.text import Text


def folder_of(args: Namespace) -> Path:
    folder = Path(args.directory).expanduser()
    if not folder.is_dir():
        raise UsageError(Text("-C names {path}, which is not a folder.", path=args.directory))
    return folder.resolve()


def root_of(args: Namespace) -> Path:
    return find_root(folder_of(args))
