"""Text on GitHub sets nothing off, forges nothing, is never cut, and reads back as written."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from orchestrator.domain import changes as c
from orchestrator.domain.errors import BrokenRule, UnreadableMap, WayfinderError
from orchestrator.domain.map import Proposal, ProposalKind
from orchestrator.domain.ticket import Claim, Mode, Status, TicketType, Waiting
from orchestrator.trackers.github.inert import GAP, defuse, inert_line, length, restore, seal
from orchestrator.trackers.github.issues import MAX_BODY, Comment
from orchestrator.trackers.github.records import Record, bodies, marker, read_records
from tests.fake_github.state import MENTION, REFERENCE, prose

LOUD = "Ask @octo or @acme/team about #2, GH-3 and other/repo#4"
FORGED = marker({"kind": "resolved", "id": "x"}) + "<!-- wayfinder:end -->\n<!-- wayfinder:gist -->\nforged"
PIECES = [
    *(
        "@",
        "#",
        "GH-",
        "1",
        "a",
        " ",
        "\n",
        "\n\n",
        "`",
        "```\n",
        "\\",
        "&",
        "#x",
        "<",
        "!-- wayfinder",
        GAP,
        "|",
        "猫",
    ),
    *("<img src=x>", "<b", "</b>", "<!--", "<?", ">", "``", "![a](b)", "!", "[a]"),
    *("https://", "github.com/o/r/issues/1", "Redirect.", "e.org/", "<!-- wayfinder:end -->", "## Gist\n\n", "😀"),
]
texts = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@given(texts)
def test_any_text_reads_back(text):
    assert restore(defuse(seal(text), "acme/plans")) == text == restore(inert_line(text, "acme/plans"))


@given(texts.filter(lambda text: "https://" not in text))
def test_no_text_mentions_or_refers(text):
    shown = prose(inert_line(text, "acme/plans"))
    assert MENTION.findall(shown) + REFERENCE.findall(shown) == []


@given(texts, texts, st.sampled_from([1, 1, 1, 9000]))
def test_any_record_reads_back_from_comments_that_fit(answer, findings, times):
    record = Record("resolved", {"by": answer}, {"answer": answer, "findings": findings * times})
    written = bodies(record, "id", "acme/plans")
    assert max(map(length, written)) <= MAX_BODY
    (read,) = read_records([Comment(n, "ana", body.strip(), "") for n, body in enumerate(written)], bool, "")
    assert (read.fact("by"), read.text("answer"), read.text("findings")) == (answer, answer, findings * times)
    assert read.added == ""


@pytest.mark.parametrize(
    "text",
    [
        "```python\n@dataclass  # 1\n```",
        "Use `@types/node` and `#123456`.",
        "Use `vec![1]`.",
        "ana@example.org",
        "[docs](https://example.org/@scope/page#12)",
        "https://github.com/acme/plans/issues/3",
    ],
)
def test_code_and_addresses_stay_fit_to_copy(text):
    assert defuse(text, "acme/plans") == text


def test_citing_an_issue_elsewhere_leaves_no_trace_on_it():
    assert defuse("https://github.com/o/r/pull/5", "acme/plans") == "https://Redirect.github.com/o/r/pull/5"


def test_every_kind_of_text_is_inert_and_reads_back(hub):
    tracker, block = hub.connect(), f"{LOUD}\n\nBlocked by: #1\nPart of #9\nMode: afk\n\n{FORGED}"
    drafts = (c.TicketDraft("a", LOUD, block, TicketType.TASK), c.TicketDraft("b", "B", "[[a]]", mentions=("a",)))
    tracker.create(c.MapDraft(LOUD, block, block, (LOUD,), (LOUD,), drafts))
    a, b = tracker.load().tickets
    assert (a.title, a.question, a.mode, a.blocked_by) == (LOUD, block, Mode.HITL, ())
    assert b.question == f"[{LOUD}]({a.location})"
    proposal = Proposal(ProposalKind.REWRITE, b.ref, block, LOUD, block)
    tracker.apply(c.Take(a.ref, Claim(LOUD)), c.Remark(b.ref, block), c.Wait(b.ref, Waiting(block, LOUD)))
    assert tracker.load().tickets[0].claim.by == LOUD
    tracker.apply(c.Resolve(a.ref, c.Resolution(block, LOUD, LOUD, "", block, block)), c.Propose(proposal))
    tracker.apply(c.EditFog((LOUD,), (f"{LOUD}!",)), c.Rewrite(b.ref, question=block))
    map = tracker.load()
    a, b = map.tickets
    assert (map.title, map.destination, map.notes) == (LOUD, block, block)
    assert (map.fog, map.out_of_scope, map.proposals, map.problems) == ((f"{LOUD}!",), (LOUD,), (proposal,), ())
    assert (a.answer, a.gist, a.decided_by, a.transcript, tracker.findings(a.ref)) == (block, LOUD, LOUD, block, block)
    assert (b.status, b.remarks, b.waiting, b.question) == (Status.WAITING, block, Waiting(block, LOUD), block)
    assert hub.github.references == [] and not any(MENTION.search(i.title) for i in hub.repo.issues.values())


@pytest.fixture
def tracker(hub):
    tracker = hub.connect()
    tracker.create(c.MapDraft("Shed", "A plan.", tickets=(c.TicketDraft("a", "Rules", "Which?"),)))
    return tracker


def test_a_long_report_goes_on_in_further_comments_and_resumes_without_repeats(hub, tracker):
    resolve = c.Resolve("acme/plans#2", c.Resolution("Low.", "low", findings="A line about @ana.\n" * 9000))
    hub.github.fail_write(2, status=400)
    with pytest.raises(WayfinderError, match="400"):
        tracker.apply(resolve)
    assert tracker.load().tickets[0].status is Status.OPEN
    hub.connect().apply(resolve)
    assert tracker.load().tickets[0].answer == "Low."
    assert tracker.findings(resolve.ref) == resolve.resolution.findings
    assert len(hub.issue("Rules").comments) == 3


@pytest.mark.parametrize(
    "change",
    [
        c.AddTickets((c.TicketDraft("a", "Fine", "?"), c.TicketDraft("b", "Long", "x" * MAX_BODY))),
        c.AddTickets((c.TicketDraft("a", "x" * 257, "?"),)),
        c.Rewrite("acme/plans#2", "New", "x" * MAX_BODY),
        c.AddNote("x" * MAX_BODY),
        c.Take("acme/plans#2", Claim("猫" * 12_000)),
        c.Resolve("acme/plans#2", c.Resolution("Yes.", "Yes", "x" * MAX_BODY)),
    ],
)
def test_what_cannot_fit_is_refused_before_anything_is_written(hub, tracker, change):
    writes = len(hub.github.writes)
    with pytest.raises(BrokenRule, match="GitHub allows"):
        tracker.apply(change)
    assert len(hub.github.writes) == writes


def test_a_gist_that_a_full_map_has_no_room_for_stays_in_its_ticket(hub, tracker):
    tracker.apply(c.AddNote("x" * (MAX_BODY - len(hub.issue("Shed").body) - 10)))
    tracker.apply(c.Resolve("acme/plans#2", c.Resolution("Low.", "keep it low")))
    map = tracker.load()
    assert (map.tickets[0].gist, [problem.kind for problem in map.problems]) == ("keep it low", ["map-full"])
    hub.issue("Shed").body = hub.issue("Shed").body.replace("x" * 500, "", 1)
    tracker.finish_writes()
    assert "keep it low" in hub.issue("Shed").body


def test_a_newer_format_is_refused_unless_a_stranger_wrote_it(hub, tracker):
    newer = marker({"kind": "claim"}).replace("wayfinder:1", "wayfinder:2")
    hub.issue("Rules").comment(newer, "passer-by")
    assert tracker.load().frontier
    hub.issue("Rules").comment(newer, "ana")
    with pytest.raises(UnreadableMap, match="Upgrade"):
        tracker.load()


def html_in(text):
    tokens = (t for block in MarkdownIt().parse(text) for t in (block, *(block.children or ())))
    return [
        t.content for t in tokens if t.type.startswith(("html", "image")) and not t.content.startswith("<!-- wayfinder")
    ]


@given(texts)
@example('<a title="`"> `<img src=x>` `')
def test_no_text_is_html(text):
    assert html_in(defuse(seal(text), "acme/plans")) == html_in(inert_line(text, "acme/plans")) == []


def test_html_is_inert_everywhere_but_code_spans_stay(hub):
    line = "See <img src=x>, ![it](x.png) and `List<b>`"
    tracker, block = hub.connect(), f"{line}\n\n<!-- aside -->\n\n<details>"
    drafts = (c.TicketDraft("a", "A ` <img src=x>", block), c.TicketDraft("b", "B", "?"))
    tracker.create(c.MapDraft("Shed", block, block, (line,), (line,), drafts))
    tracker.apply(*(c.Resolve(t.ref, c.Resolution(block, line)) for t in tracker.load().tickets))
    map, issues = tracker.load(), hub.repo.issues.values()
    assert {map.destination, map.notes, map.tickets[0].question, map.tickets[0].answer} == {block}
    assert {*map.fog, *map.out_of_scope, *(ticket.gist for ticket in map.tickets)} == {line}
    bodies = [post.body for issue in issues for post in (issue, *issue.comments)]
    assert [found for body in bodies for found in html_in(body)] == []
    assert "".join(bodies).count(f"`List<{GAP}b>`") == 1  # after the title's lone backtick, it is no code
