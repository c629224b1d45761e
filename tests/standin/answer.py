"""python -m tests.standin.answer FOLDER [NUMBER < REPLY]: answers a relayed request, and waits for the next."""

import argparse
import json
import sys
import time
from pathlib import Path

from tests.standin import prompt
from tests.standin.relay import OVER, outline_of, reply_blocks, shown, shown_tool
from tests.standin.replies import text

ABANDONED = 5  # seconds without a sign of its sender, after which a request needs no answer
PAGE = 26_000  # characters; a reader's shell may cut off more
SHORT = 200  # characters; a shorter passage is printed again
TYPES = {"object": dict, "array": list, "string": str, "boolean": bool, "integer": int, "number": (int, float)}


def request_in(folder, number):
    return json.loads((folder / f"{number:03}.request.json").read_bytes())


def send(folder, number, reply):
    """Raises ValueError, and sends nothing, if the API could not have given this reply."""
    path = folder / f"{number:03}.reply.json"
    if not (folder / f"{number:03}.request.json").exists():
        raise ValueError("there is no such request")
    if path.exists():
        raise ValueError("it has been answered already")
    if not reply.strip():
        raise ValueError("standard input was empty")
    tools = {tool["name"]: tool.get("input_schema", {}) for tool in request_in(folder, number).get("tools", [])}
    if not (blocks := reply_blocks(json.loads(reply)) if tools else [text(reply.strip())]):
        raise ValueError("the list is empty")
    for call in (block for block in blocks if block["type"] == "tool_use"):
        if call["name"] not in tools:
            raise ValueError(f"there is no tool {call['name']}; choose from {', '.join(tools)}")
        if found := list(misfits(call["input"], tools[call["name"]], tools[call["name"]], call["name"])):
            raise ValueError("; ".join(found))
    draft = path.with_suffix(".draft")
    draft.write_text(json.dumps(blocks), encoding="utf-8")
    draft.replace(path)


def misfits(value, schema, root, where):
    if "$ref" in schema:
        schema = root["$defs"][schema["$ref"].rpartition("/")[2]]
    kinds = [schema["type"]] if isinstance(schema.get("type"), str) else schema.get("type", [])
    if "anyOf" in schema and all(list(misfits(value, option, root, where)) for option in schema["anyOf"]):
        yield f"{where} fits none of its forms"
    elif kinds and not any(isinstance(value, TYPES.get(kind, type(None))) for kind in kinds):
        yield f"{where} must be of type {' or '.join(kinds)}"
    elif value not in schema.get("enum", [value]):
        yield f"{where} must be one of {schema['enum']}"
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from misfits(item, schema.get("items", {}), root, f"{where}[{index}]")
    elif isinstance(value, dict):
        yield from (f"{where}.{name} is missing" for name in schema.get("required", []) if name not in value)
        for name, item in value.items():
            if name in schema.get("properties", {}):
                yield from misfits(item, schema["properties"][name], root, f"{where}.{name}")
            elif schema.get("additionalProperties") is False:
                yield f"{where}.{name} is not a field"


def pending(folder):
    return sorted(
        int(path.name.partition(".")[0])
        for path in folder.glob("[0-9]*.request.json")
        if time.time() - path.stat().st_mtime < ABANDONED
        and not path.with_name(path.name.replace("request", "reply")).exists()
    )


class Reader:
    """Remembers, in the folder, which request first showed each passage and each state of a conversation."""

    def __init__(self, folder, forget=False):
        self._folder, self._file = folder, folder / ".printed.json"
        self._first = json.loads(self._file.read_bytes()) if self._file.exists() and not forget else {}

    def has_read(self, number):
        return number in self._first.values()

    def page(self, number):
        request = request_in(self._folder, number)
        outline, messages = outline_of(request), request["messages"]
        states = [prompt.digest(outline[: count + 1]) for count in range(1, len(outline))]
        known = max((n for n, state in enumerate(states[:-1], 1) if state in self._first), default=0)
        self._first.setdefault(states[-1], number)
        if known:
            parts = [f"# ===== REQUEST {number}, continuing request {self._first[states[known - 1]]} ====="]
        else:
            system = map(shown, prompt.blocks_of(request.get("system", [])))
            parts = [f"# ===== REQUEST {number}, a new conversation =====", "## ----- system -----"]
            parts += [self._once(passage, number) for passage in system]
            if tools := request.get("tools"):
                parts += ["## ----- tools -----", *(self._once(shown_tool(tool), number) for tool in tools)]
        for index, message in enumerate(messages[known:]):
            blocks = [block for block in prompt.blocks_of(message["content"]) if not prompt.is_thinking(block)]
            if known and index == 0 and message["role"] == "assistant":  # the reader's own reply
                parts += [f"[your call {b['id']}] {b['name']}" for b in blocks if b["type"] == "tool_use"]
            else:
                parts += [f"## ----- {message['role']} -----", *(shown(block) for block in blocks)]
        form = '{"tool": "NAME", "input": {...}}, or a list of such calls' if request.get("tools") else "plain text"
        self._file.write_text(json.dumps(self._first))
        return "\n\n".join([*parts, f"[Answer {number} with {form}.]"])

    def _once(self, passage, number):
        if len(passage) < SHORT or (first := self._first.setdefault(prompt.digest(passage), number)) == number:
            return passage
        return f"[As in request {first}: {' '.join(passage.split())[:60]}…]"


def show(folder, numbers, reader, again):
    """Prints the requests that fit on a page, and names the others."""
    printed, others = 0, []
    for number in numbers:
        if printed > PAGE // 3 or (reader.has_read(number) and not again):
            others.append(number)
            continue
        page, room = reader.page(number), PAGE - printed
        if len(page) > room:
            rest = folder / f"{number:03}.rest.md"
            rest.write_text(page[room:], encoding="utf-8")
            page = f"{page[:room]}\n\n[Request {number} goes on in {rest}. Read that before you answer.]"
        print(page, end="\n\n")
        printed += len(page)
    if others:
        print(f"[Also unanswered: {', '.join(map(str, others))}. Without NUMBER, this command prints what waits.]")


def main(words=None):
    parser = argparse.ArgumentParser(prog="python -m tests.standin.answer", description=__doc__.partition(": ")[2])
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("number", type=int, nargs="?", metavar="NUMBER", help="the request that standard input answers")
    parser.add_argument("--wait", type=float, default=540, metavar="SECONDS", help="how long to wait (540)")
    parser.add_argument("--forget", action="store_true", help="for a new reader: leave out nothing printed before")
    args = parser.parse_args(words)
    if args.number is not None:
        try:
            send(args.folder, args.number, sys.stdin.read())
        except ValueError as error:
            parser.exit(1, f"The reply to request {args.number} was NOT sent: {error}\n")
    deadline = time.monotonic() + args.wait
    while not (args.folder / OVER).exists():
        if numbers := pending(args.folder):
            return show(args.folder, numbers, Reader(args.folder, args.forget), again=args.number is None)
        if time.monotonic() > deadline:
            return print("No request yet. Run this again, without NUMBER.")
        time.sleep(0.2)
    print("The run is over.")


if __name__ == "__main__":
    main()
