"""Matches a model's regular expression in a process of its own.

A bad pattern can run for years, and Python's engine holds the interpreter all the while. This file is also that
process's script, so it imports only the standard library.
"""

from __future__ import annotations

import json
import math
import re
import signal
import subprocess
import sys
from collections.abc import Sequence
from typing import NamedTuple

_SHOWN = 240  # characters of a matching line


class Hit(NamedTuple):
    file: int  # its place among the texts
    line: int
    text: str


class Matches(NamedTuple):
    hits: list[Hit]
    finished: bool  # False if time ran out


def find(pattern: str, texts: Sequence[str], limit: int, seconds: float) -> Matches:
    """The first `limit` matching lines. Raises OSError if the process cannot do its job."""
    request = json.dumps([pattern, texts, limit, seconds]).encode()
    try:
        done = subprocess.run(
            [sys.executable, "-I", "-S", __file__], input=request, capture_output=True, timeout=seconds
        )
    except subprocess.TimeoutExpired as expired:
        return Matches(_hits(expired.stdout or b""), finished=False)
    if done.returncode > 0:
        raise OSError("the search process failed")
    return Matches(_hits(done.stdout), finished=done.returncode == 0)


def _hits(output: bytes) -> list[Hit]:
    return [Hit(*json.loads(line)) for line in output.split(b"\n")[:-1]]


def _serve() -> None:
    pattern, texts, limit, seconds = json.loads(sys.stdin.buffer.read())
    if hasattr(signal, "alarm"):
        signal.alarm(math.ceil(seconds) + 1)  # ends this process even if its parent has been killed
    search = re.compile(pattern, re.IGNORECASE).search
    for file, text in enumerate(texts):
        for number, line in enumerate(text.split("\n"), 1):
            if match := search(line):
                print(json.dumps([file, number, _around(line, match.start())]), flush=True)
                limit -= 1
                if not limit:
                    return


def _around(line: str, at: int) -> str:
    start = max(0, min(at - _SHOWN // 3, len(line) - _SHOWN))
    end = start + _SHOWN
    return ("…" if start else "") + line[start:end] + ("…" if end < len(line) else "")


if __name__ == "__main__":
    _serve()
