"""What was printed and typed in a run, and how much of it there was to read."""

import re
from dataclasses import dataclass

PROMPT = "> "


@dataclass(frozen=True)
class Turn:
    screen: str  # all that was printed since the last answer, less its echo
    answer: str = ""  # empty at the end


def without_echo(screen: str, answer: str) -> str:
    """The echo follows a label in the effort's language, and may be wrapped anywhere."""
    if not answer:
        return screen
    letters = r"\s*".join(map(re.escape, "".join(answer.split())))
    return re.sub(rf"(?m)^[^\n:：]{{1,12}}[:：]\s*{letters} *\n", "", screen, count=1)


def prompts(turns: list[Turn]) -> int:
    return sum(line.startswith(PROMPT) for turn in turns for line in turn.screen.split("\n"))


def reading(turns: list[Turn], lang: str) -> int:
    """Words, or for Chinese the characters that are not white space."""
    words = [word for turn in turns for word in turn.screen.split()]
    return sum(map(len, words)) if lang == "zh" else len(words)


def written(turns: list[Turn], first: int = 1) -> str:
    parts = []
    for number, turn in enumerate(turns, first):
        parts.append(f"[Screen {number}]\n{turn.screen.strip()}")
        if turn.answer:
            parts.append(f"[The person types] {turn.answer}")
    return "\n\n".join(parts) + "\n"
