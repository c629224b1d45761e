"""The command line. A command's module is imported only once it is chosen, because the SDKs take seconds."""

from __future__ import annotations

import argparse
import atexit
import gc
import importlib
import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from orchestrator.app.arguments import current_language, forget_screen
from orchestrator.commands.parser import build_parser
from orchestrator.domain.errors import UsageError, WayfinderError
from orchestrator.domain.text import Text
from orchestrator.frontends.messages import note_start
from orchestrator.frontends.streams import usable_streams
from orchestrator.stopping import endings_interrupt

ERROR, USAGE, INTERRUPTED = 1, 2, 130
TICKET_COMMANDS = ("add", "link", "claim", "release", "resolve", "drop", "wait", "scanned", "show")
COLLECT_AFTER = 100_000  # new objects; at Python's usual pace, collecting takes much of the time that imports do


def main(argv: Sequence[str] | None = None) -> int:
    with usable_streams(), endings_interrupt():
        try:
            return _main(argv)
        except KeyboardInterrupt:  # before a command was chosen, or while its failure was being told
            return INTERRUPTED


def _main(argv: Sequence[str] | None) -> int:
    if argv is None:  # the process is ours alone
        gc.set_threshold(COLLECT_AFTER)
        atexit.register(gc.freeze)  # or else everything is gone through again at exit
    words = sys.argv[1:] if argv is None else list(argv)
    args: argparse.Namespace = build_parser(*words[:1]).parse_args(words)
    note_start(args, own_process=argv is None)
    forget_screen()  # of an earlier command in this process
    on_a_ticket = args.command in TICKET_COMMANDS
    module = "tickets" if on_a_ticket else "run" if args.command == "chart" else args.command
    try:
        commands = importlib.import_module(f"orchestrator.commands.{module}")
        code: int = getattr(commands, args.command if on_a_ticket else "main")(args)
        sys.stdout.flush()
        return code
    except WayfinderError as error:
        return _fail(args, error.message, USAGE if isinstance(error, UsageError) else ERROR)
    except BrokenPipeError:
        return ERROR
    except OSError as error:
        file, reason = error.filename or Text("A file"), error.strerror or error
        return _fail(args, Text("{file} could not be used: {reason}.", file=file, reason=reason), ERROR)
    except KeyboardInterrupt:
        return _fail(args, Text("Stopped. Every answer given so far is kept."), INTERRUPTED)


def _fail(args: argparse.Namespace, message: str, code: int) -> int:
    from orchestrator.domain.redaction import KEY_NAMES, Redactor
    from orchestrator.frontends.messages import translate

    message = Redactor(os.environ.get(name, "") for name in KEY_NAMES)(
        translate(message, current_language(args), on_screen=True)
    )
    with suppress(OSError):  # the exit code still tells
        print("".join(c for c in message if c in "\n\t" or c.isprintable() or c == "\u3000"), file=sys.stderr)
    return code
