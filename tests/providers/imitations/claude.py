"""Behaves as Claude Code 2.1.358 was seen to, as far as the provider can tell."""

import json
import os
import sys

from common import options, post, read, say

KEY = os.environ.get("ANTHROPIC_API_KEY")
LOGIN = os.environ.get("CLAUDE_CODE_OAUTH_TOKEN")
SWITCHES = [
    *("-p", "--safe-mode", "--strict-mcp-config", "--disable-slash-commands", "--no-session-persistence"),
    *("--verbose", "--include-partial-messages"),
]
VALUED = [
    *("--tools", "--allowedTools", "--system-prompt-file", "--model", "--max-turns"),
    *("--input-format", "--output-format"),
]
used = {"inputTokens": 0, "outputTokens": 0, "webSearchRequests": 0}


def end(result, is_error=True, **fields):
    say(type="result", subtype="success", is_error=is_error, result=result, modelUsage={"model": used}, **fields)
    sys.exit(int(is_error))


def ask(body, shown=True):
    status, head, events = post(f"{os.environ['ANTHROPIC_BASE_URL']}/v1/messages", KEY or LOGIN, body)
    if "unified-status: rejected" in head and not KEY:
        limit = "You've hit your 5-hour limit · resets Mar 17, 2030, 5:46pm (UTC)"
        end(limit, api_error_status=429, api_error="usage_limit_reached")
    if status != 200:
        if (said := next(events)["error"]["message"]) == "Could not process image":
            removed = [{"type": "text", "text": "API Error: an image could not be processed and was removed."}]
            say(type="assistant", is_api_error_message=True, message={"content": removed})
            end("What the model said without it.", False)
        end(f"API Error: {status} {said}", api_error_status=status)
    blocks = []
    for event in events:
        if shown:
            say(type="stream_event", event=event)
        if event["type"] == "content_block_start":
            blocks.append(event["content_block"] | {"json": ""})
        elif event["type"] == "content_block_delta":
            blocks[-1]["json"] += event["delta"].get("partial_json", "")
            blocks[-1]["text"] = blocks[-1].get("text", "") + event["delta"].get("text", "")
        elif event["type"] == "message_delta":
            used["inputTokens"] += event["usage"]["input_tokens"]
            used["outputTokens"] += event["usage"]["output_tokens"]
        elif event["type"] == "message_stop":
            return [block | {"input": json.loads(block.pop("json") or "{}")} for block in blocks]
    end("API Error: Server error mid-response. The response above may be incomplete.")


def main():
    given = options(SWITCHES, VALUED)
    setup, sent = map(json.loads, sys.stdin.buffer)
    assert sent["client_composed"] and os.environ["CLAUDE_CODE_DISABLE_ATTACHMENTS"] == "1"
    tools = [{"name": "StructuredOutput", "input_schema": setup["request"]["jsonSchema"]}]
    if os.environ.get("CLAUDE_CODE_ENABLE_FINE_GRAINED_TOOL_STREAMING") == "1":
        tools[0]["eager_input_streaming"] = True
    tools += [{"name": name} for name in given["--tools"] if name]
    say(type="system", subtype="init", tools=[tool["name"] for tool in tools], mcp_servers=[])
    system = ("x-anthropic-billing-header: cc_entrypoint=sdk-cli;", read(given["--system-prompt-file"][0]))
    body = {"model": given["--model"][0], "system": [{"type": "text", "text": text} for text in system], "stream": True}
    body["output_config"] = {"effort": os.environ.get("CLAUDE_CODE_EFFORT_LEVEL", "medium")}
    messages = [sent["message"]]
    while True:
        last = ask(body | {"tools": tools, "messages": messages})[-1]
        say(type="assistant", message={"content": [last]})
        if last.get("name") != "WebSearch":
            break
        query = last["input"]["query"]
        search = [{"role": "user", "content": f"Perform a web search for the query: {query}"}]
        found = ask(body | {"tools": [{"name": "web_search"}], "messages": search}, shown=False)
        used["webSearchRequests"] += 1
        results = [*({"content": block["content"]} for block in found if "content" in block), found[-1]["text"]]
        answer = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": last["id"], "content": "Links"}]}
        say(type="user", message=answer, tool_use_result={"query": query, "results": results})
        messages += [{"role": "assistant", "content": [last]}, answer]
    end(last.get("text", ""), False, **{"structured_output": last["input"]} if "name" in last else {})


if sys.argv[1:] == ["--version"]:
    print("2.1.358 (Claude Code)")
elif sys.argv[1:] == ["auth", "status"]:
    say(loggedIn=bool(KEY or LOGIN), apiProvider="firstParty", **{"apiKeySource": "ANTHROPIC_API_KEY"} if KEY else {})
    sys.exit(not (KEY or LOGIN))
else:
    main()
