import pytest

from orchestrator.cli import main


@pytest.fixture
def spec(project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", project.server.url)
    return lambda *args: main(["-C", str(project.root), "spec", project.effort, *args])
