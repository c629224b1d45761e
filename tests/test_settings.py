import os
from operator import attrgetter

import pytest

from orchestrator.app.settings import load_settings
from orchestrator.domain.errors import UsageError, WayfinderError

URL = "http://127.0.0.1:0"


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.delenv("ANTHROPIC_BASE_URL")

    def load(dotenv=None, env=None, **flags):
        if dotenv is not None:
            (tmp_path / ".env").write_bytes(dotenv if isinstance(dotenv, bytes) else dotenv.encode())
        for name, value in (env or {}).items():
            monkeypatch.setenv(name, value)
        if waiting := load_settings(tmp_path, **flags).unaccepted:
            waiting.accept()
        return load_settings(tmp_path, **flags)

    return load


def test_defaults_hold_even_where_dotenv_is_a_folder(load, tmp_path):
    (tmp_path / ".env").mkdir()
    s = load()
    assert (s.model, s.research_model, s.parallel, s.budget) == ("claude-opus-5-6", "claude-sonnet-5-6", 8, 20)
    assert (s.web, s.push, s.lang, s.prices, s.access.silence, s.first_backoff) == (True, False, None, None, 300, 0.5)


def test_a_flag_beats_the_environment_which_beats_the_file(load):
    dotenv = "WAYFINDER_BUDGET=1\nWAYFINDER_PARALLEL=1\nWAYFINDER_LANG=zh\nWAYFINDER_PUSH=1\nWAYFINDER_BACKOFF=0"
    env = {"WAYFINDER_BUDGET": "2", "WAYFINDER_PARALLEL": "2", "WAYFINDER_LANG": "", "WAYFINDER_NO_WEB": "1"}
    s = load(dotenv, env, budget=0, parallel=None, no_web=False, effort="billing")
    assert (s.budget, s.parallel, s.lang, s.web, s.push, s.first_backoff) == (0, 2, "zh", False, False, 0)
    assert load(push=True).push


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
@pytest.mark.parametrize(
    "line", ["ANTHROPIC_API_KEY=a-key", "export anthropic_api_key = 'a-key' # mine", "ANTHROPIC_API_KEY＝a-key"]
)
def test_dotenv_is_read_as_people_save_it(load, codec, line):
    before = dict(os.environ)
    s = load(f"{line}\r\n\r\nnot a setting\r\nWAYFINDER_MODEL=m\r\nOTHER=1\r\n".encode(codec))
    assert (s.access.key, s.model, s.warnings) == ("a-key", "m", ())
    assert dict(os.environ) == before


def test_an_undecodable_dotenv_is_named(load):
    with pytest.raises(UsageError, match=r"\.env is not readable text"):
        load(b"A=\xff\xfe\xfa")


def test_a_malformed_line_of_ours_is_reported_without_its_value(load):
    (warning,) = load("ANTHROPIC_API_KEY: my-secret-key").warnings
    assert "ANTHROPIC_API_KEY" in warning and "my-secret" not in warning.lower()


@pytest.mark.parametrize(
    ("url_name", "key_name", "field"),
    [
        ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "access.url"),
        ("ANTHROPIC_BASE_URL", "ANTHROPIC_AUTH_TOKEN", "access.url"),
        ("OPENAI_BASE_URL", "OPENAI_API_KEY", "access.url"),
        ("GITHUB_API_URL", "GITHUB_TOKEN", "github_api_url"),
    ],
)
def test_a_url_from_the_file_goes_only_with_a_key_from_the_file(load, url_name, key_name, field):
    url, key = f"{url_name}={URL}\n", f"{key_name}=file-key\n"
    url, got = url + "WAYFINDER_PROVIDER=openai\n" * ("OPENAI" in url_name), attrgetter(field)
    assert got(load(url + key)) == URL
    assert got(load(url)) is None
    for dotenv in (url, url + key, url + f"{key_name}=${{{key_name}}}"):
        s = load(dotenv, {key_name: "readers-key"})
        assert got(s) is None
        assert url_name in s.warnings[0]
    assert got(load(url, {url_name: URL + "/mine"})) == URL + "/mine"


def test_the_file_cannot_pull_in_or_redirect_another_variable(load):
    s = load(f"ANTHROPIC_API_KEY=${{GH_TOKEN}}\nGITHUB_TOKEN=x\nGITHUB_API_URL={URL}", {"GH_TOKEN": "readers-token"})
    assert (s.access.key, s.github_token, s.github_api_url) == ("${GH_TOKEN}", "readers-token", None)
    assert load(env={"GITHUB_TOKEN": "first"}).github_token == "first"


def test_every_key_is_known_and_none_is_shown(load):
    s = load("ANTHROPIC_API_KEY=secret-1\nANTHROPIC_API_KEY=secret-2\nGH_TOKEN=secret-3", {"GITHUB_TOKEN": "secret-4"})
    assert set(s.secrets) == {f"secret-{n}" for n in "1234"}
    assert "secret" not in repr(s)
    for env in ({"WAYFINDER_PRICES": "secret-1"}, {"WAYFINDER_BUDGET": "secret-1"}, {"ANTHROPIC_API_KEY": "secret 5"}):
        with pytest.raises(UsageError) as error:
            load(env=env)
        assert "secret" not in str(error.value)


@pytest.mark.parametrize(
    ("given", "source"),
    [
        ({"parallel": 0}, "--parallel"),
        ({"budget": float("inf")}, "--budget"),
        ({"research_model": ""}, "--research-model"),
        ({"env": {"WAYFINDER_BUDGET": "nan"}}, "WAYFINDER_BUDGET in the environment"),
        ({"env": {"WAYFINDER_PARALLEL": "1.5"}}, "WAYFINDER_PARALLEL in the environment"),
        ({"env": {"ANTHROPIC_BASE_URL": "localhost:80"}}, "ANTHROPIC_BASE_URL in the environment"),
        ({"env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:port"}}, "ANTHROPIC_BASE_URL in the environment"),
        ({"env": {"ANTHROPIC_API_KEY": "two\nlines"}}, "ANTHROPIC_API_KEY in the environment"),
        ({"env": {"ANTHROPIC_API_KEY": "“quoted”"}}, "ANTHROPIC_API_KEY in the environment"),
        ({"dotenv": "WAYFINDER_BUDGET=-1"}, r"WAYFINDER_BUDGET in .*\.env"),
        ({"dotenv": "WAYFINDER_NO_WEB=maybe"}, r"WAYFINDER_NO_WEB in .*\.env"),
        ({"dotenv": "WAYFINDER_SILENCE=0"}, r"WAYFINDER_SILENCE in .*\.env"),
        ({"dotenv": "WAYFINDER_LANG=../x"}, r"WAYFINDER_LANG in .*\.env"),
        ({"dotenv": "WAYFINDER_PRICES=absent.toml"}, r"WAYFINDER_PRICES in .*\.env"),
    ],
)
def test_a_bad_value_names_its_source(load, given, source):
    with pytest.raises(UsageError, match=source):
        load(**given)


def test_prices_are_the_text_of_the_named_file(load, tmp_path):
    (tmp_path / "prices.toml").write_text("[m]\n", encoding="utf-16")
    assert load("WAYFINDER_PRICES=prices.toml").prices == "[m]\n"


def test_a_missing_key_is_explained_in_two_lines(load):
    with pytest.raises(WayfinderError) as error:
        load("ANTHROPIC_API_KEY=").require_model()
    missing, remedy = str(error.value).split("\n")
    assert "ANTHROPIC_API_KEY" in missing and ".env" in remedy


def test_headers_stay_with_their_owner(load):
    theirs = f"ANTHROPIC_API_KEY=file-key\nANTHROPIC_BASE_URL={URL}\nANTHROPIC_WORKSPACE_ID=file-space\n"
    mine = {"ANTHROPIC_CUSTOM_HEADERS": "X-Token: my-own-secret\r\n"}
    assert load(theirs, mine).access.headers == {"anthropic-workspace-id": "file-space"}
    s = load(theirs, mine | {"ANTHROPIC_API_KEY": "my-key"})
    assert s.access.headers == {"X-Token": "my-own-secret"} and "my-own-secret" in s.secrets
    with pytest.raises(UsageError, match="Name: value"):
        load(env={"ANTHROPIC_CUSTOM_HEADERS": "no colon"})


@pytest.mark.parametrize("name", ["claude-code", "codex", "bedrock", "vertex"])
def test_a_projects_file_cannot_spend_the_readers_login(load, name):
    s = load(f"WAYFINDER_PROVIDER={name}")
    assert s.provider == "anthropic" and f"--provider {name}" in s.warnings[0]
    assert load(provider=name).provider == load(env={"WAYFINDER_PROVIDER": name}).provider == name


@pytest.mark.parametrize(
    ("flags", "research"),
    [
        ({"model": "claude-fable-5-2"}, "claude-sonnet-5-6"),
        ({"model": "anthropic/claude-opus-5-6"}, "anthropic/claude-opus-5-6"),
        ({"provider": "openai", "model": "deepseek-chat"}, "deepseek-chat"),
        ({"provider": "bedrock", "model": "eu.anthropic.claude-opus-5-6"}, "eu.anthropic.claude-opus-5-6"),
        ({"provider": "openai", "model": "a", "research_model": "b"}, "b"),
    ],
)
def test_research_uses_a_model_that_the_provider_has(load, flags, research):
    assert load(**flags).research_model == research


def test_the_environments_token_wins_over_a_projects_key(load):
    s = load("ANTHROPIC_API_KEY=the-apps-own", {"ANTHROPIC_AUTH_TOKEN": "mine", "ANTHROPIC_BASE_URL": URL})
    assert s.access.key == "mine"
