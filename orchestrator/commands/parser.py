"""Every command and flag. docs/commands.md is generated from this."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from typing import Any, NoReturn

from orchestrator import __version__
from orchestrator.frontends.characters import clean

Arguments = Callable[[argparse.ArgumentParser], object]  # adds some to a command

EFFORT = "a name, the path of a map or its folder, or the URL of its GitHub issue"
PUSH = "push throwaway branches, and share claims through the remote"
TICKET = "a ref, an id, or a unique part of the title"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """The message may quote what was typed."""
        super().error(clean(message))


class _Several(argparse.Action):
    """Takes every word up to the next flag. The last of several may be meant as EFFORT, so `doubtful` keeps it."""

    def __call__(self, parser: argparse.ArgumentParser, args: argparse.Namespace, values: Any, flag: Any = "") -> None:
        setattr(args, self.dest, [*(getattr(args, self.dest) or ()), *values])
        if len(values) > 1:
            args.doubtful = [*args.doubtful, (flag, values[-1])]


def build_parser(first_word: str = "") -> argparse.ArgumentParser:
    """If the command line starts with a command, the others are left out, since building them takes time."""
    parser = _Parser(
        prog="wayfinder",
        description="Turn a loose idea into a map of decisions, and work it until nothing is left open.",
        allow_abbrev=False,
    )
    parser.add_argument("-C", dest="directory", metavar="DIR", default=".", help="work on the project in DIR")
    parser.add_argument("--version", action="version", version=f"wayfinder {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name in [first_word] if first_word in COMMANDS else COMMANDS:
        purpose, groups = COMMANDS[name]
        command = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        for add_to in groups:
            add_to(command)
    return parser


def _argument(name: str, **options: Any) -> Arguments:
    return lambda parser: parser.add_argument(name, **options)


def _switch(name: str, purpose: str) -> Arguments:
    return _argument(name, action="store_true", help=purpose)


_effort = _argument("effort", metavar="EFFORT", help=EFFORT)
_optional_effort = _argument("effort", metavar="EFFORT", nargs="?", help=EFFORT)
_ticket = _argument("ticket", metavar="TICKET", help=TICKET)
_json = _switch("--json", "print JSON and nothing else")
_plain = _switch("--plain", "line mode, for screen readers and scripts")
_by = _argument("--by", metavar="NAME", help="who (git's user.name)")
_push = _argument("--push", action="store_true", default=None, help=PUSH)
_out = _argument("--out", metavar="PATH", help="a file or a folder (beside the map)")


def _running(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--once", action="store_true", help="one ticket that needs you, plus background research")
    parser.add_argument("--ticket", help=f"where to start: {TICKET}")
    parser.add_argument(
        "--browser", action="store_true", help="also serve the plan as a page, to answer and correct there"
    )
    parser.add_argument("--port", type=int, metavar="N", help="the page's port on 127.0.0.1 (any that is free)")


def _not_running(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(browser=False, port=None, once=False, ticket=None, allow_command=None, allow_execution=False)


def _amending(parser: argparse.ArgumentParser) -> None:
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--change", metavar="TEXT", help="amend it, and keep the rest; this calls a model")
    either.add_argument("--answer", metavar="TEXT", help="amend it to this whole answer, with no model; - reads input")
    parser.add_argument("--gist", metavar="TEXT", help="with --answer, its new line in the map")


def _new_ticket(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("title", metavar="TITLE")
    types = ("grilling", "ask-me", "research", "prototype", "task", "design")
    parser.add_argument("--type", type=str.lower, choices=types, default="grilling", help="the type (grilling)")
    parser.add_argument("--question", metavar="Q", required=True, help="the question; - reads standard input")
    parser.add_argument("--mode", type=str.lower, choices=("hitl", "afk"), help="whether it needs a person")
    parser.add_argument("--blocked-by", metavar="TICKET", nargs="+", action="extend", help="tickets that it waits for")


def _display(parser: argparse.ArgumentParser) -> None:
    _plain(parser)
    parser.add_argument("--lang", metavar="CODE", help="the effort's language, such as en or zh")


def _charting(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--idea", metavar="TEXT", help="the loose idea; asked for if absent")
    parser.add_argument(
        "--from", dest="documents", metavar="FILE", nargs="+", action=_Several, help="documents to start from"
    )
    parser.set_defaults(doubtful=())
    depths = ("quick", "normal", "deep")
    parser.add_argument("--depth", choices=depths, help="about 15, 35 or 70 prompts; kept with the map (normal)")
    parser.add_argument("--dir", dest="map_folder", metavar="FOLDER", help="the folder of a new Markdown map")
    parser.add_argument("--layout", choices=("frontmatter", "bullets", "plain"), help="for a new map")
    parser.add_argument("--tracker", choices=("markdown", "github"), help="where a new map is kept (markdown)")


def _model(parser: argparse.ArgumentParser) -> None:
    providers = "anthropic, bedrock, vertex, openai, claude-code or codex"
    parser.add_argument("--provider", metavar="NAME", help=f"{providers} (anthropic)")
    parser.add_argument("--model", metavar="M", help="for all but research (claude-opus-5-6 on anthropic)")


def _research_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--research-model", metavar="M", help="for research (claude-sonnet-5-6 on anthropic)")


def _calling(parser: argparse.ArgumentParser) -> None:
    _display(parser)
    parser.add_argument("--afk", action="store_true", help="never ask; the default without a terminal")
    _model(parser)
    parser.add_argument("--thinking", metavar="LEVEL", help="low, medium or high, for every step (each step's own)")
    parser.add_argument("--budget", metavar="USD", help="spending cap for this run (20)")


def _working(parser: argparse.ArgumentParser) -> None:
    _calling(parser)
    _research_model(parser)
    parser.add_argument("--parallel", metavar="N", help="tickets running alone at once (8)")
    parser.add_argument("--add-dir", metavar="DIR", action="append", help="a further folder that the model may read")
    parser.add_argument("--no-web", action="store_true", default=None, help="no web search or fetch")
    parser.add_argument(
        "--experiments",
        choices=("off", "offline", "online"),
        help="whether models may run code in a sandboxed copy, and with the network (offline)",
    )
    parser.add_argument("--mcp-config", metavar="FILE", help="MCP servers for research, in the mcpServers form")
    parser.add_argument(
        "--allow-tool", metavar="NAME", nargs="+", action=_Several, help="offer these MCP tools, though not read-only"
    )
    _push(parser)


def _permissions(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--allow-command",
        metavar="PREFIX",
        nargs="+",
        action=_Several,
        help="let tasks run commands that start with these words",
    )
    parser.add_argument(
        "--allow-execution", action="store_true", help="let tasks change files on a branch, if Notes permit it too"
    )


COMMANDS: dict[str, tuple[str, list[Arguments]]] = {
    "run": (
        "Chart a map if there is none, then work it. Resumes where it stopped.",
        [_optional_effort, _charting, _running, _working, _permissions],
    ),
    "chart": (
        "Chart a map, finish its first research tickets, and stop.",
        [_effort, _charting, _working, _not_running],
    ),
    "status": (
        "Show progress, what needs you, the fog and the spend. With no name: all efforts.",
        [_optional_effort, _json, _display],
    ),
    "show": ("Show one ticket with its resolution and history.", [_effort, _ticket, _display]),
    "check": (
        "List the map's defects, each with its file, line and remedy.",
        [
            _effort,
            _json,
            _switch("--fix", "make the repairs that need no judgement"),
            _switch("--evidence", "also check citations against the files as they are"),
            _display,
        ],
    ),
    "add": ("Add a ticket.", [_effort, _new_ticket, _display]),
    "link": (
        "Change what a ticket waits for.",
        [
            _effort,
            _ticket,
            _argument(
                "--blocked-by",
                metavar="TICKET",
                nargs="+",
                action="extend",
                required=True,
                help="tickets to add as blockers",
            ),
            _switch("--remove", "take them off instead"),
            _display,
        ],
    ),
    "claim": (
        "Claim a frontier ticket. Of several racing claims, exactly one succeeds.",
        [_effort, _ticket, _by, _push, _display],
    ),
    "release": ("Undo a claim.", [_effort, _ticket, _push, _display]),
    "resolve": (
        "Record an answer. The next run re-scans for it.",
        [
            _effort,
            _ticket,
            _argument("--answer", metavar="TEXT", required=True, help="the answer; - reads standard input"),
            _argument("--gist", metavar="TEXT", help="its line in the map (the answer's first sentence)"),
            _by,
            _push,
            _display,
        ],
    ),
    "drop": (
        "Close a ticket unanswered.",
        [
            _effort,
            _ticket,
            _argument("--reason", metavar="TEXT", required=True, help="why it needs no answer"),
            _switch("--out-of-scope", "list it under Out of scope"),
            _push,
            _display,
        ],
    ),
    "wait": (
        "Make a ticket wait for somebody.",
        [
            _effort,
            _ticket,
            _argument("--for", dest="who", metavar="WHO", required=True, help="who owes the answer"),
            _argument("--assume", metavar="TEXT", help="let what it blocks go ahead on this assumption"),
            _push,
            _display,
        ],
    ),
    "scanned": ("Say that you have done the re-scans that were owed.", [_effort, _display]),
    "questions": (
        "Write what waits on other people as a questionnaire, or read it back.",
        [
            _effort,
            _argument("--read", metavar="FILE", help="the questionnaire, filled in"),
            _argument("--by", metavar="NAME", help="who filled it in (each section's addressee)"),
            _out,
            _display,
        ],
    ),
    "revise": (
        "Reopen a decision, after showing what rests on it, or amend it.",
        [_effort, _ticket, _amending, _calling],
    ),
    "spec": (
        "Fold the live decisions into one document, checked in both directions.",
        [
            _effort,
            _switch("--external", "for outsiders: no links, and you choose what is private"),
            _switch("--no-model", "assemble the decisions as they are written"),
            _out,
            _calling,
        ],
    ),
    "slice": (
        "Cut the spec into thin end-to-end build tickets, for you to review.",
        [
            _effort,
            _argument("--from", dest="spec", metavar="FILE", help="the spec, if it is not beside the map"),
            _argument("--to", choices=("files", "github"), help="a file or an issue for each slice (one file for all)"),
            _out,
            _calling,
        ],
    ),
    "handoff": (
        "Draft one file from which a stranger can take over. You always edit it first.",
        [_effort, _argument("intent", metavar="INTENT", nargs="?", help="what the reader is to do"), _out, _calling],
    ),
    "view": (
        "Save the plan as one self-contained HTML page.",
        [
            _effort,
            _argument("--format", choices=("html", "mermaid"), default="html", help="mermaid gives a diagram instead"),
            _out,
            _display,
        ],
    ),
    "doctor": ("Check the provider, its models, git, GitHub and the folders.", [_model, _research_model, _display]),
    "demo": (
        "Replay a recorded effort through the real loop. It needs no key.",
        [_switch("--fast", "without the pauses for reading"), _plain],
    ),
    "clean": ("Remove our throwaway branches whose content is safe beside the map.", [_effort, _display]),
}
