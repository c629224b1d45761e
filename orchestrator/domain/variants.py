"""What a set of prototype variants must satisfy. Each fault is worded for the model."""

from __future__ import annotations

import re
from collections.abc import Mapping
from difflib import SequenceMatcher
from itertools import combinations

FILE_NAME = re.compile(r"\w[\w-]*\.(?:html|md|txt|svg|py|sh|js|sql|json|csv|ya?ml|toml)")
LOADS_SOMETHING = re.compile(
    r"""(?ix) <(?:script|img|iframe|source|video|audio|embed)\b[^>]*\ssrc\s*=\s*(?!["']?data:)
    | <link\b[^>]*\shref\s*=\s*(?!["']?data:) | @import | url\(\s*["']?(?:https?:)?//
    | \b(?:fetch\(|import\(|from)\s*["'`](?:https?:)?//"""
)
TOO_ALIKE = 0.9


def variant_faults(files: Mapping[str, str]) -> list[str]:
    faults = []
    for name, content in files.items():
        if not FILE_NAME.fullmatch(name):
            faults.append(f"“{name}” must be a plain file name, such as table.html, outline.md or try.py.")
        if not content:
            faults.append(f"{name} is empty.")
        if name.endswith(".html") and LOADS_SOMETHING.search(content):
            faults.append(f"{name} loads another file or address. Make it self-contained.")
    for (first, one), (second, other) in combinations(files.items(), 2):
        if one and SequenceMatcher(None, _words(one), _words(other)).ratio() > TOO_ALIKE:
            faults.append(f"{first} and {second} are nearly the same. Make them differ in approach, or merge them.")
    return faults


def _words(text: str) -> list[str]:
    return re.findall(r"[A-Za-z0-9]+|\S", text)
