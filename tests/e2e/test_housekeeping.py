"""doctor and clean."""

from tests.project import draft


def test_doctor_checks_everything_and_writes_nothing(project):
    done = project.cli("doctor")
    assert done.returncode == 0 and project.git("status", "--short", "--ignored") == ""
    for checked in ("key", "endpoint", "claude-opus-5-6", "claude-sonnet-5-6", "git version", "runs", "docs/wayfinder"):
        assert checked in done.stdout
    assert project.server.requests == []


def test_doctor_names_each_fault(project):
    for name in ("runs", ".wayfinder-runs"):
        project.write(name, "a file in the way")
    done = project.cli("doctor", "--model", "claude-opsu")
    assert done.returncode == 1 and done.stdout.count("Failed:") == 2 and "claude-opsu" in done.stdout
    keyless = project.cli("doctor", env={"ANTHROPIC_API_KEY": None})
    assert keyless.returncode == 1 and "ANTHROPIC_API_KEY" in keyless.stdout and "git version" in keyless.stdout


def test_clean_removes_only_our_branches_whose_content_is_safe(project):
    project.chart(draft("Rates", "research"), draft("Law", "research"), draft("Invoice", "prototype"))
    project.run()
    project.git("branch", "research/plan/mine")
    (project.root / "docs/wayfinder/plan/research/02-law.md").unlink()
    done = project.cli("clean", "plan")
    assert done.returncode == 3 and "Kept research/plan/02-law" in done.stdout
    assert project.git("branch", "--list", "*/*").split() == ["research/plan/02-law", "research/plan/mine"]
    project.write("docs/wayfinder/plan/research/02-law.md", project.git("show", "research/plan/02-law:findings.md"))
    assert project.cli("clean", "plan").returncode == 0
    assert project.git("branch", "--list", "*/*").split() == ["research/plan/mine"]
