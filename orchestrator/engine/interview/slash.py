"""Which slash commands work where."""

from __future__ import annotations

from orchestrator.domain.text import Text

Commands = tuple[tuple[str, str], ...]

ALWAYS: Commands = (
    ("/help", Text("List the commands")),
    ("/quit", Text("Pause; every answer so far is kept")),
)
PARK: Commands = (("/park", Text("IDEA: file a stray thought in the fog")),)
BACK: Commands = (("/back", Text("Return to the previous question")),)
ON_A_MAP: Commands = (("/map", Text("Show where the map stands")),)
ON_A_TICKET: Commands = (
    *PARK,
    ("/skip", Text("[TICKET]: leave this one for now and take another")),
    ("/wait", Text("WHO: make this ticket wait for someone")),
    ("/revise", Text("TICKET: reopen an earlier decision")),
)
ON_A_CHOICE: Commands = (
    ("/why", Text("[WHAT]: explain, without using up the question")),
    ("/delegate", Text("Take the recommendation, recorded as delegated")),
)
ON_A_QUESTION: Commands = (
    *ON_A_CHOICE,
    *BACK,
    ("/wrap", Text("Conclude now, and keep what is unanswered for later")),
    ("/round", Text("Switch between one question at a time and whole rounds")),
)
