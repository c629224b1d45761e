"""What `status` says of exports, and what the model sees of them, also of those that the release wrote."""

import re
import shutil
import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest

from orchestrator.domain.changes import MarkScanned, Reopen
from orchestrator.domain.map import Map
from orchestrator.domain.ticket import Status, Ticket
from orchestrator.engine.conversation.lookups import project_lookups
from orchestrator.exports.spec.premises import is_behind, premises
from tests.e2e.test_github import succeeds
from tests.project import CHECKOUT

HOME = "docs/wayfinder/plan"
EXPORTS = ("spec.md", "slices.md", "handoff.md", "map.html", "map.mmd")
KINDS = ("spec", "slices", "handoff", "page", "diagram")


@pytest.fixture
def released(project):
    shutil.copytree(CHECKOUT / "tests/released_exports/plan", project.root / HOME)
    project.tracker.apply(MarkScanned(tuple(project.map.by_ref)))
    for name in EXPORTS:
        (project.root / HOME / name).touch()


def renew(project):
    for verb, *flags in (["spec"], ["slice"], ["handoff"], ["view"], ["view", "--format", "mermaid"]):
        succeeds(project.cli(verb, "plan", "--plain", *flags, input="1\n"))


def states(project):
    exports = project.status()["exports"]
    return [exports[kind]["state"] for kind in KINDS]


def suggested(project):
    return re.findall(r"wayfinder (.*?)  #", project.cli("status", "plan").stdout)


def test_the_releases_exports_are_current_and_its_spec_is_cut(project, released):
    assert states(project) == ["current"] * 5 and suggested(project) == []
    project.write(f"{HOME}/spec.md", project.read(f"{HOME}/spec.md").replace("30 days", "31 days"))
    assert states(project)[:2] == ["current", "stale"] and suggested(project) == ["slice plan"]
    assert "has changed since" not in succeeds(project.cli("slice", "plan", "--plain", input="1\n"))
    assert "31 days" in project.read(f"{HOME}/slices.md") and suggested(project) == []


@pytest.mark.parametrize("ours", [False, True])
def test_a_changed_answer_makes_every_export_stale_and_only_the_spec_is_suggested(project, released, ours):
    if ours:
        renew(project)
        (project.root / HOME / "map.md").touch()
    assert states(project) == ["current"] * 5
    late = project.ticket("Late").location
    project.write(late, project.read(late).replace("30 days", "31 days"))
    assert states(project) == ["stale"] * 5 and suggested(project) == ["spec plan"]


def test_missing_slices_are_suggested_for_where_they_were(project, released):
    succeeds(project.cli("slice", "plan", "--plain", "--to", "files", "--out", "my work", input="1\n"))
    shutil.rmtree(project.root / "my work")
    assert states(project)[1] == "missing" and suggested(project) == ["slice plan --to files --out 'my work'"]


def test_a_spec_rests_on_the_destination_and_on_assumptions():
    waiting = Ticket("a", "1", "Fee", status=Status.WAITING, assumption="It is 5.")
    map = Map("plan", destination="Bills.", tickets=(waiting,))
    assert not is_behind(premises(map), map)
    assert is_behind(premises(map), replace(map, destination="Refunds."))
    assert is_behind(premises(map), replace(map, tickets=(replace(waiting, assumption="It is 6."),)))


def looks(project, names):
    async def look(services):
        await services.tracker.read()
        _, search, read = project_lookups(services)
        found = await search.run(SimpleNamespace(pattern="30 days|As agreed|Late", path="copies"))
        return found, [await read.run(SimpleNamespace(path=name, start_line=1)) for name in names]

    return project.engine(look)


@pytest.mark.parametrize("ours", [False, True])
def test_no_copy_of_an_export_shows_an_overturned_answer(project, released, ours):
    names = list(EXPORTS)
    if ours:
        renew(project)
        succeeds(project.cli("slice", "plan", "--plain", "--to", "files", input="1\n"))
        names += ["handoff-2.md", "slices.json", *(f"slices/{p.name}" for p in (project.root / HOME).glob("slices/*"))]
    copies = {}
    for number, name in enumerate(names):
        text = project.read(f"{HOME}/{name}")
        copies[f"copies/{number}.txt"] = f"{text}\nMy own last line.\n".replace("\n", "\r\n")
        copies[f"copies/{number}-bare"] = re.sub(r"(?m)^(<!--|%%) wayfinder.*|\A---(?s:.*?)---", "", text)
    for name, text in copies.items():
        project.write(name, text)
    project.write("README.md", f"# Ours\n```mermaid\n{project.read(f'{HOME}/map.mmd')}```\nWe let 40 plots.\n")
    project.write("own.md", "# Spec: doors\n\n- R1 Doors shut.\n")
    assert "30 days" in looks(project, [])[0]
    project.tracker.apply(Reopen("02-late.md"))
    found, (readme, own, *pages) = looks(project, ["README.md", "own.md", *copies])
    assert found == "No matches." and all("an export of a map" in page for page in pages)
    assert "40 plots" in readme and "Late" not in readme and "Doors shut" in own


def test_status_judges_released_slices_without_the_parser(project):
    shutil.copytree(CHECKOUT / "tests/released_exports/plan", project.root / "docs/wayfinder/plan")
    done = project.cli("status", "plan", "--json", program=(sys.executable, "-X", "importtime", "-m", "orchestrator"))
    assert done.returncode == 0 and "slices.md" in done.stdout and "markdown_it" not in done.stderr
