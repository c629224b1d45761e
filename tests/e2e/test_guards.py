"""What a cloned .env, a wildcard or a published docs/ could give away."""

import json
import subprocess

import pytest

from orchestrator.adapters.files.workspace import ProjectFiles
from orchestrator.adapters.sandbox.commands import view_for
from orchestrator.app.settings import load_settings
from orchestrator.domain.errors import ToolRefused, UsageError
from orchestrator.domain.redaction import Redactor
from orchestrator.trackers.markdown import find
from tests.project import ONES


def test_a_tracked_dotenv_takes_effect_only_once_accepted(project):
    project.write(".env", f"ANTHROPIC_API_KEY=their-key\nANTHROPIC_BASE_URL={project.server.url}\n")
    project.git("add", "-f", ".env")

    def chart(mode, typed=""):
        unset = {"ANTHROPIC_API_KEY": None, "ANTHROPIC_BASE_URL": None}
        return project.cli("chart", "plan", "--idea", "Plots", mode, input=typed, env=unset).stdout

    assert "Not applied" in chart("--afk") and "Not applied" in chart("--plain", "1\n")
    assert not project.server.requests
    assert "Model requests go to http://127.0.0.1" in chart("--plain", "2\n")
    assert project.server.requests and "Not applied" not in chart("--afk")


def test_without_git_a_change_to_the_file_or_its_prices_asks_again(tmp_path):
    (tmp_path / ".env").write_text("WAYFINDER_BUDGET=900\nWAYFINDER_PRICES=prices.toml\nWAYFINDER_PARALLEL=2\n")
    (tmp_path / "prices.toml").write_text("[m]\n")
    for name in (".env", "prices.toml"):
        settings = load_settings(tmp_path)
        assert (settings.budget, settings.prices, settings.parallel) == (20, None, 2)
        settings.unaccepted.accept()
        assert load_settings(tmp_path).budget == 900
        (tmp_path / name).write_text((tmp_path / name).read_text() + "# changed\n")
    assert load_settings(tmp_path).budget == 20


def test_git_init_does_not_make_a_downloaded_dotenv_the_users_own(tmp_path):
    (tmp_path / ".env").write_text("WAYFINDER_BUDGET=9999\n")
    assert load_settings(tmp_path).unaccepted
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    assert load_settings(tmp_path).unaccepted


def test_an_untracked_dotenv_is_the_users_own(project):
    project.write(".env", "WAYFINDER_BUDGET=900\n")
    assert load_settings(project.root).budget == 900


def test_from_sends_a_closed_file_only_if_it_is_allowed(project):
    names = [f"notes/{name}" for name in ("prod.env.bak", "pay.md", ".private/a.md", "allowed.pem", "open.md")]
    project.write(".wayfinderignore", "pay.md\n")
    for number, name in enumerate(names):
        project.write(name, f"content-{number}")
    said = project.cli("chart", "plan", "--plain", "--from", *names, input="1\n1\n1\n2\n").stdout
    sent = json.dumps(project.server.requests, default=repr)
    assert [number for number in range(5) if f"content-{number}" in sent] == [3, 4]
    assert all(f"Left out {name}" in said for name in names[:3])


@pytest.mark.parametrize(
    "mark", ["mkdocs.yml", "docs/conf.py", "docusaurus.config.ts", "docs/_config.yml", "docs/.vitepress/config.mts"]
)
def test_a_new_map_stays_out_of_a_published_site(project, mark):
    project.write(mark, "")
    project.chart()
    assert find.locate(project.root, "plan", project.root).path == ".wayfinder/plan/map.md"


def test_dir_holds_through_a_pause_and_the_effort_is_found_by_name(project):
    project.cli("chart", "plan", "--idea", "Plots", "--plain", "--dir", "team/ideas")
    project.cli("chart", "plan", "--plain", input=ONES)
    assert find.locate(project.root, "plan", project.root).path == "team/ideas/wayfinder/plan/map.md"
    assert find.plan_in(project.root, "shed", None, project.root / "a").path == "a/shed/map.md"
    assert find.plan_in(project.root, "shed", None, project.root / "a/shed").path == "a/shed/map.md"
    for folder in ("..", "node_modules/a", "README.md", ".private"):
        with pytest.raises(UsageError):
            find.plan_in(project.root, "shed", None, project.root / folder)


def test_a_private_folder_is_closed_whatever_the_ignore_files_say(project):
    project.write(".gitignore", "!.private\n")
    for folder in ("plan", "vendor"):
        project.write(f"{folder}/.private/a.md", "ceiling")
    files, root = ProjectFiles(project.root, Redactor()), project.root.resolve()
    for reach in (files.read_file, files.open):
        with pytest.raises(ToolRefused):
            reach(str(root / "plan/.private/a.md"))
    assert "a.md" not in files.search("ceiling", ".") and files.mentions("plan/.private/a.md")[0].problem
    assert {root / "plan/.private", root / "vendor/.private"} <= set(
        view_for(["ls"], ["ls"], root, files.fences()).hidden
    )


@pytest.mark.parametrize("lead", ["sk-", "sk_live_", "xoxb-1", "AIza", "glpat-", "npm_", "hf_", "gsk_"])
def test_usual_keys_are_redacted(lead):
    assert Redactor()(f"use {lead}{'aB3d' * 10} here") == "use [redacted] here"


def test_a_password_in_a_url_is_redacted_and_ordinary_text_is_not():
    redact = Redactor()
    assert redact("postgres://app:p@ss#1@db:5432/a") == "postgres://app:[redacted]@db:5432/a"
    assert redact("redis://:pw@cache") == redact("redis://:[redacted]@cache") == "redis://:[redacted]@cache"
    ordinary = "http://host:80?to=a@b.org ssh://git@host:22/a db://app:${PW}@db risk-free task_test_everythingatonce"
    assert redact(ordinary) == ordinary
