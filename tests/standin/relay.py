"""A scenario that passes each request to a reader through files, so that prompts can be tried as they stand."""

import base64
import json
import threading
from pathlib import Path

from orchestrator.domain.pictures import pictures_in
from tests.standin import prompt
from tests.standin.replies import Pending, call

HOW = (
    'Answer in {name}.reply.json with {{"tool": "NAME", "input": {{...}}}}, or with a list of such calls and '
    'content blocks, such as {{"type": "text", "text": "..."}}.'
)
OVER = "over"  # a file that tells the reader that no further request will come


class Relay:
    """As a context manager, it marks its folder when the run is over."""

    def __init__(self, folder):
        self._folder = Path(folder)
        self._folder.mkdir(parents=True, exist_ok=True)
        self._lock = threading.Lock()
        self._seen = {
            int(number): outline_of(json.loads(path.read_text(encoding="utf-8")))
            for path in self._folder.glob("*.request.json")
            if (number := path.name.partition(".")[0]).isdecimal()
        }

    def __enter__(self):
        (self._folder / OVER).unlink(missing_ok=True)
        return self

    def __exit__(self, *_):
        (self._folder / OVER).touch()

    def __call__(self, request):
        outline = outline_of(request)
        with self._lock:
            earlier = [number for number, past in self._seen.items() if outline[: len(past)] == past]
            number = continued = max(earlier, key=lambda number: len(self._seen[number]), default=None)
            # A request that comes again, after a retry or a restart, keeps its number and its reply.
            if continued is None or self._seen[continued] != outline:
                number = max(self._seen, default=0) + 1
                known = len(self._seen[continued]) - 1 if continued else 0
                self._save_pictures(request)
                self._write(number, "request.md", _readable(request, number, continued, known))
                self._write(number, "request.json", json.dumps(request, indent=1, ensure_ascii=False))
                self._seen[number] = outline
        return Pending(lambda: self._reply(number))

    def _save_pictures(self, request):
        for picture in pictures_in(request["messages"]):
            (self._folder / _file_of(picture)).write_bytes(base64.b64decode(picture["source"]["data"]))

    def _write(self, number, suffix, content):
        draft = self._folder / f".{number:03}.{suffix}.{threading.get_ident()}"
        draft.write_text(content, encoding="utf-8", errors="replace")
        draft.replace(self._folder / f"{number:03}.{suffix}")

    def _reply(self, number):
        (self._folder / f"{number:03}.request.json").touch()  # shows that its sender still waits
        try:
            blocks = reply_blocks(json.loads((self._folder / f"{number:03}.reply.json").read_bytes()))
        except FileNotFoundError:
            return None
        except ValueError as error:
            # It may only be half written, so keep waiting, and say why in case it is not.
            self._write(number, "problem.txt", f"The reply cannot be used yet: {error}\n")
            return None
        (self._folder / f"{number:03}.problem.txt").unlink(missing_ok=True)
        return blocks


def reply_blocks(given):
    return [_block(item) for item in (given if isinstance(given, list) else [given])]


def _block(item):
    match item:
        case {"tool": str(name), "input": dict(given)}:
            return call(name, **given)
        case {"type": "text", "text": str()} | {
            "type": "web_search_tool_result" | "web_fetch_tool_result",
            "content": _,
        }:
            return item
        case {"type": "tool_use" | "server_tool_use", "name": str(), "input": dict()}:
            return item
    raise ValueError(f"neither a tool call nor a content block: {json.dumps(item)[:200]}")


def outline_of(request):
    """A digest of what precedes the messages, then one of each message."""

    def bare(content):
        return [{**block, "cache_control": None} for block in prompt.blocks_of(content)]

    head = prompt.digest(request["model"], request.get("tools"), bare(request.get("system", [])))
    return [head, *(prompt.digest(message["role"], bare(message["content"])) for message in request["messages"])]


def _readable(request, number, continued, known):
    messages = [_message(message) for message in request["messages"]]
    lines = [f"# Request {number:03} to {request['model']}"]
    if continued:
        lines.append(f"Continues request {continued:03}. Only the last part, headed NEW, differs from it.")
    else:
        lines.append("Starts a conversation. Read all of it.")
    lines.append(HOW.format(name=f"{number:03}"))
    lines += ["# ===== SYSTEM =====", *map(shown, prompt.blocks_of(request.get("system", [])))]
    lines += ["# ===== TOOLS =====", *map(shown_tool, request.get("tools", []))]
    if known:
        lines += ["# ===== EARLIER MESSAGES =====", *messages[:known]]
    return "\n\n".join([*lines, "# ===== NEW =====", *messages[known:]]) + "\n"


def shown_tool(tool):
    detail = json.dumps(tool.get("input_schema", tool), ensure_ascii=False)
    return f"## {tool['name']}\n\n{tool.get('description', 'Run by the API.')}\n\n{detail}"


def _message(message):
    blocks = [block for block in prompt.blocks_of(message["content"]) if not prompt.is_thinking(block)]
    return "\n\n".join([f"## ----- {message['role']} -----", *map(shown, blocks)])


def _file_of(picture):
    return f"picture-{prompt.digest(picture['source'])}.{picture['source']['media_type'].removeprefix('image/')}"


def shown(block):
    match block["type"]:
        case "text":
            return block["text"]
        case "tool_use" | "server_tool_use":
            return f"[call {block['id']}] {block['name']} {json.dumps(block['input'], ensure_ascii=False)}"
        case "image":
            return f"[picture: look at {_file_of(block)} in this folder]"
        case "tool_result":
            head = f"[{'error from' if block.get('is_error') else 'result of'} {block['tool_use_id']}]"
            return "\n".join([head, *map(shown, prompt.blocks_of(block.get("content", [])))])
    return json.dumps(block, ensure_ascii=False)
