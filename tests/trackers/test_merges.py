"""Git's conflict markers: real merges and rebases, what they stop, and what `check --fix` makes of them."""

import json
import random
import subprocess

import pytest

from orchestrator.commands.check import _conflicts_beside, _merge
from orchestrator.domain import changes as c
from orchestrator.domain.errors import UnfinishedMerge
from orchestrator.domain.map import Proposal, ProposalKind
from orchestrator.domain.ticket import Status
from orchestrator.trackers.markdown import find
from tests.project import Person, agreeable, draft

HOME = "docs/wayfinder/plan"
MAP = f"{HOME}/map.md"
CLASH = "<<<<<<< HEAD\nOne way.\n=======\nAnother way.\n>>>>>>> theirs\n"
TITLES = ("Rent", "Keys", "Water", "Sheds", "Bees", "Paths")
RENT, KEYS, WATER, SHEDS, BEES, PATHS = (f"0{n}-{title.lower()}.md" for n, title in enumerate(TITLES, 1))


def resolve(ref, gist):
    return c.Resolve(ref, c.Resolution(f"In full: {gist}", gist))


def chart(project, *first, layout=None, crlf=False):
    plan = c.MapDraft("A plan", "Plots.", "Be brief.", tickets=tuple(map(draft, TITLES)), fog=("Hens", "Ponds"))
    find.plan(project.root, "plan", layout).create(plan)
    project.tracker.apply(c.SetBrief("An idea."), *first)
    for file in (project.root / project.tracker.folder).rglob("*.md") if crlf else ():
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))


def merge(project, ours, theirs, how="merge", style="merge", committed=False):
    """Whether git stopped. Once the markers are `committed`, git no longer has the ancestor."""

    def commit(message):
        project.git("add", "-A")
        project.git("commit", "-qm", message, "--allow-empty")

    commit("Chart")
    project.git("checkout", "-qb", "theirs")
    project.tracker.apply(*theirs)
    commit("Theirs")
    project.git("checkout", "-qb", "ours", "HEAD~")
    project.tracker.apply(*ours)
    commit("Ours")
    command = ["git", "-c", f"merge.conflictStyle={style}", how, "theirs"]
    stopped = subprocess.run(command, cwd=project.root, capture_output=True, check=False).returncode
    if committed:
        commit("With markers")
    return bool(stopped)


def fixed(project):
    _merge(project.tracker)
    project.tracker.fix()
    return project.map


def gists(map):
    return {ticket.title: ticket.gist for ticket in map.resolved}


def files(project):
    return {file: file.read_bytes() for file in (project.root / "docs").rglob("*") if file.is_file()}


def left(project):
    """Each conflict's file, once its line is seen to be a marker."""
    problems = fixed(project).unmerged
    assert all(project.read(p.file).split("\n")[p.line - 1].startswith("<<<<<<<") and not p.fixable for p in problems)
    return sorted({problem.file.rpartition("/")[2] for problem in problems})


@pytest.mark.parametrize("layout", ["frontmatter", "bullets", "plain"])
@pytest.mark.parametrize(
    ("how", "style", "crlf"), [("merge", "merge", False), ("rebase", "diff3", False), ("merge", "merge", True)]
)
def test_work_on_different_tickets_is_merged_whole(project, layout, how, style, crlf):
    chart(project, layout=layout, crlf=crlf)
    ours = [resolve(RENT, "By area"), c.EditFog(["Hens"], ["Foxes"]), c.Dismiss(BEES, Status.OUT_OF_SCOPE, "Stings")]
    ours += [c.RuleOut("Hens"), c.MarkScanned((RENT,), "Plots.")]
    theirs = [resolve(KEYS, "One each"), c.EditFog(["Ponds"], ["Frogs"]), c.Dismiss(PATHS, Status.OUT_OF_SCOPE, "Dear")]
    theirs += [c.Dismiss(SHEDS, Status.DROPPED, "Moot"), c.AddTickets((draft("Gates"),)), c.MarkReviewed()]
    assert merge(project, ours, theirs, how, style)
    assert project.map.unmerged
    assert all(problem.fixable for problem in project.map.problems)
    map = fixed(project)
    assert map.problems == ()
    assert gists(map) == {"Rent": "By area", "Keys": "One each"}
    assert sorted(map.fog) == ["Foxes", "Frogs"]
    assert sorted(text.split()[-1] for text in map.out_of_scope) == ["Dear", "Hens", "Stings"]
    assert map.reviewed
    data = (project.root / map.location).read_bytes()
    assert b"scanned=" in data
    assert data.count(b"\r\n") == data.count(b"\n") * crlf
    assert b"\n\n\n" not in data.replace(b"\r", b"")


@pytest.mark.parametrize("seed", range(12))
def test_a_merge_reads_as_if_one_had_worked_after_the_other(project, seed):
    chance = random.Random(seed)
    chart(project, resolve(RENT, "Old rent"), resolve(KEYS, "Old keys"), resolve(WATER, "Old water"))
    sides, wanted = ([], []), gists(project.map)
    for ticket in chance.sample(project.map.tickets, 6):
        ref, gist = ticket.ref, f"New {ticket.title}"
        if ticket.closed:
            change = chance.choice([c.Amend(ref, gist, gist), c.Reopen(ref)])
        else:
            change = chance.choice([resolve(ref, gist), c.Dismiss(ref, Status.OUT_OF_SCOPE, "No")])
        chance.choice(sides).append(change)
        wanted[ticket.title] = gist if isinstance(change, c.Amend | c.Resolve) else None
    merge(project, *sides, style=chance.choice(["merge", "diff3"]), committed=seed % 2)
    map = fixed(project)
    assert map.problems == ()
    assert gists(map) == {title: gist for title, gist in wanted.items() if gist}
    assert "Old" not in project.read(MAP)


@pytest.mark.parametrize("style", ["merge", "diff3"])
@pytest.mark.parametrize(
    ("change", "where"),
    [
        (c.AddNote, ["map.md"]),
        (c.SetDestination, ["map.md"]),
        (c.SetBrief, ["brief.md"]),
        (lambda text: resolve(WATER, text), [WATER, "map.md"]),
    ],
    ids=["notes", "destination", "brief", "answered twice"],
)
def test_what_needs_judgement_is_left_and_named(project, change, where, style):
    chart(project)
    merge(
        project, [change("Mine"), resolve(RENT, "By area")], [change("Yours"), resolve(KEYS, "One each")], style=style
    )
    assert left(project) == where
    before = files(project)
    assert all(word in b"".join(before.values()) for word in (b"Mine", b"Yours"))
    assert {"Rent": "By area", "Keys": "One each"}.items() <= gists(project.map).items()
    assert WATER in where or len(project.map.unmerged) == 1  # the decisions beside it are merged
    assert _merge(project.tracker) == []
    assert files(project) == before


@pytest.mark.parametrize(("before", "committed"), [("", True), ("", False), ("A", False), ("AB", False)])
def test_proposals_are_merged(project, before, committed):
    def note(text):
        return Proposal(ProposalKind.NOTES, text=text, reason=f"Because {text}")

    chart(project, *(c.Propose(note(text)) for text in before))
    ours = [c.Withdraw(note("A")), *([] if before == "A" else [c.Propose(note("Mine"))])]
    assert merge(project, ours, [c.Propose(note("Yours"))], committed=committed)
    map = fixed(project)
    assert map.problems == ()
    assert {p.text for p in map.proposals} == {"Yours", *before[1:], *([] if before == "A" else ["Mine"])}


def test_markers_beside_the_map_fail_check(project):
    chart(project, resolve(RENT, "By area"))
    for name in ("spec.md", "slices.json", "research/01-rent.md"):
        project.write(f"{HOME}/{name}", f"First\n{CLASH}")
    assert [problem.line for problem in _conflicts_beside(project.tracker, project.map)] == [2, 2, 2]
    assert project.cli("check", "plan").returncode == 1
    assert "conflict markers" in project.cli("slice", "plan", "--plain").stderr


@pytest.mark.parametrize("name", ["map.md", "brief.md", f"tickets/{RENT}"])
@pytest.mark.parametrize(
    ("text", "real"),
    [
        (CLASH, True),
        (CLASH.replace("\n", "\r\n"), True),
        (CLASH.replace("=======", "||||||| base\nOld.\n======="), True),
        (CLASH.partition("\n")[2], True),
        (CLASH.partition("=")[0], True),
        (f"```\n{CLASH}```\n", False),
        ("Heading\n=======\n", False),
    ],
)
def test_a_map_with_markers_is_not_cleared(project, name, text, real):
    project.chart(draft("Rent"), brief="An idea.")
    project.tracker.apply(resolve(RENT, "By area"))
    with (project.root / HOME / name).open("ab") as file:
        file.write(f"\n## Comments\n\n{text}".encode())
    assert [problem.file for problem in project.map.unmerged] == [f"{HOME}/{name}"] * real
    assert project.map.cleared is not real


@pytest.mark.parametrize("text", [CLASH.strip(), CLASH.partition("\n")[2].strip(), f"\\{CLASH}```\n{CLASH}```"])
def test_markers_that_a_person_says_are_content(project, text):
    project.chart(draft("Rent"), brief=text, notes=text)
    project.tracker.apply(c.Resolve(RENT, c.Resolution(text, "Markers")))
    assert (project.map.notes, project.tracker.brief(), project.ticket("Rent").answer) == (text, text, text)
    assert project.map.cleared


def test_only_the_fix_writes(project):
    chart(project)
    merge(project, [resolve(RENT, "By area")], [resolve(KEYS, "One each")])
    before = files(project)
    for words in (
        *("run --afk", "claim 3", "release 3", "resolve 3 --answer Yes", "add Gates --type task --question Why"),
        *("revise 1 --plain", "spec --no-model", "slice --plain", "handoff --plain", "view", "questions", "scanned"),
    ):
        verb, *rest = words.split()
        done = project.cli(verb, "plan", *rest)
        assert done.returncode == 1, words
        assert f"{MAP}:" in done.stderr
        assert "check plan --fix" in done.stderr
    with pytest.raises(UnfinishedMerge):
        project.tracker.apply(c.AddNote("More"))
    assert "check plan --fix" in project.cli("status", "plan").stdout
    assert (files(project), project.seen()) == (before, [])
    done = project.cli("check", "plan", "--fix", "--json")
    assert (done.returncode, [problem["kind"] for problem in json.loads(done.stdout)["fixed"]]) == (
        0,
        ["merge-conflict"],
    )


@pytest.mark.parametrize("name", ["map.md", f"tickets/{RENT}"])
@pytest.mark.parametrize("at", [0, 1], ids=["a question", "the last question"])
def test_markers_in_mid_run_lose_no_answer(project, name, at):
    project.chart(draft("Rent"))
    path, script, kept = f"{HOME}/{name}", ["by the square metre", "1"], {}

    def pull(prompt, line=script[at]):
        project.write(path, project.read(path) + CLASH)
        kept.update(files(project))
        return line

    script[at] = pull
    with pytest.raises(UnfinishedMerge):
        project.run(agreeable(*script))
    assert files(project) == kept
    project.write(path, project.read(path).replace(CLASH, ""))
    assert project.run(agreeable())
    assert "by the square metre" in project.read(f"{HOME}/tickets/{RENT}")


def test_a_note_that_cannot_be_written_leaves_the_question_open(project):
    project.chart(draft("Rent"))
    person = Person(lambda prompt: project.write(MAP, project.read(MAP) + CLASH) or "/note Mind the gate")
    with pytest.raises(UnfinishedMerge):  # on leaving, since the claim cannot be given back
        project.run(person)
    assert "check plan --fix" in project.said
    assert len(person.prompts) == 2


def test_repeats_are_grouped_for_people_only(project):
    chart(project)
    for ticket in project.map.tickets:
        project.write(ticket.location, project.read(ticket.location).replace("status: open", "status: odd"))
    shown = project.cli("check", "plan").stdout
    assert (shown.count("unknown-status"), shown.count("“odd”"), shown.count("Remedy")) == (1, 1, 1)
    assert all(f"{ticket.location}:" in shown for ticket in project.map.tickets)
    assert len(json.loads(project.cli("check", "plan", "--json").stdout)["problems"]) == 6
