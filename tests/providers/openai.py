CANNOT = ()


def environment(url, folder):
    return {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": "dummy-key-for-tests", "WAYFINDER_MODEL": "gpt-6.2-sol"}
