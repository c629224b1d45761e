"""Cards and maps that the interface's tests share."""

import io
from datetime import UTC, datetime
from pathlib import Path

from orchestrator.domain.map import Map, Problem, Proposal, ProposalKind
from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.text import Link
from orchestrator.domain.ticket import Claim, Mode, Status, Ticket, TicketType, Waiting
from orchestrator.frontends.terminal.screen import Screen

NOW = datetime(2030, 5, 4, 12, tzinfo=UTC)
CARD = Prompt(
    "Should delivery cost the same everywhere, or depend on the area?",
    (
        Option("One flat fee", "Simple to explain, but far addresses lose money on every order."),
        Option("By area", "Fairer, and needs a table of postcodes."),
    ),
    about=Link("Flat or by area", "maps/02.md"),
    body=("Rates are keyed by <tenant_id> in `rates.py`, and **nothing else** reads them.",),
    why="Checkout cannot show a total without it.",
    recommended=2,
    reason="A third of orders go out of town.",
    progress="2 of 5",
    free_text="or answer in your own words",
    commands=(("/why", "explain the question"), ("/wait WHO", "wait for someone"), ("/quit", "pause")),
)
CHINESE_CARD = Prompt(
    "配送费应该全城统一，还是按照 postcode 所在的区域分别计算，并且每个季度调整一次？",
    (Option("统一收费", "容易解释，但远的地址每单都亏。"), Option("按区域", "更公平。")),
    about=Link("统一收费还是按区域", "maps/02.md"),
    recommended=1,
    reason="订单大多在城里。",
    progress="2/5",
)


class FakeTerminal(io.StringIO):
    def isatty(self):
        return True


def drawn(draw, *, lang="en", plain=True, out=None, paths=True):
    """What `draw(screen)` writes."""
    out = out or io.StringIO()
    draw(Screen(Path("/project"), plain=plain, lang=lang, out=out, paths=paths))
    return out.getvalue()


def ticket(number, title, *blockers, **fields):
    refs = tuple(f"{blocker}.md" for blocker in blockers)
    return Ticket(f"{number}.md", str(number), title, blocked_by=refs, location=f"m/{number}.md", **fields)


BUSY = Map(
    "delivery fees",
    "m/map.md",
    "Delivery fees",
    "A fee rule that checkout can apply.",
    fog=("Refunds", "节假日加价"),
    tickets=(
        ticket(1, "Nearby rates", status=Status.RESOLVED, gist="Rivals charge 4 to 6.", scan_owed=True),
        ticket(2, "统一收费还是按区域", 1),
        ticket(3, "Postcode data", type=TicketType.RESEARCH, mode=Mode.AFK),
        ticket(4, "Area borders", 2, 3),
        ticket(5, "Fee table [draft]", 4),
        ticket(6, "Courier access", status=Status.WAITING, waiting=Waiting("No login.", "Asked.", "It arrives.")),
        ticket(7, "Free threshold", status=Status.CLAIMED, claim=Claim("pricing", "2030-05-04T09:00:00Z")),
        ticket(8, "Drones", status=Status.OUT_OF_SCOPE),
        ticket(9, "Tips", sound=False),
    ),
    proposals=(
        Proposal(ProposalKind.DROP, "5.md", reason="The borders settle it."),
        Proposal(ProposalKind.NOTES, text="Never mind", refused=True),
        Proposal(ProposalKind.MISSING_FACT, "refunds", "The card provider's terms."),
    ),
    problems=(Problem("dangling", "9.md", "Blocker 12 does not exist.", "Remove it.", "m/9.md", 4),),
)
