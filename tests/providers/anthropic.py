CANNOT = ()


def environment(url, folder):
    return {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "dummy-key-for-tests"}
