"""Each kind of variation that the reader accepts, beyond those in the example maps."""

import codecs

import pytest

from orchestrator.domain.errors import UnreadableMap
from orchestrator.domain.ticket import Mode, Status, TicketType
from tests.trackers.projects import EXAMPLES, by_hand, contents, open_example, write

OTHERS = {
    "01-site.md": "# Site, sun and slope\n\nType: task\nStatus: open\n",
    "02-roof-shape.md": "# Roof\n\nType: task\nStatus: open\n",
    "03-door.md": "# Door\n\nType: task\nStatus: open\n",
}
DONE = "# Site\n\nType: task\nStatus: closed\n\n## Answer\n\nBy the hedge.\n"


def read(root, text):
    return by_hand(root, OTHERS | {"04-paint.md": text}).load().by_ref["04-paint.md"]


@pytest.mark.parametrize(
    "head",
    [
        "Type：Research\n\n\nSTATUS：　Claimed\nBlocked By：02",
        "* __Type__: research\n* __Status__: claimed\n* __Blocked-by__: 2",
        "**Type:** research **Status:** claimed **Blocked by:** #2",
        "Type: research (AFK)   Status: claimed   Depends on: 002",
        "Type: research, Status: claimed; blocked by: ticket 02",
        "> Parent: `map.md` · Label: `wayfinder:research` · Estado: **en curso 2026-01-02** ·\n> Deps: T2",
        "| Type | Status | Blocked by |\n|---|---|---|\n| research | claimed | 02 |",
        "| | |\n|-|-|\n| **Type** | research |\n| **Status** | 🔵 claimed |\n| **Blocked by** | 02 |",
        "<!-- wayfinder:research | status: claimed | blocked-by: 02 -->",
        "<!--\ntype: research\nstatus: claimed\nblocked_by: [02]\n-->",
        "<!-- Status: open -->\nType: research\nOwner: ana\nAssignee: ana\nBlocked by:\n- 02",
        "## Type\n\nresearch\n\n## Status\n\nIn progress\n\n## Dependencies\n\n- **Blocks**: 03\n- **Blocked by**: 02",
        "## Metadata\n\n- 类型：调研\n- 状态：进行中（阿敏）\n- 依赖：02",
        "Type:\xa0research\nStatus\xa0: claimed\nBlocked\xa0by: 02",
        "🏷️ Type: research\n📌 **Status**: claimed\n🔗 Blocked by: 02",
        "Type: research\nStatus (2 Jan): claimed\n**Blocked by (hard):** 02",
        "Type: research\nStatus: claimed\n**Blocked by** 02",
        "Type: research\nStatus: claimed\nPrerequisites: 02, a dry day",
        "##\xa0Type\n\nresearch\n\n##\xa0Status\n\nclaimed\n\n##\xa0Blocked\xa0by\n\n02",
        "## Context\n\nSome.\n\n---\nType: research\nStatus: claimed\nBlocked by: Roof",
    ],
)
def test_fields_are_found_in_any_form(tmp_path, head):
    ticket = read(tmp_path, f"# Paint\n\n{head}\n\n## Question\n\nWhich colour?\n")
    assert (ticket.type, ticket.status) == (TicketType.RESEARCH, Status.CLAIMED)
    assert (ticket.blocked_by, ticket.question, ticket.sound) == (("02-roof-shape.md",), "Which colour?", True)


@pytest.mark.parametrize(
    ("written", "ids"),
    [
        ("01 02", "01 02"),
        ("#1 and #3.", "01 03"),
        ("01，02、03", "01 02 03"),
        ("01/02", "01 02"),
        ("#1–#3", "01 02 03"),
        ("01 to 03", "01 02 03"),
        ("001 ✅ (cleared), 03 ✅", "01 03"),
        ("01 — site, sun and slope; 03 — door", "01 03"),
        ("01,\n03", "01 03"),
        ("01\nBlocked by: 03", "01 03"),
        ("01. Blocks 03", "01"),
        ("~~01~~, 02", "02"),
        ("Site, sun and slope", "01"),
        ("ROOF-SHAPE, `03-door`", "02 03"),
        ("[[03-door]]", "03"),
        ("the roof work (02)", "02"),
        ("the outcome of [it](.scratch/shed/issues/03-door.md#answer)", "03"),
        ("[No door?](03-door.md), [**](01-site.md)", "03 01"),
        ("(01, 02)", "01 02"),
        ("01 | 02 → 03", "01 02 03"),
        ("01<br>03", "01 03"),
        ("✅ 01, ⏳ 02", "01 02"),
        ("\n\n- 01\n\n- 03\n\n- Red or green?", "01 03"),
        ("01\n\nBlocked by: 03", "01 03"),
        ("[it](file:///home/me/my%20shed/.scratch/shed/issues/03-door.md)", "03"),
        ("\n\n- Red or green?", ""),
        ("(was 01)", ""),
        ("(none)", ""),
        ("n/a", ""),
        ("nothing, since 01 is separate", ""),
        ("无（不必等 01）", ""),
    ],
)
def test_blockers_are_named_in_many_ways(tmp_path, written, ids):
    ticket = read(tmp_path, f"# Paint\n\nType: task\nBlocked by: {written}\n")
    assert ([ref[:2] for ref in ticket.blocked_by], ticket.sound) == (ids.split(), True)


@pytest.mark.parametrize(
    "written", ["09", "01 site, 09 well", "01, the landlord", "01-09", "[x](../../other/issues/01-site.md)", "04"]
)
def test_a_blocker_that_cannot_be_met_keeps_the_ticket_off_the_frontier(tmp_path, written):
    assert not read(tmp_path, f"# Paint\n\nType: task\nBlocked by: {written}\n").sound


def test_a_duplicated_number_is_no_blocker_to_guess_at(tmp_path):
    map = by_hand(tmp_path, OTHERS | {"01-soil.md": DONE, "04-x.md": "Type: task\nBlocked by: 01\n"}).load()
    assert not map.by_ref["04-x.md"].sound
    assert {"ambiguous-blocker", "duplicate-number"} <= {problem.kind for problem in map.problems}


def test_blocks_counts_only_for_a_ticket_that_names_no_blockers(tmp_path):
    tickets = {"01-a.md": "Type: task\nBlocks: 02, 03\n", "02-b.md": "Type: task\n", "03-c.md": "Type: task\nDeps: -\n"}
    assert [t.blocked_by for t in by_hand(tmp_path, tickets).load().tickets] == [(), ("01-a.md",), ()]


@pytest.mark.parametrize(
    ("lines", "status"),
    [
        ("Status: closed (out of scope)", Status.OUT_OF_SCOPE),
        ("Status: wontfix", Status.OUT_OF_SCOPE),
        ("Status: closed — superseded by 03", Status.DROPPED),
        ("Status: 2026-01-02 已解决了", Status.RESOLVED),
        ("Status: resolved\nAssignee: ana\nWaiting for: a reply", Status.RESOLVED),
        ("Status: open\nClosed as: dropped\nScan: owed", Status.OPEN),
        ("Status: open\nAssignee: _(unclaimed)_", Status.OPEN),
        ("Status: open\nAssignee: not yet claimed", Status.OPEN),
        ("Status: open\nAssignee: Nada", Status.CLAIMED),
        ("Status: blocked\nBlocked by: 01", Status.OPEN),
        ("Status: blocked", Status.WAITING),
        ("Status: ~~resolved~~ open", Status.OPEN),
        ("Status: open → claimed -> done (2 Jan)", Status.RESOLVED),
        ("Status: resolved → open points moved to 03", Status.RESOLVED),
        ("Status: <!-- open or closed --> closed", Status.RESOLVED),
        ("Status: :tada: 2 Jan, fully resolved", Status.RESOLVED),
        ("Status: [x] 2026-01-02T10:00Z done", Status.RESOLVED),
        ("Status: not fully resolved", Status.OPEN),
        ("Status: open (claimed by ana)", Status.CLAIMED),
        ("Status: open — deferred", Status.WAITING),
        ("Status: open — waiting on 01", Status.OPEN),
        ("Status: closed (not planned)", Status.OUT_OF_SCOPE),
        ("Status: open\nAssignee: （空）", Status.OPEN),
        ("\n## Resolution & reasons\n\nGreen.", Status.RESOLVED),
        ("\n## Answer (draft)\n\nGreen.", Status.OPEN),
        ("\n## Answer\n\n_(to be filled in)_", Status.OPEN),
        ("\n## Answer\n\n<!-- later -->\n\n---", Status.OPEN),
        ("\n## Resolution criteria\n\nOne colour.", Status.OPEN),
        ("\n## Comments\n\n### Resolution（2026-01-02）\n\nGreen.", Status.RESOLVED),
    ],
)
def test_status(tmp_path, lines, status):
    assert read(tmp_path, f"# Paint\n\nType: task\n{lines}\n").status is status


@pytest.mark.parametrize(
    ("lines", "mode"),
    [
        ("Type: task | **AFK**", Mode.AFK),
        ("Type: task (HITL/AFK)", Mode.HITL),
        ("Type: grilling\nMode: afk", Mode.HITL),
    ],
)
def test_mode(tmp_path, lines, mode):
    assert read(tmp_path, f"# Paint\n\n{lines}\n").mode is mode


@pytest.mark.parametrize(
    ("heading", "title"),
    [("04 — Paint", "Paint"), ("Issue 4: Paint", "Paint"), ("04 Paint", "Paint"), ("4 coats?", "4 coats?")],
)
def test_a_title_loses_only_the_tickets_own_number(tmp_path, heading, title):
    assert read(tmp_path, f"# {heading}\n\nType: task\n").title == title


def test_prose_is_the_question_where_there_is_no_such_heading(tmp_path):
    ticket = read(tmp_path, "# Paint\n\nType: task\nMap: ../map.md\n\nWhich colour?\n\n## Options\n\nRed.\n")
    assert (ticket.question, ticket.remarks) == ("Which colour?", "### Options\n\nRed.")


@pytest.mark.parametrize(
    ("fog", "patches"),
    [
        ("None needed before the spec.", 0),
        ("**Empty. All closed on Friday.**", 0),
        ("- Nothing left: the way is clear.", 0),
        ("No further in-scope fog is known.", 0),
        ("*(Tidak ada lagi).*", 0),
        ("The fog has lifted.", 0),
        ("当前没有已知的迷雾。", 0),
        ("- [x] Gutters\n\n### Graduated\n\n- Paint", 0),
        ("- None of the suppliers has quoted", 1),
        ("- Empty states in the app", 1),
        ("- No tickets cover the gutters yet", 1),
        ("- *No idea where the rain goes*", 1),
        ("- Nothing is known about drainage", 1),
        ("无障碍通道怎么留", 1),
        ("1. Gutters,\nwrapped\n   - and nested\n\n   and continued\n2. Paint", 2),
        ("| Patch | Why |\n|---|---|\n| Gutters | rain |", 1),
    ],
)
def test_fog(tmp_path, fog, patches):
    assert len(by_hand(tmp_path, {}, fog=fog).load().fog) == patches


@pytest.mark.parametrize(
    ("entry", "gist"),
    [
        ("- [Site](issues/01-site.md#answer): by the hedge", "by the hedge"),
        ("1. 2026-01-02 **[Site](./issues/01-site.md)** → ~~north~~ by the hedge", "by the hedge"),
        ("- **Week one**\n  - [Site](issues/01-site.md) - by the hedge", "by the hedge"),
        ("| Ticket | Gist |\n|---|---|\n| [Site](issues/01-site.md) | by the hedge |", "by the hedge"),
        ("- [Where](file:///C:/shed/.scratch/shed/issues/01-site.md): by the hedge", "by the hedge"),
        ("- By the hedge (ticket 01)", "By the hedge (ticket 01)"),
    ],
)
def test_the_gist_comes_from_the_map(tmp_path, entry, gist):
    map = by_hand(tmp_path, {"01-site.md": DONE}, decisions=entry).load()
    assert (map.tickets[0].gist, map.problems) == (gist, ())


def test_a_struck_decision_is_superseded_everywhere(tmp_path):
    decisions = "- ~~[Site](issues/01-site.md) — hedge~~\n- ~~Use brick~~\n- Use ~~tin~~ wood"
    map = by_hand(tmp_path, {"01-site.md": DONE}, decisions=decisions).load()
    ticket = map.tickets[0]
    assert (ticket.answer, ticket.gist, ticket.remarks, ticket.superseded) == ("", "", "", "By the hedge.")
    assert (map.decisions, map.problems) == (("Use wood",), ())


def test_an_unfinished_merge_is_reported(tmp_path):
    assert not read(tmp_path, "Type: task\n<<<<<<< HEAD\nStatus: open\n=======\nStatus: resolved\n>>>>>>> x\n").sound


def test_namesakes_are_told_apart_and_notes_are_no_tickets(tmp_path):
    task = "Type: task\nStatus: open\n"
    files = {"a/01-x.md": task, "b/01-x.md": task, "b/02-y.md": task + "Blocked by: 01\n", "notes.md": "Hello"}
    map = by_hand(tmp_path, files | {"README.md": task, ".01-x.md.tmp": task, "b/02-y-data.md": "Rows"}).load()
    assert [(t.ref, t.blocked_by) for t in map.tickets] == [
        ("a/01-x.md", ()),
        ("b/01-x.md", ()),
        ("02-y.md", ("b/01-x.md",)),
    ]
    assert not map.problems


@pytest.mark.parametrize("name", EXAMPLES)
@pytest.mark.parametrize(("mark", "codec"), [(codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le")])
def test_files_saved_on_windows_read_the_same(tmp_path, name, mark, codec):
    tracker = open_example(name, tmp_path)
    before = tracker.load()
    texts = {path: data.decode("utf-8-sig").replace("\r", "") for path, data in contents(tracker.root).items()}
    write(tracker.root, {path: mark + text.replace("\n", "\r\n").encode(codec) for path, text in texts.items()})
    assert tracker.load() == before


def test_an_unknown_encoding_is_refused_by_name(tmp_path):
    with pytest.raises(UnreadableMap, match=r"issues/01-x\.md"):
        by_hand(tmp_path, {"01-x.md": "# 问题\n".encode("gbk")}).load()
