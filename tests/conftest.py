"""Keeps every test off the network and away from the machine's own settings."""

import gc
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from orchestrator.frontends import messages
from tests.offline.sitecustomize import refuse_other_hosts

settings.register_profile(
    "seeded", derandomize=True, max_examples=60, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
refuse_other_hosts()

FOREIGN = (
    "ANTHROPIC_",
    "GITHUB_",
    "GH_",
    "GIT_",
    "WAYFINDER_",
    "LANGSMITH_",
    "LANGCHAIN_",
    "CLAUDE",
    "OPENAI_",
    "CODEX_",
    "AWS_",
    "GOOGLE_",
    "CLOUD_ML_",
)
AGENTS = {"claude", "codex"}
TERMINAL = ("NO_COLOR", "FORCE_COLOR", "COLUMNS", "LINES", "VISUAL", "EDITOR")


def pytest_collection_finish():
    """The SDKs and the tests themselves are very many objects, which every full collection would go through."""
    gc.freeze()


@pytest.fixture(scope="session")
def path_without_agents(tmp_path_factory):
    """A folder that holds a coding agent gives way to links to all else in it."""
    folders = [Path(folder).absolute() for folder in os.get_exec_path()]
    for number, folder in enumerate(folders):
        if any(os.path.exists(folder / agent) for agent in AGENTS):
            folders[number] = tmp_path_factory.mktemp("bin")
            for name in set(os.listdir(folder)) - AGENTS:
                (folders[number] / name).symlink_to(folder / name)
    return os.pathsep.join(map(str, folders))


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path_factory, path_without_agents):
    monkeypatch.setenv("PATH", path_without_agents)
    for name in list(os.environ):
        if name.startswith(FOREIGN) or name in TERMINAL or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-key-for-tests")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:0")  # port 0 can never have a listener
    monkeypatch.setenv("WAYFINDER_LAUNCHER", "wayfinder")  # the name in hints
    monkeypatch.setattr(messages, "_started_as", "wayfinder")  # an earlier test may have called cli.main
    monkeypatch.setattr(messages, "_choices", {})
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    # Child processes load the same guard at start-up.
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent / "offline"))


@pytest.fixture
def project(isolated, tmp_path):
    from tests.project import Project  # imported here, because the SDKs take seconds and many tests need neither

    made = Project(tmp_path / "project")
    with made.server:
        yield made
    assert made.server.rejections == []
