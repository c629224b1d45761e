"""Puts `claude` or `codex` on a PATH: an imitation, or the real program from the npm folder that REAL_AGENTS names."""

import os
import shlex
import socket
import sys
from pathlib import Path

REAL = os.environ.get("REAL_AGENTS")


def install(command, folder, calling, added):
    """`added` are further arguments for a command line that starts with `calling`. Returns the PATH."""
    program = [sys.executable, "-ESs", str(Path(__file__).with_name(f"{command}.py"))]
    if REAL:
        assert [name for _, name in socket.if_nameindex()] == ["lo"], "Run the real programs under `unshare -rn`."
        program = [str(Path(REAL, "node_modules/.bin", command).absolute())]
    script = f'[ "$1" = {calling} ] && set -- "$@" {shlex.join(added)}\nexec {shlex.join(program)} "$@"'
    (folder / command).write_text(f"#!/bin/sh\n{script}\n")
    (folder / command).chmod(0o755)
    return f"{folder}{os.pathsep}{os.environ['PATH']}"
