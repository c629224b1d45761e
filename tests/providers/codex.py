from tests.providers.imitations import REAL, install

CANNOT = ("server_error", "early_eof", "bad_key", "unknown_model") if REAL else ()  # it tries these again by itself
KEY, EXTRA_TOOL = "CODEX_API_KEY", ('--config=web_search="live"',)


def environment(url, folder, added=()):
    path = install("codex", folder, "exec", [f'--config=openai_base_url="{url}/v1"', *added])
    return {"PATH": path, KEY: "dummy-key-for-tests"}
