"""Finding maps, and the place for a new one."""

import pytest

from orchestrator.domain import changes as c
from orchestrator.domain.errors import AmbiguousEffort, UsageError
from orchestrator.trackers.markdown.find import discover, locate, near_misses, plan
from tests.trackers.projects import EXAMPLES, LAYOUTS, contents, map_text, open_example, write

DRAFT = c.MapDraft("New", "Somewhere.", tickets=(c.TicketDraft("a", "First", "Why?"),))
TASK = "# A\n\nType: task\nStatus: open\n"


def with_maps(root, *paths):
    write(root, dict.fromkeys(paths, map_text()))
    return root


@pytest.mark.parametrize(
    ("path", "effort"),
    [
        ("docs/wayfinder/billing/map.md", "billing"),
        ("docs/scratch/03-琴房/WAYFINDER.md", "琴房"),
        (".scratch/build/Map.md", "build"),
        (".scratch/map.md", "scratch"),
        ("docs/wayfinder/MAP.md", "wayfinder"),
        ("apps/shop/.wayfinder/map.md", "shop"),
        (".plan/maps/tour.md", "tour"),
        ("docs/billing-map.md", "billing"),
        ("map.md", "map"),
    ],
)
def test_a_map_is_found_and_named_wherever_it_is_kept(tmp_path, path, effort):
    assert [(t.key, t.effort) for t in discover(with_maps(tmp_path, path))] == [(path, effort)]
    for name in (effort.upper(), path, str(tmp_path / path)):
        assert locate(tmp_path, name, tmp_path).key == path
    assert list(contents(tmp_path)) == [path] and not (tmp_path / "runs").exists()


def test_other_peoples_folders_and_other_kinds_of_map_are_passed_over(tmp_path):
    with_maps(tmp_path, "node_modules/x/map.md", "runs/x/map.md", "env/x/map.md", "clone/x/map.md", "docs/roadmap.md")
    write(tmp_path, {"env/pyvenv.cfg": "", "clone/.git": "", "docs/map.md": "# Site map\n\n## Notes\n"})
    assert discover(tmp_path) == []
    assert locate(tmp_path, "docs", tmp_path) is None


def test_names_match_in_any_form(tmp_path):
    with_maps(tmp_path, "docs/scratch/07-Cafe\u0301/WAYFINDER.md", ".wayfinder/map.md")
    assert {locate(tmp_path, name, tmp_path).effort for name in ("café", "07-CAFÉ")} == {"Café"}
    assert locate(tmp_path, "shed", tmp_path).key == ".wayfinder/map.md"


def test_an_ambiguous_name_lists_the_candidates(tmp_path):
    with_maps(tmp_path, ".scratch/shed/map.md", "docs/wayfinder/shed/map.md")
    with pytest.raises(AmbiguousEffort, match=r"\.scratch/shed/map\.md\n  docs/wayfinder/shed/map\.md"):
        locate(tmp_path, "shed", tmp_path)


def test_one_map_has_one_key_and_none_lies_outside_the_project(tmp_path):
    root = with_maps(tmp_path, "project/.scratch/shed/map.md", "other/map.md") / "project"
    (root / "link").symlink_to(root / ".scratch/shed")
    assert locate(root, "link", root).key == ".scratch/shed/map.md"
    with pytest.raises(UsageError, match="-C"):
        locate(root, "../other", root)


def test_near_misses(tmp_path):
    with_maps(tmp_path, ".scratch/billing-redesign/map.md", ".scratch/shed/map.md")
    for name in ("biling-redesign", "Billing Redesign", "billing"):
        assert [tracker.effort for tracker in near_misses(tmp_path, name)] == ["billing-redesign"]
    assert near_misses(tmp_path, "pond") == []


@pytest.mark.parametrize("folder", ["", "lighthouse/"])
def test_tickets_are_found_outside_the_usual_folders(tmp_path, folder):
    files = {f"{folder}01-a.md": TASK, "spec.md": "# Spec\n\nStatus: draft\n", "research/01-a.md": TASK}
    write(with_maps(tmp_path, "plans/shed/map.md") / "plans/shed", files)
    tracker = locate(tmp_path, "shed", tmp_path)
    tracker.apply(c.AddTickets(DRAFT.tickets))
    assert [t.location for t in tracker.load().tickets] == [
        f"plans/shed/{folder}{n}" for n in ("01-a.md", "02-first.md")
    ]


def test_maps_that_share_tickets_each_keep_their_own(tmp_path):
    with_maps(tmp_path, ".wayfinder/maps/shed.md", ".wayfinder/maps/pond.md")
    tickets = {"01-a.md": TASK + "Map: ../maps/shed.md\n", "02-b.md": TASK + "Map: ../maps/pond.md\n"}
    write(tmp_path / ".wayfinder/tickets", tickets)
    pond, shed = discover(tmp_path)
    shed.apply(c.AddTickets(DRAFT.tickets))
    assert [[t.ref for t in tracker.load().tickets] for tracker in (pond, shed)] == [
        ["02-b.md"],
        ["01-a.md", "03-first.md"],
    ]


@pytest.mark.parametrize(
    ("example", "layout", "path"),
    [
        ("docx-frontmatter", None, "docx/wayfinder/new/map.md"),
        ("scratch-chinese-bullets", None, "docs/scratch/04-new/WAYFINDER.md"),
        ("upstream-plain", None, ".scratch/new/map.md"),
        ("plain-loose-values", None, ".scratch/new/map.md"),
        ("derived-status", None, ".plan/maps/new/map.md"),
        ("upstream-plain", "frontmatter", "docs/wayfinder/new/map.md"),
    ],
)
def test_a_new_map_goes_beside_the_others(tmp_path, example, layout, path):
    assert plan(open_example(example, tmp_path).root, "new", layout).key == path


def test_a_bullets_folder_of_that_name_is_reused(tmp_path):
    write(tmp_path, {"docs/scratch/05-new/PRD.md": "", "docs/scratch/09-other/PRD.md": ""})
    assert plan(tmp_path, "new", "bullets").key == "docs/scratch/05-new/WAYFINDER.md"


@pytest.mark.parametrize("example", EXAMPLES)
def test_a_new_map_is_found_again_and_takes_nothing_from_the_old(tmp_path, example):
    old = open_example(example, tmp_path)
    before = old.load()
    for name in ("新 计划", "tickets", "research", "2026-budget"):
        planned = plan(old.root, name, None)
        planned.create(DRAFT)
        found = locate(old.root, name, old.root)
        assert (found.effort, found.key, len(found.load().tickets)) == (name, planned.key, 1)
    assert old.load() == before


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", ["docs", "maps", "build", "wayfinder", "01-x", "site-map"])
def test_any_allowed_name_is_found_again(tmp_path, layout, name):
    planned = plan(tmp_path, name, layout)
    assert contents(tmp_path) == {}
    planned.create(DRAFT)
    assert (locate(tmp_path, name, tmp_path).key, planned.effort) == (planned.key, name)


@pytest.mark.parametrize("name", ["", "..", "../x", "a/b", "a\\b", ".hidden", "what?", "a\nb", "CON", "x" * 300])
def test_a_name_that_cannot_be_a_folder_is_refused(tmp_path, name):
    assert locate(tmp_path / "project", name, tmp_path / "project") is None
    with pytest.raises(UsageError):
        plan(tmp_path, name, None)
