"""Marks come from what the subagent was shown."""

import pytest

from orchestrator.domain.evidence import Evidence
from orchestrator.domain.ticket import Mode
from tests.project import draft
from tests.standin.brain.shapes import claim, not_found, report
from tests.standin.replies import call, web_fetch, web_search

FETCHED, LISTED = "https://example.org/fetched", "https://example.org/listed"
READ = [
    *web_search("rents", [(FETCHED, "Fetched"), (LISTED, "Listed")]),
    *web_fetch(FETCHED, "Rents rose by 4 percent."),
    call("read_file", path="./README.md"),
]


@pytest.mark.parametrize(
    ("source", "line", "quote", "mark", "faulty"),
    [
        ("a.md", 2, "let  40 plots", "verified", False),
        ("./a.md", 2, "40 plots. None is free", "verified", False),
        ("a.md", 1, "let 40 plots", "assumed", True),
        ("a.md", 2, "let 4", "assumed", True),
        ("a.md", 2, "", "assumed", True),
        ("a.md", 9, "let 40 plots", "assumed", True),
        ("b.md", 2, "let 40 plots", "assumed", True),
        (FETCHED + "#top", 0, "rose by 4 percent", "verified", False),
        (FETCHED, 0, "fell by half", "assumed", True),
        (LISTED, 0, "anything", "cited", False),
        ("https://example.org/invented", 0, "", "assumed", True),
        ("", 0, "", "assumed", False),
    ],
)
def test_marks(source, line, quote, mark, faulty):
    evidence = Evidence()
    for number, text in enumerate(["# Plots", "We let 40 plots.", "None is free."], 1):
        evidence.saw_line("a.md", number, text)
    evidence.saw_page(FETCHED, "Rents rose by 4 percent.")
    evidence.saw_page(LISTED)
    given, fault = evidence.mark(source, line, quote)
    assert (given, bool(fault)) == (mark, faulty)


def test_a_bad_citation_goes_back_and_can_be_repaired(project):
    project.chart(draft("Rates", "research"))
    web = (claim("They rose.", FETCHED, quote='<cite index="1">rose by 4 percent</cite>'), claim("It exists.", LISTED))
    replies = [
        READ,
        *(report(claim("Forty.", "README.md", line, "We let 40 plots"), *web, claim("Likely.")) for line in (1, 3)),
    ]
    project.on(research=lambda seen: replies[len(seen.calls)])
    assert project.run()
    assert "not at line 1 of README.md" in project.seen("research")[-1].result
    findings = project.tracker.findings("01-rates.md")
    for marked in ("[verified] Forty.", "[verified] They rose.", "[cited] It exists.", "[assumed] Likely."):
        assert marked in findings
    assert "2 verified, 1 cited, 1 assumed" in project.ticket("Rates").answer and "<cite" not in findings


def test_not_found_makes_the_ticket_wait_and_unblocks_nothing(project):
    project.chart(draft("Rates", "research"), draft("Rent", "research", ["Rates"]))
    project.on(research=lambda seen: not_found())
    assert not project.run()
    assert project.statuses == {"Rates": "waiting", "Rent": "open"}
    assert project.ticket("Rates").waiting.obstacle == "The figures are not public."


def test_no_address_from_a_local_file_can_be_fetched(project):
    project.write("README.md", "See https://example.org/private")
    project.write("CONTEXT.md", "**Plot**: see https://example.org/private")
    project.chart(draft("Law", "research"), draft("Rates", "research", ["Law"]))
    project.on(research=lambda seen: report(answer="It is at https://example.org/private"))
    assert project.run()
    last = project.seen("research")[-1]
    (fetch,) = (tool for tool in last.request["tools"] if tool["name"] == "web_fetch")
    assert fetch["url_sources"]["client_tool_results"] == {"type": "none"}
    assert "https://example.org/private" not in last.opening


@pytest.mark.parametrize(("verdict", "mark"), [([1], "[found]"), ([], "[assumed]"), (None, "[assumed]")])
def test_a_finding_is_found_only_if_a_fresh_call_says_that_its_evidence_bears_it_out(project, verdict, mark):
    project.chart(draft("Law", "research"))
    claims = claim("Bees are legal.", "README.md", 3, "We let 40 plots"), claim("Everybody says so.")
    project.on(research=lambda seen: report(*claims, gist="Bees are legal") if seen.calls else READ[-1:])
    project.on(support=lambda seen: [call("judge_support", supported=verdict)])
    assert project.run() and project.ticket("Law").gist == f"{mark} Bees are legal"
    assert project.seen("support")[0].tag("evidence") == "- README.md: We let 40 plots"


@pytest.mark.parametrize(("quote", "verdict"), [("We", [1]), ("We let 40 plots", [])])
def test_a_task_needs_a_quotation_that_shows_its_fact(project, quote, verdict):
    project.chart(draft("Count", "task", mode=Mode.AFK))
    facts = [call("record_facts", summary="Done.", gist="Legal", facts=[{"text": "Bees are legal.", "quote": quote}])]
    project.on(task=lambda seen: facts if seen.calls else READ[-1:])
    project.on(support=lambda seen: [call("judge_support", supported=verdict)])
    assert project.run() and "Bees are legal. (assumed)" in project.ticket("Count").answer


def test_one_true_fact_does_not_vouch_for_a_tasks_gist(project):
    project.chart(draft("Count", "task", mode=Mode.AFK))
    fact = {"text": "We let 40 plots.", "quote": "We let 40 plots"}
    facts = [call("record_facts", summary="Done.", gist="The permit is granted", facts=[fact])]
    project.on(task=lambda seen: facts if seen.calls else READ[-1:])
    project.on(support=lambda seen: [call("judge_support", supported=[] if "permit" in seen.opening else [1])])
    assert project.run() and project.ticket("Count").gist == "[assumed] The permit is granted"
