from tests.providers.imitations import REAL, install

CANNOT = ("early_eof", "unknown_model", "refusal") if REAL else ()  # it may try these once more by itself
KEY, EXTRA_TOOL = "ANTHROPIC_API_KEY", ("--tools", "Read")


def environment(url, folder, added=()):
    own = {"PATH": install("claude", folder, "-p", added), "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    return own | {"ANTHROPIC_BASE_URL": url, KEY: "dummy-key-for-tests"}
