import json
from pathlib import Path

import pytest

from orchestrator.adapters.mcp.config import read_config
from orchestrator.domain.errors import UsageError


def server(folder, **entry):
    (folder / "servers.json").write_text(json.dumps({"mcpServers": {"s": entry}}))
    return read_config(folder, "servers.json")[0]


def test_a_servers_folder_counts_from_here_or_from_home(tmp_path):
    assert server(tmp_path, command="x", cwd="policies").cwd == tmp_path / "policies"
    assert server(tmp_path, command="x", cwd="~/policies").cwd == Path.home() / "policies"


def test_sse_without_a_url_is_a_bad_file(tmp_path):
    with pytest.raises(UsageError, match="“url” must"):
        server(tmp_path, command="x", type="sse")
