"""Maps whose tickets are easy to lose or to give to the wrong effort, and edits to unusual fields."""

import pytest

from orchestrator.domain import changes as c
from orchestrator.domain.ticket import Claim, Status
from orchestrator.trackers.markdown.find import discover
from tests.trackers.projects import by_hand, contents, map_text, write


def ticket(status="open", blocked_by="none"):
    return f"# Part\n\nType: task\nStatus: {status}\nBlocked by: {blocked_by}\n\n## Question\n\nWhich?\n"


def load(root, files):
    write(root / "wayfinder", files)
    return {tracker.path.removeprefix("wayfinder/"): tracker.load() for tracker in discover(root)}


@pytest.mark.parametrize("blocker", ["09", "02", "01"])
def test_a_closed_ticket_with_a_broken_blocker_keeps_the_map_from_being_cleared(tmp_path, blocker):
    tickets = {"01-a.md": ticket("done", blocker), "02-b.md": ticket("done"), "02-c.md": ticket("done")}
    map = by_hand(tmp_path, tickets).load()
    assert not map.unfinished and not map.cleared


def test_an_unlisted_ticket_goes_to_the_map_of_its_series(tmp_path):
    files = {"map.md": map_text(), "map-pond.md": map_text("- [Part](tickets/pond-01-a.md) — deep")}
    files |= {"tickets/01-a.md": ticket(), "tickets/pond-01-a.md": ticket("done")}
    maps = load(tmp_path, files | {"tickets/pond-02-b.md": ticket(blocked_by="pond-01")})
    assert [t.id for t in maps["map.md"].tickets] == ["01"]
    assert [(t.id, t.blocked_by) for t in maps["map-pond.md"].frontier] == [("pond-02", ("pond-01-a.md",))]
    assert not any(map.problems for map in maps.values())


def test_an_old_copy_of_a_map_takes_no_ticket_from_it(tmp_path):
    files = {"map.md": map_text(), "map-old.md": map_text("- [Part](tickets/01-a.md) — deep")}
    assert len(load(tmp_path, files | {"tickets/01-a.md": ticket()})["map.md"].tickets) == 1


def test_tickets_sorted_by_type_are_told_from_reports(tmp_path):
    files = {f"tickets/{name}.md": ticket() for name in ("01-a", "research/01-a", "research/02-b")}
    map = load(tmp_path, files | {"map.md": map_text(), "tickets/research/03-notes.md": "# Notes\n"})["map.md"]
    assert [t.location for t in map.tickets] == ["wayfinder/tickets/01-a.md", "wayfinder/tickets/research/02-b.md"]


@pytest.mark.parametrize(
    ("listed", "tickets", "kinds"),
    [
        ("### Roof\n\nStatus: open", {}, ["unread-tickets"]),
        ("- [Roof](https://example.com/issues/3)", {}, ["unread-tickets"]),
        ("- [Roof](tickets/02-roof.md)", {"tickets/01-a.md": ticket()}, ["unread-tickets"]),
        ("- [Part](tickets/01-a.md)", {"tickets/01-a.md": ticket()}, []),
        ("None yet.", {}, []),
    ],
)
def test_a_listed_ticket_that_has_no_file_is_reported(tmp_path, listed, tickets, kinds):
    map = load(tmp_path, tickets | {"map.md": f"{map_text()}\n## Tickets\n\n{listed}\n"})["map.md"]
    assert [problem.kind for problem in map.problems] == kinds


@pytest.mark.parametrize("heading", ["Niebla (Not yet specified)", "雾区 / Not yet specified"])
def test_a_translated_heading_is_known_by_the_english_beside_it(tmp_path, heading):
    text = map_text(fog="- Gutters").replace("Not yet specified", heading)
    assert load(tmp_path, {"map.md": text})["map.md"].fog == ("Gutters",)


def test_blank_lines_and_comments_do_not_end_a_yaml_list(tmp_path):
    text = "---\ntype: task\nblocked_by:\n\n  - 01\n# the long one\n  - 02\n\nstatus: open\n---\n"
    map = by_hand(tmp_path, {"01-a.md": ticket(), "02-b.md": ticket(), "03-c.md": text}).load()
    assert (map.tickets[2].blocked_by, map.problems) == (("01-a.md", "02-b.md"), ())


@pytest.mark.parametrize("ending", ["\n", "\r"])
@pytest.mark.parametrize("status", ["~~done~~ open", "done → reopened", "<!-- open or done --> open", "still open"])
def test_claim_and_release_restore_an_unusual_status(tmp_path, status, ending):
    tracker = by_hand(tmp_path, {"01-a.md": ticket(status).replace("\n", ending)})
    before = contents(tmp_path)
    tracker.apply(c.Take("01-a.md", Claim("ana")))
    assert tracker.load().tickets[0].claim.by == "ana"
    tracker.apply(c.Release("01-a.md"))
    assert contents(tmp_path) == before


@pytest.mark.parametrize("status", ["open (claimed by ana)", "claimed — in progress"])
def test_release_frees_a_ticket_whatever_remark_follows_its_status(tmp_path, status):
    tracker = by_hand(tmp_path, {"01-a.md": ticket(status)})
    tracker.apply(c.Release("01-a.md"))
    assert tracker.load().tickets[0].status is Status.OPEN
    assert contents(tmp_path)[".scratch/shed/issues/01-a.md"].decode() == ticket()
