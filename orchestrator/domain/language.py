"""An effort's language."""

from __future__ import annotations

import re

from orchestrator.domain.map import Map


def detect(text: str) -> str:
    """A language code where the script gives it away. Otherwise nothing, and the model follows the text itself."""
    han, kana, hangul, words = (
        len(re.findall(pattern, text))
        for pattern in (r"[\u4e00-\u9fff]", r"[\u3040-\u30ff]", r"[\uac00-\ud7af]", r"[A-Za-z\u0400-\u04ff]+")
    )
    if han + kana + hangul <= words:
        return ""
    if hangul > han:
        return "ko"
    return "ja" if kana * 5 > han else "zh"


def language_of(map: Map) -> str:
    return map.lang or detect(f"{map.title} {map.destination}")


def base(code: str) -> str:
    """zh for zh-CN."""
    return re.split(r"[-_]", code.lower())[0]
