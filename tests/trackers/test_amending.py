"""Amending decisions and Notes that people wrote by hand."""

from dataclasses import replace

import pytest

from orchestrator.domain import changes as c
from orchestrator.domain.errors import WayfinderError
from orchestrator.domain.ticket import Status, Waiting
from orchestrator.trackers.markdown.find import discover, locate
from tests.trackers.projects import EXAMPLES, by_hand, map_text, open_example, write
from tests.trackers.test_contract import ANSWER, DRAFT, twice

DONE = "# Site\n\nType: task\nStatus: resolved\n\n## Question\n\nWhere?\n\n## Answer\n\nBy the hedge.\n"
LINK, RULES = "[Site](issues/01-a.md)", "acme/plans#3"


@pytest.fixture
def tracker(hub):
    tracker = hub.connect()
    tracker.create(DRAFT)
    return tracker


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_example_takes_amendments_assumptions_and_notes(tmp_path, name):
    tracker = open_example(name, tmp_path)
    first = tracker.load()
    for old in first.resolved:
        findings = tracker.findings(old.ref)
        new = twice(tracker, c.Amend(old.ref, "Changed.\n\n- Twice", "changed")).by_ref[old.ref]
        wanted = replace(
            old, answer="Changed.\n\n- Twice", gist="changed", scan_owed=True, changed=True, superseded=new.superseded
        )
        assert (new, tracker.findings(old.ref)) == (wanted, findings)
        assert all(line in new.superseded for line in (old.gist, *old.answer.split("\n")) if line[:1] != "#")
    assert {p.kind for p in tracker.load().problems} <= {p.kind for p in first.problems}
    waiting = Waiting("a reply", resume_when="## Card\n\n1. a | b", who="Bo", suggestion="Cost: 5 · low")
    for old in first.frontier:
        tracker.apply(c.Wait(old.ref, waiting), c.Assume(old.ref, "It: fits"))
        assert tracker.load().by_ref[old.ref] == replace(
            old, status=Status.WAITING, waiting=waiting, assumption="It: fits"
        )
    before, notes = tracker.load(), "\n".join(["- First", *first.notes.split("\n")[1:], "- Last"])
    assert twice(tracker, c.SetNotes(notes)).notes == notes
    assert (tracker.load().tickets, tracker.load().fog) == (before.tickets, before.fog)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (f"2. 2026-01-02 **{LINK}**: hedge,\n   north side", f"2. 2026-01-02 **{LINK}**: gate"),
        (f"| {LINK} | hedge |", f"| {LINK} | gate |"),
        (f"* {LINK}", f"* {LINK} — gate"),
        (f"- By the hedge, as we agreed in {LINK}", f"- {LINK} — gate"),
    ],
)
def test_a_gist_changes_where_it_stands(tmp_path, old, new):
    tracker = by_hand(tmp_path, {"01-a.md": DONE}, decisions=f"- Before\n{old}\n- After")
    assert twice(tracker, c.Amend("01-a.md", "By the gate.", "gate")).tickets[0].gist == "gate"
    assert (tmp_path / tracker.path).read_text() == map_text(f"- Before\n{new}\n- After")


@pytest.mark.parametrize("decisions", ["", f"- ~~{LINK} — hedge~~", f"- {LINK} — hedge"])
@pytest.mark.parametrize("answer", ["By the gate.", "TBD"])
@pytest.mark.parametrize(
    "text",
    [
        DONE.replace("Status: resolved\n", ""),
        DONE.replace("## Answer", "## Decision") + "\n## Amendment\n\nThe other hedge.\n",
        "# Site\n\nType: task\nAnswer: By the hedge.\n\n## Question\n\nWhere?\n",
    ],
)
def test_an_answer_in_any_form_is_amended_and_stays_resolved(tmp_path, text, answer, decisions):
    map = twice(by_hand(tmp_path, {"01-a.md": text}, decisions=decisions), c.Amend("01-a.md", answer, "gate"))
    (ticket,) = map.resolved
    assert (ticket.answer, ticket.gist, ticket.question, ticket.remarks) == (answer, "gate", "Where?", "")
    assert "By the hedge." in ticket.superseded and not map.problems


def test_a_report_found_only_by_the_tickets_name_survives(tmp_path):
    tracker = by_hand(tmp_path, {"01-a.md": DONE})
    write(tmp_path / tracker.folder, {"research/01-a.md": "Report"})
    tracker.apply(c.Amend("01-a.md", "By the gate.", "gate"))
    assert tracker.findings("01-a.md") == "Report"


def test_setting_notes_touches_only_the_lines_that_differ(tmp_path):
    notes = "## Notes\n\n* One  \n<!-- mine -->\nStatus: fine\n* Two\n\n## Notes\n\n* Three\n* Four\n"
    text = map_text().replace("## Notes\n", notes).replace("\n", "\r\n")
    write(tmp_path, {".scratch/shed/map.md": text})
    tracker = locate(tmp_path, "shed", tmp_path)
    tracker.apply(c.SetNotes(tracker.load().notes.replace("Two", "2").replace("\n* Four", "")))
    assert (tmp_path / tracker.path).read_bytes().decode() == text.replace("Two", "2").replace("* Four\r\n", "")


def test_maps_in_one_folder_each_have_their_own_brief(tmp_path):
    write(tmp_path / "docs/maps", {"shed.md": map_text(), "pond.md": map_text()})
    for tracker in discover(tmp_path):
        tracker.apply(c.SetBrief(map_text(tracker.effort)))
    found = {tracker.brief_path(): tracker.brief() for tracker in discover(tmp_path)}
    assert found == {f"docs/maps/{name}.brief.md": map_text(name).strip() for name in ("pond", "shed")}


@pytest.mark.parametrize("line", ["- #3 — low", "- #3", "- Low, as in #3", "- ~~[Planning rules](URL) — low~~"])
@pytest.mark.parametrize("comment", ["", "## Resolution\n\nLow."])
def test_an_issue_closed_by_hand_is_amended_in_place(hub, tracker, line, comment):
    map, rules = hub.issue("Garden shed"), hub.issue("Planning rules")
    if comment:
        rules.comment(comment)
    rules.close()
    map.body = map.body.replace("so far\n", f"so far\n\n- Before\n{line.replace('URL', rules.url)}\n- After\n")
    twice(tracker, c.Amend(RULES, "High.", "high"))
    rules.comment("Thanks.")
    ticket = tracker.load().by_ref[RULES]
    assert (ticket.answer, ticket.gist, ticket.scan_owed, ticket.remarks) == ("High.", "high", True, "Thanks.")
    assert ("Low." in ticket.superseded, rules.state, tracker.load().problems) == (bool(comment), "closed", ())
    assert f"- Before\n- [Planning rules]({rules.url}) — high\n- After\n" in map.body


def test_an_amendment_cut_off_before_the_map_is_finished_by_anyone(hub, tracker):
    tracker.apply(c.Resolve(RULES, ANSWER))
    hub.github.fail_write(2, status=400)
    with pytest.raises(WayfinderError):
        tracker.apply(c.Amend(RULES, "High.", "high"))
    cut = tracker.load()
    assert (cut.by_ref[RULES].gist, [problem.kind for problem in cut.problems]) == ("high", ["unfinished-write"])
    hub.connect("bo").finish_writes()
    assert tracker.load() == replace(cut, problems=()) and ANSWER.gist not in hub.issue("Garden shed").body


def test_an_answer_given_afresh_by_hand_supersedes_an_amendment(hub, tracker):
    tracker.apply(c.Resolve(RULES, ANSWER), c.Amend(RULES, "High.", "high"))
    rules = hub.issue("Planning rules")
    rules.set_state("open", "reopened")
    rules.comment("## Resolution\n\nMiddling.")
    rules.close()
    ticket = tracker.load().by_ref[RULES]
    assert ticket.answer == "Middling." and "High." in ticket.superseded


def test_a_note_that_does_not_change_keeps_its_live_references(hub, tracker):
    map = hub.issue("Garden shed")
    map.body = map.body.replace(DRAFT.notes, "- See #3\n- Cheap")
    tracker.apply(c.SetNotes("- See #3\n- Ask @bo"))
    assert "- See #3\n- Ask @\u200bbo\n" in map.body
