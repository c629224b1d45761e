import pytest

from orchestrator.adapters.mcp.config import read_config
from orchestrator.disk import read_regular
from orchestrator.domain.errors import UsageError
from orchestrator.trackers.markdown.find import discover


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(4 * 2**30)
    with pytest.raises(UsageError, match="huge: it is over the limit of 50 MB"):
        read_config(tmp_path, "huge")
    with pytest.raises(OSError, match="over the limit of 50 MB"):
        read_regular(tmp_path / "huge")


def test_a_map_with_lone_carriage_returns_is_found_and_read(tmp_path):
    (folder := tmp_path / "docs/wayfinder/shop").mkdir(parents=True)
    (folder / "map.md").write_bytes(b"# Shop\r\r## Destination\r\rA shop.\r\r## Decisions so far\r")
    assert [tracker.load().destination for tracker in discover(tmp_path)] == ["A shop."]
