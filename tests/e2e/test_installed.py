"""The built package, away from the checkout. Its dependencies are borrowed, so that no registry is needed."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.project import CHECKOUT, ONES


def pip(*args):
    offline = ("--quiet", "--no-deps", "--no-build-isolation", "--no-index")
    subprocess.run([sys.executable, "-m", "pip", args[0], *offline, *map(str, args[1:])], check=True)


@pytest.fixture
def source(tmp_path):
    copy = tmp_path / "source"
    for name in ("orchestrator", "prompts", "skills"):
        shutil.copytree(CHECKOUT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(CHECKOUT / name, copy)
    (copy / "prompts/.env").write_text("STRAY=1")
    identity = ("-c", "user.name=Tester", "-c", "user.email=tester@example.com")
    for command in (("init", "-q"), ("add", "."), (*identity, "commit", "-qm", "Copy")):
        subprocess.run(["git", *command], cwd=copy, check=True)
    return copy


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_the_installed_package_runs_the_loop(project, source, tmp_path, way):
    package = f"git+{source.as_uri()}"
    if way == "wheel":
        pip("wheel", "--wheel-dir", tmp_path, source)
        (package,) = tmp_path.glob("*.whl")
        assert not [name for name in zipfile.ZipFile(package).namelist() if ".env" in name]
    site = tmp_path / "site"
    pip("install", "--target", site, package)
    shutil.rmtree(source)
    # -S skips the .pth file that would lead back to the checkout.
    env = {"PYTHONPATH": f"{site}:{project.env['PYTHONPATH']}:{Path(pytest.__file__).parents[1]}"}
    start = "import runpy, sitecustomize, sys; sys.argv.pop(0); runpy.run_path(sys.argv[0], run_name='__main__')"
    program = (sys.executable, "-S", "-c", start, site / "bin/wayfinder")
    done = project.cli("run", "plan", "--plain", "--idea", "Bill the plots", input=ONES, env=env, program=program)
    assert done.returncode == 0, done.stderr
    assert project.map.cleared
