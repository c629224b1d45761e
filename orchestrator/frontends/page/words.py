"""Our own words, for a reader who has not met them."""

from orchestrator.domain.evidence import Mark
from orchestrator.domain.statements import Whose
from orchestrator.domain.text import Text
from orchestrator.domain.ticket import TicketType

# In round brackets after a statement.
WHOSE: dict[str, Text] = {
    Whose.SAID: Text("The owner's own words."),
    Whose.CHOSEN: Text("An option that the owner picked."),
    Whose.DEFAULT: Text("Proposed during planning, and let stand by the owner."),
    Whose.AMENDED: Text("Proposed during planning, and partly changed by the owner."),
    Whose.FOUND: Text("Looked up, and borne out by its sources."),
    Whose.ASSUMED: Text("Nobody has confirmed it."),
    Whose.RISK: Text("Nobody has decided it, and it may go wrong."),
}
# In square brackets before a finding or a claim.
EVIDENCE: dict[str, Text] = {
    Whose.FOUND: WHOSE[Whose.FOUND],
    Mark.MEASURED: Text("Seen in the output of an experiment."),
    Mark.VERIFIED: Text("Quoted from a file or a page, and checked against it."),
    Mark.CITED: Text("It has a source, whose words were not checked."),
    Mark.ASSUMED: WHOSE[Whose.ASSUMED],
    "no longer there": Text("The line that it quotes has since left the project."),
}
TYPES: dict[TicketType, Text] = {
    TicketType.GRILLING: Text("An interview with the owner."),
    TicketType.RESEARCH: Text("Something to look up or try."),
    TicketType.PROTOTYPE: Text("Rough variants, for the owner to choose from."),
    TicketType.TASK: Text("Legwork that a decision waits for."),
    TicketType.DESIGN: Text("Working out how, with independent review."),
}
TERMS = {
    Text("owner"): Text("The person whose plan this is."),
    Text("ticket"): Text("One question to settle."),
    Text("fog"): Text("What must be decided, but cannot yet be put as a question."),
    Text("slice"): Text("A piece of the building that can be done and tried by itself."),
}
