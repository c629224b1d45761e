"""Which slash commands work where."""

from __future__ import annotations

from orchestrator.domain.text import Text

Commands = tuple[tuple[str, str], ...]

ALWAYS: Commands = (
    ("/help", Text("List the commands")),
    ("/quit", Text("Pause; every answer so far is kept")),
)
EDIT: Commands = (("/edit", Text("Edit this by hand, with no model call")),)
WRAP: Commands = (("/wrap", Text("No more questions on this; keep what is answered")),)
IN_A_RUN: Commands = (
    ("/note", Text("TEXT: add a line to Notes")),
    ("/park", Text("IDEA: file a stray thought in the fog")),
    ("/research", Text("QUESTION: have it looked up")),
)
ON_A_MAP: Commands = (
    ("/map", Text("Show where the map stands")),
    ("/show", Text("TICKET: show it, with its resolution")),
    ("/revise", Text("TICKET: change an earlier decision")),
    ("/finish", Text("End the planning, with a suggested answer for all that is open")),
)
ON_A_TICKET: Commands = (
    ("/skip", Text("[TICKET]: leave this one for now and take another")),
    ("/wait", Text("WHO: make this ticket wait for someone")),
)
ON_A_CHOICE: Commands = (
    ("/why", Text("[WHAT]: explain, without using up the question")),
    ("/delegate", Text("Take the recommendation, recorded as delegated")),
)
ON_A_QUESTION: Commands = (
    *ON_A_CHOICE,
    *WRAP,
    ("/back", Text("Return to the previous question")),
    ("/round", Text("Switch between one question at a time and whole rounds")),
)
