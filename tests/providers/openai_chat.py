from tests.providers import openai

CANNOT = ()


def environment(url, folder):
    return openai.environment(url, folder) | {"WAYFINDER_PROVIDER": "openai", "WAYFINDER_MODEL": "gpt-4.1"}
