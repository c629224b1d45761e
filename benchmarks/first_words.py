"""python -m benchmarks.first_words [FOLDER ...]: how soon the person can read an interview's turn.

Each folder holds the planner's replies from a relayed run of the planning benchmark.
"""

import json
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

from pydantic_core import from_json

from benchmarks.rig import bench, isolate
from tests.project import PROGRAM, draft
from tests.standin import wire
from tests.standin.brain.shapes import respond
from tests.standin.handler import Handler
from tests.terminal import Terminal

WORDS = [f"w{number:03}" for number in range(100)]
GAP = 0.03  # seconds between two pieces of the reply


def before_reading(turn: str) -> int:
    """The characters up to the first that has something to show. A turn with no reply and no card counts whole."""
    for end in range(1, len(turn)):
        begun = from_json(turn[:end], allow_partial="trailing-strings")
        if begun.get("say") or begun.get("again") or any(card.get("question") for card in begun.get("cards", [])):
            return end
    return len(turn)


def turns_in(folder: Path) -> list[str]:
    calls = (call for path in folder.glob("*.reply.json") for call in json.loads(path.read_bytes()))
    turns = (call["input"] for call in calls if call.get("name") in ("ask", "respond"))
    return [json.dumps(turn, ensure_ascii=False) for turn in turns]


def delays() -> list[float]:
    """For each word, the seconds from leaving the stand-in to standing on a pseudo-terminal's screen."""
    sent: dict[str, float] = {}
    send = Handler._send_events

    def slowly(handler: Handler, events: Iterable[dict[str, Any]]) -> None:
        so_far = ""
        for event in events:
            so_far += event.get("delta", {}).get("partial_json", "")
            sent.update({word: time.monotonic() for word in WORDS if word in so_far and word not in sent})
            send(handler, [event])
            time.sleep(GAP)

    with bench(delay=0) as project, patch.object(Handler, "_send_events", slowly), patch.object(wire, "PIECE", 5):
        project.chart(draft("Rent"))
        project.on(grilling=lambda seen: respond("size", say=" ".join(WORDS)))
        with Terminal([*PROGRAM, "run", "plan"], project.root, project.env) as terminal:
            taken = []
            for word in WORDS:
                terminal.wait_until(lambda screen, word=word: word in screen)
                taken.append(time.monotonic() - sent[word])
    return taken


if __name__ == "__main__":
    if turns := [turn for folder in sys.argv[1:] for turn in turns_in(Path(folder))]:
        print(f"Interview turns: {len(turns)}")
        print(f"Before reading can start, median: {median(map(before_reading, turns)):g} characters")
        print(f"A whole turn, median: {median(map(len, turns)):g} characters")
    with tempfile.TemporaryDirectory() as home:
        isolate(home)
        taken = delays()
    print(f"From a word's arrival to the screen: median {median(taken):.3f} s, longest {max(taken):.3f} s")
