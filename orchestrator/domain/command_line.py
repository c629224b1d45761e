"""A command that the person wrote on one line, such as $EDITOR, as the words that start it."""

from __future__ import annotations

import re
import shlex
import sys

# Single quotes count only around a whole word, as Git for Windows writes an editor's path. A user may be O'Brien.
_WINDOWS_WORD = re.compile(r"""'([^']*)'(?!\S)|((?:"[^"]*"|[^\s"])+)""")


def words_of(line: str, windows: bool = sys.platform == "win32") -> list[str]:
    """On Windows a backslash escapes nothing. Raises ValueError if a quotation is left open."""
    if not windows:
        return shlex.split(line)
    if _WINDOWS_WORD.sub("", line).strip():
        raise ValueError("No closing quotation")
    return [quoted or word.replace('"', "") for quoted, word in _WINDOWS_WORD.findall(line)]
