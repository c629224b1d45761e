"""slice, on a spec that is too large for one request."""

import re

import pytest

from orchestrator.exports.slices.cut import accepted_cut
from tests.e2e.decided_map import SLICES, SPEC, decided
from tests.standin.brain import exports


def cut_it(project, *typed, budget=1000):
    return project.cli("slice", "plan", "--plain", f"--budget={budget}", input="\n".join([*typed, "1\n"]))


def large_spec(project, rule="Plot {n} pays its rent before the first day of spring, or is reminded by post. "):
    decided(project)
    lines = ["# Spec: A plan", "## Hard limits", "- **R1** Nobody is evicted.", "## Out of scope", "- Bees"]
    for n in range(2, 1202):
        lines += [f"## Field {n // 20}"] if n % 20 == 2 else []
        lines.append(f"- **R{n}** {rule.format(n=n) * 4}")
    lines += ["## The design", *(f"### Gate {n}\n\n{f'Gate{n} opens. ' * 400}" for n in range(60))]
    project.write(SPEC, "\n\n".join(lines).replace("**R1000**", "**R1000** By gate57.") + "\n")
    return {f"R{n}" for n in range(1, 1202)}


def saved_cut(project):
    return accepted_cut((project.root / SPEC).parent).slices


@pytest.mark.parametrize("rule", [{}, {"rule": "第{n}号地须在开春之前交清地租，否则寄信提醒。"}])
def test_a_large_spec_is_cut_and_reviewed_in_bounded_requests_that_hold_every_requirement(project, rule):
    ids = large_spec(project, **rule)
    assert cut_it(project).returncode == 0
    assert {id for piece in saved_cut(project) for id in piece.requirements} == ids
    for step in "slice", "slice_review":
        openings = [seen.opening for seen in project.seen(step)]
        assert max(len(text.encode()) for text in openings) < 180_000
        assert {id for text in openings for id in re.findall(r"\*\*(R\d+)\*\*", text)} == ids
        assert all("Nobody is evicted." in text and "- Bees" in text for text in openings)
        assert "Gate57 opens." in next(text for text in openings if "**R1000**" in text)


def test_a_portion_may_wait_for_an_earlier_one_and_must_cover_its_own_requirements(project):
    large_spec(project)

    def cut(seen):
        [proposal] = exports.cut(seen)
        if earlier := re.findall(r"(?m)^- \[(.+?)\]", seen.tag("other_slices")):
            for piece in proposal["input"]["slices"]:
                piece["key"], piece["blocked_by"] = f"{piece['key']}-{len(earlier)}", earlier[:1]
        if not seen.result:
            del proposal["input"]["slices"][-1]
        return [proposal]

    project.on(slice=cut)
    assert cut_it(project).returncode == 0
    assert all("No slice covers" in seen.result for seen in project.seen("slice")[1::2])
    assert {piece.blocked_by for piece in saved_cut(project)[1:]} == {("S1",)}


def test_a_large_cut_keeps_its_slices_through_a_change_and_a_new_requirement(project):
    ids = large_spec(project)
    assert cut_it(project).returncode == 0
    before = {piece.key: set(piece.requirements) - {"R1"} for piece in saved_cut(project)}
    project.write(SPEC, project.read(SPEC).replace("- **R30**", f"- **R2000** {'Dogs are led. ' * 500}\n- **R30**"))
    assert cut_it(project, "Shorter.").returncode == 0
    after = {piece.key: set(piece.requirements) for piece in saved_cut(project)}
    assert {key: cited - {"R1", "R2000"} for key, cited in after.items()} == before
    assert set().union(*after.values()) == ids | {"R2000"}
    assert all("Shorter." in piece.delivers for piece in saved_cut(project))
    assert max(len(seen.opening.encode()) for seen in project.seen()) < 180_000


def test_a_finished_slice_that_shares_a_rule_with_another_portion_is_not_issued_again(project):
    def sharing_a_rule(seen):
        [proposal] = exports.cut(seen)
        first, *others = proposal["input"]["slices"]
        for piece in others:
            piece["requirements"].append(first["requirements"][-1])
        return None if seen.tag("earlier_slices") else [proposal]

    large_spec(project)
    project.on(slice=sharing_a_rule)
    assert cut_it(project).returncode == 0
    before = saved_cut(project)
    project.write(SLICES, project.read(SLICES).replace("- [ ]", "- [x]"))
    new = {f"R{n}" for n in range(2000, 2020)}
    added = "".join(f"- **{id}** {'Dogs are led. ' * 25}\n" for id in sorted(new))
    project.write(SPEC, project.read(SPEC).replace("- **R30**", added + "- **R30**"))
    assert cut_it(project).returncode == 0
    assert {id for piece in saved_cut(project)[len(before) :] for id in piece.requirements} == new


@pytest.mark.parametrize("circular", [False, True])
def test_a_slice_may_wait_for_one_of_a_later_portion_but_not_in_a_circle(project, circular):
    large_spec(project)
    assert cut_it(project).returncode == 0
    last = saved_cut(project)[-1].key

    def waiting(seen):
        [proposal] = exports.cut(seen)
        for piece in proposal["input"]["slices"]:
            piece["blocked_by"] = {"S2": [last], last: ["S2"] if circular else []}.get(piece["key"], [])
        return [proposal]

    project.on(slice=waiting)
    done = cut_it(project, f"S2 needs {last}.")
    blockers = {piece.key: piece.blocked_by for piece in saved_cut(project)}
    assert ("wait for each other" in done.stderr, blockers["S2"]) == (circular, ("S1",) if circular else (last,))


def test_a_cut_that_the_budget_stops_goes_on_from_its_last_finished_portion(project):
    ids = large_spec(project)
    runs = 1
    while cut_it(project, budget=2).returncode and runs < 9:
        runs += 1
    assert 1 < runs < 9 and {id for piece in saved_cut(project) for id in piece.requirements} == ids
    assert sum("portion 1 of" in seen.opening for seen in project.seen("slice")) == 1
    assert project.cli("run", "plan", "--afk").stdout.count("fit no ticket") == 0


@pytest.mark.parametrize(("subjects", "all_read"), [(14, True), (2, False)])
def test_a_long_design_is_read_in_turn_and_what_does_not_fit_is_named(project, subjects, all_read):
    decided(project)
    lines = [
        "# Spec: A plan",
        "## Hard limits",
        *(f"- **R{n}** Nobody is evicted from plot {n}." for n in range(1, 13)),
    ]
    lines += [f"## Field {n}\n\n- **R{n}** Plot {n} pays its rent before spring." for n in range(13, 13 + subjects)]
    lines += ["## The design", *(f"### Gate {n}\n\n{f'Gate{n} opens. ' * 400}" for n in range(60))]
    project.write(SPEC, "\n\n".join(lines) + "\n")
    done = cut_it(project)
    read = {int(n) for seen in project.seen("slice") for n in re.findall(r"Gate(\d+) opens", seen.opening)}
    named = {int(n) for n in re.findall(r"Gate\s+(\d+)", done.stdout.partition("Too long to be read")[2])}
    assert named == set(range(60)) - read and (not named) == all_read
    assert all("pays its rent" in seen.opening for seen in project.seen("slice"))


def test_a_cut_is_not_paid_for_again_until_it_has_been_accepted_or_cancelled(project):
    large_spec(project)
    calls = []
    for typed in ("", "2\n", ""):
        project.cli("slice", "plan", "--plain", "--budget=1000", input=typed)
        calls.append(len(project.seen("slice")))
    assert calls == [calls[0], calls[0], 2 * calls[0]] and calls[0] > 1


def test_a_change_does_not_start_from_a_rework_which_the_model_would_repeat(project):
    large_spec(project)
    assert cut_it(project).returncode == 0
    project.write(SLICES, project.read(SLICES).replace("- [ ]", "- [x]"))
    project.write(SPEC, project.read(SPEC).replace("**R30** ", "**R30** In cash only. "))
    assert cut_it(project, "Shorter.").returncode == 0
    assert sum(bool(piece.reworks) for piece in saved_cut(project)) == 1
    assert not any("Rework" in seen.opening for seen in project.seen("slice"))
