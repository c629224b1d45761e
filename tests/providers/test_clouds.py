"""What is particular to Bedrock and Vertex."""

import json
import shlex
import sys
from contextlib import asynccontextmanager
from dataclasses import replace

import boto3
import pytest

from orchestrator.adapters.models.meter import Meter
from orchestrator.app.settings import load_settings
from orchestrator.app.wiring import connect, models_of
from orchestrator.domain.errors import ContextFull, ModelUnavailable, WayfinderError
from orchestrator.ports import Request
from tests.adapters.test_claude import SPECS, anyio_backend, continued, in_turn  # noqa: F401
from tests.providers import environment
from tests.standin.clouds import AWS_KEY, DEFAULT_RETENTION
from tests.standin.replies import Fault, call
from tests.standin.server import StandIn

pytestmark = pytest.mark.anyio
both = pytest.mark.parametrize("name", ["bedrock", "vertex"])
GOOD = [call("finish", gist="Flat")]


@pytest.fixture
def cloud(tmp_path, monkeypatch):
    @asynccontextmanager
    async def opened(name, *answers, web=False, **changes):
        with StandIn(in_turn(*answers)) as server:
            for variable, value in (environment(name, server.url, tmp_path) | changes).items():
                monkeypatch.setenv(variable, value.format(url=server.url, folder=tmp_path))
            settings, server.events = load_settings(tmp_path), []
            model = connect(settings, Meter(models_of(settings), 20, [].append, [].append), server.events.append)
            opening = [{"role": "user", "content": "Set the rent. " * 400}]
            try:
                yield (
                    server,
                    model,
                    Request(settings.model, ["Hi."], model.tools(settings.model, SPECS, web), opening, ""),
                )
            finally:
                await model.aclose()
            assert server.rejections == []

    return opened


@both
async def test_the_conversation_is_cached_without_automatic_caching(cloud, name):
    async with cloud(name, GOOD, GOOD) as (server, model, request):
        await model.send(continued(request, await model.send(request)))
    first, second = (exchange.usage for exchange in server.log)
    assert second["cache_read_input_tokens"] == first["cache_creation_input_tokens"] > 1000
    assert "cache_control" not in json.dumps(request.messages)


@pytest.mark.parametrize(("name", "offered"), [("bedrock", []), ("vertex", ["web_search_20250305"])])
async def test_only_the_clouds_own_web_tools_are_offered(cloud, name, offered):
    async with cloud(name, GOOD, web=True) as (server, model, request):
        await model.send(request)
    assert [tool["type"] for tool in server.requests[0]["tools"] if "type" in tool] == offered
    assert any("no web search" in event.text for event in server.events) == (not offered)


@pytest.mark.parametrize("feature", ["web_search", "structured_outputs"])
async def test_a_feature_that_the_organization_forbids_is_given_up(cloud, feature):
    policy = Fault("bad_request", message=f"Organization Policy violated: disallowed feature {feature}")
    async with cloud("vertex", policy, GOOD, web=True) as (server, model, request):
        assert (await model.send(request)).stop_reason == "tool_use"
    assert "Going on without" in server.events[0].text


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (Fault("mid_stream_error", message="throttlingException: Too many tokens"), "rate limit"),
        (Fault("mid_stream_error", message="serviceUnavailableException: Busy"), "overloaded"),
        (Fault("mid_stream_error", message="internalServerException: Oops"), "Oops"),
        (Fault("overloaded"), "overloaded"),
        (Fault("garbled"), "malformed"),
        (Fault("dropped"), "connection failed"),
    ],
)
async def test_bedrocks_passing_faults_are_told_apart(cloud, fault, reason):
    async with cloud("bedrock", fault, GOOD) as (server, model, request):
        await model.send(request)
    assert reason in server.events[0].text


async def test_a_lasting_fault_in_mid_stream_is_not_retried(cloud):
    fault = Fault("mid_stream_error", message="validationException: Input is too long for requested model.")
    async with cloud("bedrock", fault, GOOD) as (_, model, request):
        with pytest.raises(ContextFull):
            await model.send(request)


@pytest.mark.parametrize(
    ("name", "changes", "sent"),
    [
        ("bedrock", {"AWS_BEARER_TOKEN_BEDROCK": AWS_KEY}, "Bearer"),
        ("bedrock", {"AWS_BEARER_TOKEN_BEDROCK": "", "ANTHROPIC_BEDROCK_BASE_URL": "{url}/v1"}, "AWS4"),
        ("bedrock", {"AWS_REGION": "", "AWS_DEFAULT_REGION": "eu-west-1"}, "/eu-west-1/"),
        ("vertex", {"ANTHROPIC_VERTEX_BASE_URL": "{url}/v1/"}, "Bearer"),
    ],
)
async def test_other_usual_set_ups_work_and_anthropics_secrets_stay_home(cloud, name, changes, sent):
    others = {"ANTHROPIC_API_KEY": "not-for-clouds", "ANTHROPIC_CUSTOM_HEADERS": "Authorization: not-for-clouds"}
    async with cloud(name, GOOD, **changes, **others) as (server, model, request):
        await model.send(request)
    assert sent in server.log[0].headers["authorization"] and "not-for-clouds" not in str(server.log[0].headers)


@pytest.mark.parametrize(
    ("name", "changes", "remedy"),
    [
        ("bedrock", {"AWS_REGION": ""}, "Set AWS_REGION"),
        ("bedrock", {"AWS_REGION": "US East"}, "Set AWS_REGION"),
        ("bedrock", {"AWS_PROFILE": "gone"}, "aws sso login.*gone"),
        ("bedrock", {"AWS_PROFILE": "gone", "AWS_REGION": ""}, "aws sso login.*gone"),
        ("bedrock", {"AWS_BEARER_TOKEN_BEDROCK": "stale"}, "aws sso login.*token is not valid"),
        ("bedrock", {"AWS_BEARER_TOKEN_BEDROCK": "two words"}, "Copy it again"),
        ("bedrock", {"ANTHROPIC_BEDROCK_BASE_URL": "127.0.0.1"}, "must be a URL"),
        ("bedrock", {"ANTHROPIC_BEDROCK_BASE_URL": "http://127.0.0.1:0"}, "network and AWS_REGION"),
        ("bedrock", {"WAYFINDER_MODEL": "claude-opus-5-6"}, "does not offer claude-opus-5-6.*AWS_REGION"),
        ("vertex", {"CLOUD_ML_REGION": ""}, "Set CLOUD_ML_REGION"),
        ("vertex", {"GOOGLE_APPLICATION_CREDENTIALS": "{folder}/gone.json"}, "gcloud auth.*gone.json"),
        ("vertex", {"GOOGLE_APPLICATION_CREDENTIALS": "{folder}"}, "gcloud auth"),
        ("vertex", {"WAYFINDER_MODEL": "claude-none"}, "does not offer claude-none.*CLOUD_ML_REGION.*said: Publisher"),
    ],
)
@pytest.mark.parametrize("probing", [False, True])
async def test_a_faulty_set_up_gets_its_remedy(cloud, name, changes, remedy, probing):
    with pytest.raises(WayfinderError, match=remedy):
        async with cloud(name, GOOD, **changes) as (_, model, request):
            await (model.probe(request.model) if probing else model.send(request))


async def test_bedrocks_data_retention_gets_the_command_for_that_region(cloud):
    async with cloud("bedrock", GOOD, AWS_REGION=DEFAULT_RETENTION) as (_, model, request):
        command = f"aws bedrock put-account-data-retention --mode aws_review --region {DEFAULT_RETENTION}"
        with pytest.raises(ModelUnavailable, match=command):
            await model.send(request)
        assert (await model.send(replace(request, model="global.anthropic.claude-sonnet-5-6"))).content


@both
async def test_thinking_and_eager_input_are_asked_for_until_an_older_model_refuses_the_level(cloud, name):
    older, heard = Fault("bad_request", message="output_config.effort: Extra inputs are not permitted"), []
    async with cloud(name, older, GOOD) as (server, model, request):
        tools = model.tools(request.model, [replace(spec, streamed=True) for spec in SPECS], False)
        await model.send(replace(request, tools=tools, thinking="low", writing=lambda *said: heard.append(said)))
    assert [sent.get("output_config") for sent in server.requests] == [{"effort": "low"}, None]
    assert all(tool["eager_input_streaming"] for tool in server.requests[-1]["tools"])
    assert heard[-1] == ("finish", '{"gist": "Flat"}')


async def test_no_aws_credentials_at_all_get_a_remedy(cloud, monkeypatch):
    monkeypatch.setattr(boto3.Session, "get_credentials", lambda _: None)
    async with cloud("bedrock", GOOD) as (_, model, request):
        with pytest.raises(WayfinderError, match="aws sso login"):
            await model.send(request)


async def test_a_google_key_without_a_project_or_a_grant_gets_a_remedy(cloud, tmp_path):
    async with cloud("vertex", GOOD) as (server, _, request):
        account = json.loads((tmp_path / "account.json").read_text())
        del account["project_id"]
        (tmp_path / "bare.json").write_text(json.dumps(account | {"token_uri": f"{server.url}/revoked"}))
        bare = {"GOOGLE_APPLICATION_CREDENTIALS": "{folder}/bare.json"}
        with pytest.raises(WayfinderError, match="Set ANTHROPIC_VERTEX_PROJECT_ID"):
            async with cloud("vertex", GOOD, **bare):
                pass
        async with cloud("vertex", GOOD, **bare, ANTHROPIC_VERTEX_PROJECT_ID="plots") as (_, model, _):
            with pytest.raises(WayfinderError, match="gcloud auth"):
                await model.send(request)


async def test_bedrock_counts_tokens_only_for_a_plain_model_id(cloud):
    async with cloud("bedrock", GOOD) as (_, model, request):
        assert [fine for fine, _ in await model.probe("anthropic.claude-opus-5-6")] == [True]
        assert [fine for fine, _ in await model.probe(request.model)] == [True, None]


@pytest.mark.parametrize(("name", "module"), [("bedrock", "boto3"), ("vertex", "google")])
def test_a_missing_extra_is_named_before_anything_is_asked(project, tmp_path, name, module):
    script = f"import sys; sys.modules[{module!r}] = None; from orchestrator.cli import main; sys.exit(main())"
    env = environment(name, project.server.url, tmp_path / "kit")
    done = project.cli("run", "plan", "--plain", program=(sys.executable, "-c", script), env=env)
    command = shlex.split(done.stderr.splitlines()[-1])
    assert (done.returncode, done.stdout) == (1, "")
    assert sys.executable in command and command[-1] == f"anthropic[{name}]"
