"""The forms that each example stands for, and writing to them in their own style."""

import pytest

from orchestrator.domain import changes as c
from orchestrator.domain.authority import authorise
from orchestrator.domain.errors import NoSuchEffort, TicketUnavailable
from orchestrator.domain.ticket import Status, TicketType
from orchestrator.trackers.markdown.find import discover, locate
from tests.trackers.projects import by_hand, contents, map_text, open_example, write

YES = c.Resolution("Yes.", "yes")


def ticket(fields="Type: grilling\nStatus: open", more=""):
    return f"# Site\n\n{fields}\n\n## Question\n\nWhere?\n\n{more}"


@pytest.mark.parametrize(
    ("heading", "closes", "is_answer"),
    [
        ("Resolution Findings (2026-01-02)", True, True),
        ("Answer details", True, True),
        ("Final Resolution", True, True),
        ("决议记录", True, True),
        ("Resolution Prototype & Layout", False, True),
        ("Decisão tomada — 2026-01-02", False, True),
        ("Resolution criteria", False, False),
        ("Answer format", False, False),
    ],
)
def test_a_longer_heading_over_the_answer(tmp_path, heading, closes, is_answer):
    more = f"## {heading}\n\nNorth.\n"
    tickets = {"01-a.md": ticket("Type: task", more), "02-b.md": ticket("Status: closed", more)}
    unmarked, closed = by_hand(tmp_path, tickets).load().tickets
    assert (unmarked.closed, closed.answer == "North.", bool(unmarked.unconfirmed)) == (
        closes,
        is_answer,
        is_answer and not closes,
    )


def test_what_follows_an_answer_and_changes_it_is_part_of_it(tmp_path):
    more = "## Resolution\n\nNorth.\n\n## Resolution appendix\n\nBy the gate.\n\n## Amended 2 May by Kim\n\nSouth.\n"
    (read,) = by_hand(tmp_path, {"01-a.md": ticket("Status: closed", more)}).load().tickets
    assert all(words in read.answer for words in ("North.", "By the gate.", "South."))


@pytest.mark.parametrize(
    "text",
    [
        "# Form\n\nStatus: open\nType: AFK\n\n## What to build\n\nA form.\n",
        "# Form\n\nStatus: in progress\n\n## Goal\n\nA form.\n\n## Acceptance criteria\n\n- [ ] It saves\n",
        "# Form\n\nType: task (AFK)\nStatus: open\n\n## What to build\n\nIt.\n\n## Acceptance criteria\n- [ ] Ok\n",
        "---\ntype: feature\nstatus: open\n---\n# Form\n\nA form.\n",
    ],
)
def test_a_build_ticket_is_never_resolved_and_is_no_decision_once_built(tmp_path, text):
    tracker = by_hand(tmp_path, {"01-form.md": text})
    map, before = tracker.load(), contents(tmp_path)
    assert [problem.kind for problem in map.problems] == ["build-ticket"] and not map.frontier
    with pytest.raises(TicketUnavailable, match="what to build"):
        tracker.apply(c.Resolve("01-form.md", YES))
    assert contents(tmp_path) == before
    assert isinstance(authorise(map, c.Rewrite("01-form.md", question="Why?"), "", ())[0], c.Propose)
    built = text.replace("open", "done").replace("in progress", "done")
    assert not by_hand(tmp_path, {"01-form.md": built}).load().problems


@pytest.mark.parametrize(
    ("title", "type", "text"),
    [
        ("Which fee?", "Type: decision", "Should we charge a fee?"),
        ("Fee", "Type: decision", "The fee."),
        ("Which fee?", "", "## What to build\n\nThe fee."),
        ("Fee", "", "Should we charge a fee? Others do."),
        ("费用", "", "要收费吗？"),
        ("Decide the fee", "", "Others charge one."),
        ("Get a quote", "Type: task", "Ring the insurer."),
        ("Fee", "Type: research", "## What to build\n\nA table of fees."),
    ],
)
def test_criteria_do_not_make_a_decision_a_build_ticket(tmp_path, title, type, text):
    written = f"# {title}\n\n{type}\nStatus: open\n\n{text}\n\n## Acceptance criteria\n\n- [ ] It is settled\n"
    tracker = by_hand(tmp_path, {"01-fee.md": written})
    assert len(tracker.load().frontier) == 1
    tracker.apply(c.Resolve("01-fee.md", YES))
    assert tracker.load().tickets[0].answer == "Yes."


@pytest.mark.parametrize(
    ("label", "undecided"),
    [
        ("### Open questions", True),
        ("### Not yet decided (needs a person)", True),
        ("### 待当面决定的问题", True),
        ("**Still open:**", True),
        ("### Open source", False),
        ("### Pending payments", False),
    ],
)
def test_a_list_of_what_is_undecided_holds_no_decisions(tmp_path, label, undecided):
    decisions = f"{label}\n\n- [Site](issues/01-a.md) — ask the council.\n- The colour."
    tracker = by_hand(tmp_path, {"01-a.md": ticket()}, decisions=decisions)
    map = tracker.load()
    assert (not map.problems, not map.decisions, not map.tickets[0].unconfirmed) == (undecided,) * 3
    tracker.apply(c.Resolve("01-a.md", YES))
    map = tracker.load()
    assert (map.problems, map.tickets[0].gist) == ((), "yes") and label in (tmp_path / tracker.path).read_text("utf-8")
    assert ("ask the council." in map.tickets[0].remarks) == undecided


def test_a_decision_moves_from_the_open_list_to_the_settled_one(tmp_path):
    tracker = open_example("open-list-under-decisions", tmp_path)
    tracker.apply(c.Resolve("02-goods.md", YES))
    moved = "Saturday.\n- [What do we sell?](issues/02-goods.md) — yes\n\n### Still to be decided\n\n## Not"
    assert moved in (tracker.root / tracker.path).read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("unknown-type-in-comment", "# Rent?\n\n<!-- wayfinder:task -->\n\n## Question\n\nWell?\n\n## Blocked by\n"),
        ("title-in-name-field", "---\nname: Rent?\nlabels: [wayfinder:task]\nstatus: open\nblocked-by: []\n---\n\n## "),
        ("translated-headings", "---\ntitle: Rent?\ntype: task\nstatus: open\nblocked_by: []\n---\n\n## Frage\n"),
        ("build-tickets-beside-decisions", "# Rent?\n\nType: task\nStatus: open\n"),
    ],
)
def test_a_new_ticket_takes_after_the_decisions_beside_it(tmp_path, name, text):
    tracker = open_example(name, tmp_path)
    tracker.apply(c.AddTickets((c.TicketDraft("a", "Rent?", "Well?", TicketType.TASK),)))
    assert (tracker.root / tracker.load().find("Rent?").location).read_text("utf-8").startswith(text)


def test_five_headings_in_any_language_make_a_map_only_beside_tickets(tmp_path):
    text = "# Vaja\n\n## Päämäärä\n\nVaja.\n\n## Muistio\n\n## Päätökset\n\n## Avoinna\n\n- Katto\n\n## Rajattu pois\n"
    write(tmp_path, {"docs/map.md": text})
    assert not discover(tmp_path)
    with pytest.raises(NoSuchEffort, match="lacks the headings"):
        locate(tmp_path, "docs/map.md", tmp_path)
    write(tmp_path, {"docs/tickets/01-a.md": ticket()})
    (tracker,) = discover(tmp_path)
    assert (tracker.load().destination, tracker.load().fog) == ("Vaja.", ("Katto",))
    tracker.apply(c.Resolve("01-a.md", YES))
    listed = text.replace("## Avoinna", "- [Site](tickets/01-a.md) — yes\n\n## Avoinna")
    assert (tmp_path / "docs/map.md").read_text("utf-8") == listed


def test_decisions_under_a_heading_of_their_own(tmp_path):
    tracker = by_hand(tmp_path, {"01-a.md": ticket("Status: closed")})
    text = map_text("- [Site](file:///.issues/01-a.md) — North.").replace("Decisions so far", "Settled decisions")
    write(tmp_path, {tracker.path: text})
    assert (tracker.load().tickets[0].gist, tracker.load().problems) == ("North.", ())


def test_maps_that_share_a_folder_keep_their_own_decisions_and_may_rest_on_each_other(tmp_path):
    done = "Type: task\nStatus: closed"
    files = {
        "map.md": map_text("- [Site](tickets/01-site.md) — North.", fog="- See [the roof](tickets/02-roof.md)."),
        "map-roof.md": "---\nid: MAP-2\n---\n" + map_text("- [Roof](tickets/02-roof.md) — Tin."),
        "tickets/01-site.md": ticket(done),
        "tickets/02-roof.md": ticket(done),
        "tickets/03-gutter.md": ticket("Status: open\nMap: MAP-2\nBlocked by: 01, 02"),
        "tickets/04-door.md": ticket("Status: open\nBlocked by: 03"),
    }
    write(tmp_path / "wayfinder", files)
    roof, main = (tracker.load() for tracker in discover(tmp_path))
    assert ([t.id for t in main.tickets], [t.id for t in roof.tickets]) == (["01", "04"], ["02", "03"])
    assert [t.id for t in roof.frontier] == ["03"] and not roof.problems
    assert [problem.kind for problem in main.problems] == ["dangling-blocker"]


def test_a_scan_cannot_drop_a_ticket_that_holds_an_answer():
    map = open_example("answered-but-open").load()
    assert isinstance(authorise(map, c.Dismiss("01-t.md", Status.DROPPED, "Moot."), "", ())[0], c.Propose)
