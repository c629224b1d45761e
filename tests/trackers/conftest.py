import pytest

from tests.fake_github.server import FakeGitHub
from tests.trackers.hub import Hub


@pytest.fixture
def hub(tmp_path):
    with FakeGitHub() as github:
        yield Hub(github, tmp_path)
    assert (github.mentions, github.pull_request_attempts) == ([], [])
