"""The real LiteLLM proxy between the program and the stand-in. See docs/testing.md."""

import json
import os
import re
import socket
import subprocess

import pytest

from tests.project import ONES
from tests.providers import environment

LITELLM = os.environ.get("LITELLM_PROGRAM", "")
pytestmark = [
    pytest.mark.skipif(not LITELLM, reason="set LITELLM_PROGRAM to the path of litellm"),
    pytest.mark.timeout(900),
]
KEY = "sk-dummy-key-of-the-proxy"
# name at the proxy: (the model behind it, the ending of its URL)
ROUTES = {
    "messages": ("anthropic/claude-opus-5-6", ""),
    "chat": ("hosted_vllm/served", "/v1"),
    "gpt-6.2-sol": ("openai/gpt-6.2-sol", "/v1"),
    "gpt-5-alias": ("anthropic/claude-opus-5-6", ""),
}


@pytest.fixture
def proxy(project, tmp_path):
    models = [
        {"model_name": name, "litellm_params": {"model": model, "api_base": project.server.url + end, "api_key": "x"}}
        for name, (model, end) in ROUTES.items()
    ]
    config = tmp_path / "litellm.yaml"
    config.write_text(json.dumps({"model_list": models, "general_settings": {"master_key": KEY}}))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    env = {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin"}
    env |= {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True"}
    command = [LITELLM, "--config", config, "--host", "127.0.0.1", "--port", str(port)]
    log = tmp_path / "litellm.log"
    with log.open("w") as out, subprocess.Popen(command, cwd=tmp_path, env=env, stdout=out, stderr=out) as process:
        try:
            while "Uvicorn running" not in log.read_text():
                with pytest.raises(subprocess.TimeoutExpired):
                    process.wait(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("provider", "model"),
    [
        ("openai", "messages"),
        ("openai", "gpt-6.2-sol"),
        ("openai", "gpt-5-alias"),
        ("anthropic", "messages"),
        ("anthropic", "chat"),
    ],
)
def test_an_idea_becomes_a_spec(project, proxy, tmp_path, provider, model):
    env = environment(provider, proxy, tmp_path / "kit")
    env |= {f"{provider.upper()}_API_KEY": KEY, "WAYFINDER_MODEL": model}
    for args in (["doctor"], ["run", "plan", "--plain", "--idea", "Bill"], ["spec", "plan", "--afk"]):
        done = project.cli(*args, env=env, input=ONES)
        print(done.stdout, done.stderr)
        assert done.returncode == 0
    print("calls:", len(project.server.requests), "rejected:", project.server.rejections)
    assert project.map.cleared and "**R1**" in project.read("docs/wayfinder/plan/spec.md")
    # The proxy passes caching and web search on to a server that lacks them, and the run then goes on without.
    rejections = project.server.rejections
    rejections[:] = [said for said in rejections if not re.search("cache_control|web_search_options", said)]
