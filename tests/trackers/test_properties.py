"""Any text reads back as written and alters no structure, and any file can be read."""

import os
from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from orchestrator.domain import changes as c
from orchestrator.domain.ticket import Claim, Status, TicketType, Waiting
from orchestrator.trackers.content import clean, clean_line, protect, read_block
from orchestrator.trackers.document import Document
from orchestrator.trackers.markdown.find import plan
from tests.trackers.projects import EXAMPLES, LAYOUTS, by_hand, contents, map_text, open_example

PIECES = [
    *("\n", "\n", "\n", "\n\n", "\r\n", " ", "  ", "\t", "\\", "- ", "1. ", "> ", "**", "`", "_", "~~", '"', "'", "|"),
    *("# ", "## ", "### ", "Answer", "Question", "## Out of scope", "## Resolution", "## Comments", "Destination"),
    *("Status: resolved", "Type: task", "Blocked by: 01", "Claimed by: x", "Status", "Resolution: ", ":", "：", " · "),
    *("---", "```", "````", "~~~", "<!--", "-->", " <!-- verbatim -->", "<<<<<<< ", "[x] ", "| Status | done |"),
    *("[", "]", "(", ")", "](", "[a](01-first.md)", "../", "/", "01", "02 — ", "#1", "3", ", ", " — ", ". "),
    *("None", "无", "TBD", "wayfinder:map", "out of scope", "🧭", "é", "e\u0301", "\u2028", "\x85", "\0", "word"),
]
TEXT = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join)
LINE = TEXT.filter(clean_line)
READABLE = [name for name in EXAMPLES if open_example(name).load().frontier]
THOROUGH = settings(max_examples=int(os.environ.get("PROPERTY_EXAMPLES", 60)))


def others(map, ref):
    return [ticket for ticket in map.tickets if ticket.ref != ref]


@settings(max_examples=400)
@given(TEXT)
def test_a_protected_block_reads_back_and_holds_no_section(text):
    document = Document("\n".join(["## Before", *protect(text), "## After", "```", "```", "<!-- -->"]))
    _, (before, after) = document.outline(lambda name, level: "", ())
    assert (read_block(document, before.body), after.name) == (clean(text), "After")


@THOROUGH
@given(st.sampled_from(LAYOUTS), LINE, TEXT, TEXT, LINE)
def test_a_new_map_holds_any_text(tmp_path_factory, layout, title, first, second, entry):
    root = tmp_path_factory.mktemp("project")
    tracker = plan(root, "shed", layout)
    drafts = (c.TicketDraft("a", title, first, TicketType.TASK), c.TicketDraft("b", "Last?", second, blocked_by=("a",)))
    tracker.create(c.MapDraft(title, first, second, (entry,), (entry,), drafts))
    map = tracker.load()
    assert (map.title, map.destination, map.notes) == (clean_line(title), clean(first), clean(second))
    assert map.fog == map.out_of_scope == (clean_line(entry),)
    one, two = map.tickets
    assert (one.title, one.question, one.type, one.id) == (clean_line(title), clean(first), TicketType.TASK, "01")
    assert (two.question, two.blocked_by, one.blocked_by) == (clean(second), (one.ref,), ())
    assert (map.frontier, map.decisions) == ((one,), ())
    assert {problem.kind for problem in map.problems} <= ({"broken-link"} if "](" in entry else set())
    assert set(contents(root)) == {map.location, one.location, two.location}


@THOROUGH
@given(st.sampled_from(READABLE), LINE, TEXT, TEXT, TEXT)
def test_any_map_takes_any_resolution_and_gives_it_up_again(tmp_path_factory, name, title, answer, gist, more):
    tracker = open_example(name, tmp_path_factory.mktemp("project"))
    ref = tracker.load().frontier[-1].ref
    tracker.apply(c.Rewrite(ref, title=title, question=more))
    before = tracker.load()
    assert (before.by_ref[ref].title, before.by_ref[ref].question) == (clean_line(title), clean(more))

    tracker.apply(c.Resolve(ref, c.Resolution(answer, gist, by=title, transcript=more)))
    map = tracker.load()
    ticket = map.by_ref[ref]
    assert (ticket.status, ticket.answer, ticket.gist) == (Status.RESOLVED, clean(answer), clean_line(gist))
    assert (ticket.question, ticket.transcript, ticket.decided_by) == (clean(more), clean(more), title)
    assert (others(map, ref), map.fog, map.decisions) == (others(before, ref), before.fog, before.decisions)
    assert {p.kind for p in map.problems} <= {p.kind for p in before.problems}

    tracker.apply(c.Reopen(ref))
    reopened = tracker.load().by_ref[ref]
    assert (reopened.status, reopened.answer, reopened.gist, reopened.transcript) == (Status.OPEN, "", "", "")
    assert reopened.remarks == ticket.remarks
    assert clean(answer) in reopened.superseded


@THOROUGH
@given(st.sampled_from(READABLE), TEXT, TEXT)
def test_any_claim_wait_or_remark_changes_nothing_else(tmp_path_factory, name, first, second):
    tracker = open_example(name, tmp_path_factory.mktemp("project"))
    files, ticket = contents(tracker.root), tracker.load().frontier[-1]
    claim = Claim(f"ana{first}", second, first)
    tracker.apply(c.Take(ticket.ref, claim))
    assert tracker.load().by_ref[ticket.ref] == replace(ticket, status=Status.CLAIMED, claim=claim)
    tracker.apply(c.Release(ticket.ref))
    assert contents(tracker.root) == files

    waiting = Waiting(first, second, first)
    tracker.apply(c.Wait(ticket.ref, waiting))
    assert tracker.load().by_ref[ticket.ref] == replace(ticket, status=Status.WAITING, waiting=waiting)
    tracker.apply(c.Resume(ticket.ref), c.Remark(ticket.ref, first), c.AddNote(second), c.AddNote(second))
    map = tracker.load()
    assert replace(map.by_ref[ticket.ref], remarks=ticket.remarks) == ticket
    assert clean(first) in map.by_ref[ticket.ref].remarks and clean(second) in map.notes


@THOROUGH
@given(st.lists(TEXT.map(lambda text: text.replace("\0", "")), min_size=6, max_size=6))
def test_any_files_can_be_read_and_claimed_without_damage(tmp_path_factory, texts):
    root = tmp_path_factory.mktemp("project")
    tickets = {
        "01-first.md": texts[0] + texts[1],
        "02-second.md": f"---\ntype: task\nblocked_by: {texts[1]}\n---\n{texts[2]}",
        "03-third.md": f"# Third\n\nType: task\n{texts[3]}",
    }
    tracker = by_hand(root, tickets, decisions=texts[4], fog=texts[5])
    files, map = contents(root), tracker.load()
    assert {"02-second.md", "03-third.md"} <= set(map.by_ref)
    for ticket in map.frontier:
        tracker.apply(c.Take(ticket.ref, Claim("ana")))
        assert tracker.load().by_ref[ticket.ref].status is Status.CLAIMED
        tracker.apply(c.Release(ticket.ref))
    assert contents(root) == files
    for ticket in map.unfinished:
        tracker.apply(c.Resolve(ticket.ref, c.Resolution("Yes:\n\n```\nso\n```", "yes")))
        resolved = tracker.load().by_ref[ticket.ref]
        assert (resolved.status, resolved.answer) == (Status.RESOLVED, "Yes:\n\n```\nso\n```")


def test_long_runs_of_any_one_piece_do_not_hang_the_reader(tmp_path):
    """A pattern that backtracks would run into the test's time limit."""
    runs = [piece * (60_000 // len(piece)) for piece in PIECES if piece.strip("\0\r\n")]
    tickets = {
        f"{n:02}-run.md": f"# {run}\n\nType: task\nBlocked by: {run}\n{run}\n\n## Answer\n\n{run}x\n"
        for n, run in enumerate(runs, 1)
    }
    tracker = by_hand(tmp_path, tickets)
    assert len(tracker.load().tickets) == len(runs)
    for start in range(0, len(runs), 20):
        (tmp_path / tracker.path).write_text(map_text("".join(f"- {run}x\n" for run in runs[start : start + 20])))
        assert tracker.load().destination == "A plan."
