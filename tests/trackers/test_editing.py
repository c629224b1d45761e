"""Edits touch only what they must, in the file's own style."""

import codecs
from difflib import ndiff

import pytest

from orchestrator.domain import changes as c
from orchestrator.domain.map import Proposal, ProposalKind
from orchestrator.domain.ticket import Claim, Mode, Status, TicketType, Waiting
from orchestrator.trackers.markdown.find import plan
from tests.trackers.projects import EXAMPLES, by_hand, contents, open_example

CLAIM = Claim("ana", "2026-01-02T03:04:05Z", "laptop:/home/ana")
YES = c.Resolution("Yes.", "yes")
TASK = "# Site\n\nType: task\nStatus: open\n\n## Question\n\nWhere?\n"


def text_of(tracker, ref=None):
    return (tracker.root / (tracker.load().by_ref[ref].location if ref else tracker.path)).read_bytes().decode()


def changed(before, after):
    return [line for line in ndiff(before.splitlines(), after.splitlines()) if line[0] in "+-" and line[2:].strip()]


@pytest.mark.parametrize("name", EXAMPLES)
def test_claim_then_release_restores_every_byte(tmp_path, name):
    tracker = open_example(name, tmp_path)
    before, frontier = contents(tracker.root), tracker.load().frontier
    tracker.apply(*(c.Take(ticket.ref, CLAIM) for ticket in frontier))
    assert [tracker.load().by_ref[ticket.ref].claim for ticket in frontier] == [CLAIM] * len(frontier)
    tracker.apply(*(c.Release(ticket.ref) for ticket in frontier))
    tracker.finish_writes()
    assert contents(tracker.root) == before


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_example_can_be_extended_and_worked_to_its_end(tmp_path, name):
    tracker = open_example(name, tmp_path)
    before = tracker.load()
    first = c.TicketDraft("a", "New: one", "Why?", TicketType.TASK, Mode.AFK, blocked_by=(before.tickets[0].ref,))
    tracker.apply(c.AddTickets((first, c.TicketDraft("b", "第二个", "How?", blocked_by=("a",)))))
    map = tracker.load()
    one, two = map.find("New: one"), map.find("第二个")
    assert (one.type, one.mode, one.status, one.blocked_by) == (first.type, Mode.AFK, Status.OPEN, first.blocked_by)
    assert (two.type, two.question, two.remarks, two.blocked_by) == (TicketType.GRILLING, "How?", "", (one.ref,))
    assert (map.problems, [t for t in map.tickets if t not in (one, two)]) == (before.problems, list(before.tickets))

    tracker.apply(c.Dismiss(two.ref, Status.OUT_OF_SCOPE, "Later."), c.EditFog(remove=map.fog))
    builds = [problem.ref for problem in map.problems if problem.kind == "build-ticket"]
    tracker.apply(*(c.Dismiss(ref, Status.DROPPED, "Built elsewhere.") for ref in builds))
    decided = tracker.load().unfinished
    tracker.apply(*(c.Resolve(ticket.ref, YES) for ticket in decided))
    end = tracker.load()
    assert not end.unfinished and end.by_ref[two.ref].status is Status.OUT_OF_SCOPE
    assert end.cleared is (name not in ("broken-graph", "status-drift"))  # their blockers are still broken
    assert {(end.by_ref[t.ref].answer, end.by_ref[t.ref].gist) for t in decided} == {("Yes.", "yes")}

    tracker.apply(*(c.Reopen(ticket.ref) for ticket in end.resolved))
    for ticket in end.resolved:
        reopened = tracker.load().by_ref[ticket.ref]
        assert (reopened.status, reopened.question, reopened.answer) == (Status.OPEN, ticket.question, "")
        assert bool(reopened.superseded) and (not ticket.answer or ticket.answer not in reopened.remarks)
    assert not {"answered-but-open", "open-in-decisions"} & {problem.kind for problem in tracker.load().problems}


@pytest.mark.parametrize(
    ("layout", "path", "text"),
    [
        (
            "frontmatter",
            "docs/wayfinder/shed/tickets/02-how-big.md",
            "---\ntype: grilling\nstatus: open\nclaimed:\nblocked_by: [01]\n---\n# How big?\n\n## Question\n\nWell?\n",
        ),
        (
            "bullets",
            "docs/scratch/01-shed/wayfinder/02-how-big.md",
            "# How big?\n\n- Type: ask-me\n- Status: open\n- Blocked by: [场地](./01-场地.md)\n\n"
            "## Question\n\nWell?\n\n## Resolution\n",
        ),
        (
            "plain",
            ".scratch/shed/issues/02-how-big.md",
            "# How big?\n\nType: grilling\nStatus: open\nBlocked by: 01\n\n## Question\n\nWell?\n",
        ),
    ],
)
def test_each_layout_is_written_as_documented(tmp_path, layout, path, text):
    drafts = (c.TicketDraft("a", "场地", "Where?"), c.TicketDraft("b", "How big?", "Well?", blocked_by=("a",)))
    plan(tmp_path, "shed", layout).create(c.MapDraft("Shed", "A plan.", tickets=drafts))
    assert contents(tmp_path)[path].decode() == text


@pytest.mark.parametrize(
    ("name", "ref", "start"),
    [
        (
            "yaml-quoted-ids",
            "013-new.md",
            "---\nid: 013\ntitle: New\ntype: task\nstatus: open\nblocked_by: [007]\n---\n\n"
            "## Question\n\nWhy?\n\n## Answer\n",
        ),
        (
            "yaml-labels-nested",
            "05-new.md",
            "---\ntitle: New\nstatus: open\nlabel: wayfinder:task\nblocked_by:\n  - 01-shelf-place\n---\n",
        ),
        (
            "blockers-in-sections",
            "006-new.md",
            "---\nlabels:\n  - wayfinder:task\nstatus: open\n---\n\n# New\n\n## Question\n\nWhy?\n\n"
            "## Blocking\n\n- [Padlock](./001-padlock.md)\n",
        ),
        ("windows-bytes", "05-new.md", "# New\r\n\r\n| Field | Value |\r\n|---|---|\r\n| Type | Task |\r\n"),
        ("bold-letter-ids", "K11-new.md", "# K11 — New\n\n**Blocked by:** K0"),
        ("plain-loose-values", "07-new.md", "# 07 — New\n\nType: task\nStatus: open\nBlocked by: 01\n"),
    ],
)
def test_a_new_ticket_looks_like_its_neighbours(tmp_path, name, ref, start):
    tracker = open_example(name, tmp_path)
    blockers = (tracker.load().tickets[0].ref,)
    tracker.apply(c.AddTickets((c.TicketDraft("a", "New", "Why?", TicketType.TASK, blocked_by=blockers),)))
    assert text_of(tracker, ref)[: len(start)] == start


def test_a_new_ticket_does_not_take_the_number_of_a_missing_blocker(tmp_path):
    tracker = by_hand(tmp_path, {"01-a.md": "Type: task\nBlocked by: 02\n"})
    tracker.apply(c.AddTickets((c.TicketDraft("a", "New", "?"),)))
    assert [(t.id, t.sound) for t in tracker.load().tickets] == [("01", False), ("03", True)]


@pytest.mark.parametrize(
    ("name", "ref", "in_ticket", "in_map"),
    [
        (
            "docx-frontmatter",
            "02-first-crossing.md",
            [
                "- status: open",
                "+ status: closed",
                "+ scan: owed",
                "+ answer_checksum: 75e735a9",
                "+ gist_checksum: 75e735a9",
                "+ ## Resolution",
                "+ Yes.",
            ],
            ["+ - [How early is the first crossing?](tickets/02-first-crossing.md): yes"],
        ),
        (
            "scratch-chinese-bullets",
            "02-单次时长.md",
            [
                "- - Status: open",
                "+ - Status: resolved",
                "+ - Scan: owed",
                "+ - Answer checksum: 75e735a9",
                "+ - Gist checksum: 75e735a9",
                "+ Yes.",
            ],
            ["+ - [单次时长](./wayfinder/02-单次时长.md)：yes"],
        ),
        (
            "derived-status",
            "02-host-form.md",
            ["+ scan: owed", "+ answer_checksum: 75e735a9", "+ gist_checksum: 75e735a9", "+ ## Answer", "+ Yes."],
            ["+ - [The form for host families](./tickets/02-host-form.md) — yes"],
        ),
        (
            "windows-bytes",
            "03-skate-hire.md",
            [
                "- Status: Open",
                "+ Status: Resolved",
                "+ Scan: owed",
                "+ Answer checksum: 75e735a9",
                "+ Gist checksum: 75e735a9",
                "+ ## ANSWER",
                "+ Yes.",
            ],
            ["+ * [Skate hire](issues/03-skate-hire.md) - yes"],
        ),
    ],
)
def test_resolving_changes_only_these_lines(tmp_path, name, ref, in_ticket, in_map):
    tracker = open_example(name, tmp_path)
    ticket, map = text_of(tracker, ref), text_of(tracker)
    tracker.apply(c.Resolve(ref, YES))
    assert sorted(changed(ticket, text_of(tracker, ref))) == sorted(in_ticket)
    assert changed(map, text_of(tracker)) == in_map


def test_an_edit_keeps_the_encoding_the_line_ends_and_the_permissions(tmp_path):
    tracker = by_hand(tmp_path, {"01-a.md": codecs.BOM_UTF16_BE + TASK.replace("\n", "\r\n").encode("utf-16-be")})
    path = tmp_path / tracker.load().tickets[0].location
    path.chmod(0o640)
    tracker.apply(c.Resolve("01-a.md", c.Resolution("One.\n\nTwo.", "one")))
    assert path.read_bytes().startswith(codecs.BOM_UTF16_BE) and path.stat().st_mode & 0o777 == 0o640
    text = path.read_bytes().decode("utf-16")
    assert "One.\r\n\r\nTwo.\r\n" in text and text.count("\n") == text.count("\r\n")


def test_ordinary_markdown_is_written_untouched(tmp_path):
    answer = "**Decision:** oak.\n\n### Why\n\n- cheap\n\n```md\n# Heading\nStatus: open\n```\n\n| a |\n|---|\n| b |"
    tracker = by_hand(tmp_path, {"01-a.md": TASK})
    tracker.apply(c.Resolve("01-a.md", c.Resolution(answer, "oak")))
    assert text_of(tracker, "01-a.md").endswith(f"## Answer\n\n{answer}\n")


@pytest.mark.parametrize(
    ("change", "old", "new", "status"),
    [
        (c.Take("01-a.md", CLAIM), "Status: claimed", "Status: open", Status.OPEN),
        (c.Wait("01-a.md", Waiting("rain")), "Status: open", "Status: done", Status.RESOLVED),
        (c.Dismiss("01-a.md", Status.DROPPED, "No."), "Status: resolved", "Status: open", Status.OPEN),
        (c.Resolve("01-a.md", YES), "Status: resolved", "Status: open", Status.OPEN),
    ],
)
def test_a_status_changed_by_hand_wins(tmp_path, change, old, new, status):
    tracker = by_hand(tmp_path, {"01-a.md": TASK})
    tracker.apply(change)
    (tmp_path / tracker.load().tickets[0].location).write_text(text_of(tracker, "01-a.md").replace(old, new))
    ticket = tracker.load().tickets[0]
    assert (ticket.status, ticket.claim, ticket.waiting, ticket.scan_owed) == (status, None, None, False)


def test_somebody_elses_claim_or_pause_can_be_ended(tmp_path):
    for name in ("docx-frontmatter", "plain-loose-values", "bold-letter-ids", "derived-status", "status-drift"):
        tracker = open_example(name, tmp_path)
        held = [ticket.ref for ticket in tracker.load().unfinished if ticket.status is not Status.OPEN]
        tracker.apply(*(change(ref) for ref in held for change in (c.Release, c.Resume)))
        assert {tracker.load().by_ref[ref].status for ref in held} == {Status.OPEN}


def test_an_entry_that_only_mentions_a_ticket_outlives_its_resolution(tmp_path):
    tracker = by_hand(tmp_path, {"01-a.md": TASK}, decisions="- Wood only, whatever [Site](issues/01-a.md) finds")
    before = tracker.load().decisions
    tracker.apply(c.Resolve("01-a.md", YES), c.Reopen("01-a.md"))
    assert len(before) == 1 and tracker.load().decisions == before


def test_findings_never_replace_a_persons_file(tmp_path):
    tracker = by_hand(tmp_path, {"01-a.md": TASK})
    tracker.store("research/01-a.md", "Mine.")
    tracker.apply(c.Resolve("01-a.md", c.Resolution("Yes.", "yes", findings="Ours.")))
    assert (contents(tmp_path)[".scratch/shed/research/01-a.md"], tracker.findings("01-a.md")) == (b"Mine.", "Ours.")
    assert "](../research/01-a-2.md)" in text_of(tracker, "01-a.md")


def test_other_peoples_findings_are_found():
    assert "North field" in open_example("upstream-plain").findings("01-nearby-rates.md")
    assert "600 sound" in open_example("plain-loose-values").findings("02-brick-supply.md")


def test_the_proposals_file_goes_when_it_is_empty(tmp_path):
    tracker, proposal = by_hand(tmp_path, {}), Proposal(ProposalKind.NOTES, text="先问邻居")
    before = contents(tmp_path)
    tracker.apply(c.Propose(proposal))
    assert "先问邻居" in contents(tmp_path)[".scratch/shed/map.proposals.json"].decode()
    tracker.apply(c.Withdraw(proposal))
    assert contents(tmp_path) == before


def test_fix_repairs_a_moved_link_and_a_missing_entry_and_nothing_else(tmp_path):
    done = "# {}\n\nType: task\nStatus: resolved\n\n## Answer\n\nBy the hedge.\n\nMore.\n"
    tickets = {"01-a.md": done.format("Site"), "02-b.md": done.format("Bin"), "03-c.md": "Type: odd\n"}
    tracker = by_hand(tmp_path, tickets, decisions="- [Site](tickets/01-a.md) — hedge")
    assert [problem.kind for problem in tracker.fix()] == ["resolved-not-in-map", "broken-link"]
    assert "- [Site](issues/01-a.md) — hedge\n- [Bin](issues/02-b.md) — By the hedge.\n" in text_of(tracker)
    assert ([problem.kind for problem in tracker.load().problems], tracker.fix()) == (["unknown-type"], [])


@pytest.mark.parametrize("name", EXAMPLES)
def test_fix_leaves_alone_what_needs_judgement(tmp_path, name):
    tracker = open_example(name, tmp_path)
    before = contents(tracker.root)
    assert (tracker.fix(), contents(tracker.root)) == ([], before)
