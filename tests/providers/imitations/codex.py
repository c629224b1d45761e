"""Behaves as Codex 0.177.3 was seen to, as far as the provider can tell, once its own retries are used up."""

import binascii
import json
import os
import sys

from common import options, post, read, say

KEY = os.environ.get("CODEX_API_KEY")
STORED = os.path.expanduser("~/.codex/auth.json")
SWITCHES = ["exec", "--skip-git-repo-check", "--ephemeral", "--ignore-user-config", "--ignore-rules", "--json", "-"]
OFF = ("features.shell_tool", "features.view_image", "features.apps", "features.plugins", "features.hooks")
WORDS = {
    "context_length_exceeded": "Codex ran out of room in the model's context window.",
    "server_is_overloaded": "Selected model is at capacity. Please try a different model.",
    "usage_limit_reached": "You\u2019ve hit your usage limit. Upgrade to Pro or try again at Mar 17th, 2030 5:46 PM.",
    "rate_limit_error": "exceeded retry limit, last status: 429 Too Many Requests",
}


def fail(message):
    say(type="error", message=message)
    say(type="turn.failed", error={"message": message})
    sys.exit(1)


def ask(url, body):
    status, _, events = post(f"{url}/responses", KEY, body)
    if status != 200:
        error = next(events)["error"]
        if status == 400:
            fail(json.dumps({"error": error}))
        fail(WORDS.get(error["type"]) or f"unexpected status {status}: {error['message']}, url: {url}/responses")
    for event in events:
        if event["type"] == "response.output_item.done":
            item = event["item"]
        elif event["type"] == "response.failed":
            fail(WORDS.get(event["response"]["error"]["code"], event["response"]["error"]["message"]))
        elif event["type"] == "response.incomplete":
            fail("Incomplete response returned, reason: max_output_tokens")
        elif event["type"] == "response.completed":
            return item, event["response"]["usage"]
    fail("stream disconnected before completion: stream closed before response.completed")


def main():
    given = options(SWITCHES, ["--sandbox", "--output-schema", "--model", "--config"], ["--image"])
    config = {name: json.loads(value) for name, _, value in (pair.partition("=") for pair in given["--config"])}
    (model,) = json.loads(read(config["model_catalog_json"]))["models"]
    assert given["--sandbox"] == ["read-only"] and all(config[name] is False for name in OFF)
    assert not model["apply_patch_tool_type"] and "tool_mode" not in model
    texts = {"developer": read(config["model_instructions_file"]), "user": sys.stdin.buffer.read().decode()}
    items = [{"role": role, "content": [{"type": "input_text", "text": text}]} for role, text in texts.items()]
    for path in given.get("--image", ()):
        with open(path, "rb") as file:
            data = binascii.b2a_base64(file.read(), newline=False).decode()
        url = f"data:image/{path.rpartition('.')[2]};base64,{data}"
        items[-1]["content"].insert(-1, {"type": "input_image", "image_url": url})
    if config["web_search"] == "live":
        items.insert(0, {"type": "additional_tools", "tools": [{"type": "namespace", "name": "web"}]})
    schema = json.loads(read(given["--output-schema"][0]))
    url, body = config["openai_base_url"], {"model": given["--model"][0], "input": items}
    body["reasoning"] = {"effort": config.get("model_reasoning_effort", "medium")}
    say(type="turn.started")
    while True:
        item, usage = ask(url, body | {"text": {"format": {"schema": schema}}})
        if item["type"] == "message":
            break
        commands = json.loads(item["arguments"])
        say(type="item.started", item={"type": "web_search", "query": "", "action": {"type": "other"}})
        results = next(post(f"{url}/alpha/search", KEY, body | {"commands": commands})[2])["results"]
        search = {"query": commands["search_query"][0]["q"], "action": {"type": "search"}, "results": results}
        say(type="item.completed", item={"type": "web_search", **search})
        items.append(item)
    say(type="item.completed", item={"type": "agent_message", "text": item["content"][0]["text"]})
    say(type="turn.completed", usage=usage)


if sys.argv[1:] == ["--version"]:
    print("codex-cli 0.177.3")
elif sys.argv[1:] == ["login", "status"]:
    print("API key configured - sk-dummy***tests" if os.path.exists(STORED) else "Not logged in", file=sys.stderr)
    sys.exit(not os.path.exists(STORED))
elif sys.argv[1:] == ["debug", "models", "--bundled"]:
    say(models=[{"slug": "gpt-6.2-sol", "apply_patch_tool_type": "freeform", "tool_mode": "code_mode_only"}])
else:
    main()
