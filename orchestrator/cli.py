"""The command line. A command's module is imported only once it is chosen, because the SDKs take seconds."""

from __future__ import annotations

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence

from orchestrator.commands.parser import build_parser
from orchestrator.domain.errors import UsageError, WayfinderError

ERROR, USAGE, INTERRUPTED = 1, 2, 130


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    args: argparse.Namespace = build_parser().parse_args(argv)
    try:
        code: int = importlib.import_module(f"orchestrator.commands.{args.command}").main(args)
        sys.stdout.flush()
        return code
    except WayfinderError as error:
        return _fail(error.message, USAGE if isinstance(error, UsageError) else ERROR)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails too
        return ERROR
    except OSError as error:
        return _fail(f"{error.filename or 'A file'} could not be used: {error.strerror or error}.", ERROR)
    except KeyboardInterrupt:
        return _fail("Stopped. Every answer given so far is kept.", INTERRUPTED)


def _fail(message: str, code: int) -> int:
    print("".join(c for c in message if c in "\n\t" or c.isprintable() or c == "\u3000"), file=sys.stderr)
    return code
