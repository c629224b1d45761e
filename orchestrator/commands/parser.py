"""Every command and flag. docs/commands.md is generated from this."""

from __future__ import annotations

import argparse
from typing import Any, NoReturn

from orchestrator import __version__
from orchestrator.frontends.characters import clean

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


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="wayfinder",
        description="Turn a loose idea into a map of decisions, and work it until nothing is left open.",
        allow_abbrev=False,
    )
    parser.add_argument("-C", dest="directory", metavar="DIR", default=".", help="work on the project in DIR")
    parser.add_argument("--version", action="version", version=f"wayfinder {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, effort: str | None = "", ticket: bool = False) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        if effort is not None:
            sub.add_argument("effort", metavar="EFFORT", nargs=effort or None, help=EFFORT)
        if ticket:
            sub.add_argument("ticket", metavar="TICKET", help=TICKET)
        return sub

    run = command("run", "Chart a map if there is none, then work it. Resumes where it stopped.", "?")
    _charting(run)
    run.add_argument("--once", action="store_true", help="one ticket that needs you, plus background research")
    run.add_argument("--ticket", help=f"where to start: {TICKET}")
    run.add_argument(
        "--browser", action="store_true", help="also serve the plan as a page, to answer and correct there"
    )
    run.add_argument("--port", type=int, metavar="N", help="the page's port on 127.0.0.1 (any that is free)")
    _working(run)
    _permissions(run)
    chart = command("chart", "Chart a map, finish its first research tickets, and stop.")
    _charting(chart)
    _working(chart)
    chart.set_defaults(browser=False, port=None, once=False, ticket=None, allow_command=None, allow_execution=False)
    status = command("status", "Show progress, what needs you, the fog and the spend. With no name: all efforts.", "?")
    status.add_argument("--json", action="store_true", help="print JSON and nothing else")
    show = command("show", "Show one ticket with its resolution and history.", ticket=True)
    check = command("check", "List the map's defects, each with its file, line and remedy.")
    check.add_argument("--json", action="store_true", help="print JSON and nothing else")
    check.add_argument("--fix", action="store_true", help="make the repairs that need no judgement")
    check.add_argument("--evidence", action="store_true", help="also check citations against the files as they are")
    add = command("add", "Add a ticket.")
    _new_ticket(add)
    link = command("link", "Change what a ticket waits for.", ticket=True)
    link.add_argument(
        "--blocked-by", metavar="TICKET", nargs="+", action="extend", required=True, help="tickets to add as blockers"
    )
    link.add_argument("--remove", action="store_true", help="take them off instead")
    claim = command("claim", "Claim a frontier ticket. Of several racing claims, exactly one succeeds.", ticket=True)
    release = command("release", "Undo a claim.", ticket=True)
    resolve = command("resolve", "Record an answer. The next run re-scans for it.", ticket=True)
    resolve.add_argument("--answer", metavar="TEXT", required=True, help="the answer; - reads standard input")
    resolve.add_argument("--gist", metavar="TEXT", help="its line in the map (the answer's first sentence)")
    drop = command("drop", "Close a ticket unanswered.", ticket=True)
    drop.add_argument("--reason", metavar="TEXT", required=True, help="why it needs no answer")
    drop.add_argument("--out-of-scope", action="store_true", help="list it under Out of scope")
    wait = command("wait", "Make a ticket wait for somebody.", ticket=True)
    wait.add_argument("--for", dest="who", metavar="WHO", required=True, help="who owes the answer")
    wait.add_argument("--assume", metavar="TEXT", help="let what it blocks go ahead on this assumption")
    scanned = command("scanned", "Say that you have done the re-scans that were owed.")
    questions = command("questions", "Write what waits on other people as a questionnaire, or read it back.")
    questions.add_argument("--read", metavar="FILE", help="the questionnaire, filled in")
    questions.add_argument("--by", metavar="NAME", help="who filled it in (each section's addressee)")
    for signed in (claim, resolve):
        signed.add_argument("--by", metavar="NAME", help="who (git's user.name)")
    for shared in (claim, release, resolve, drop, wait):
        shared.add_argument("--push", action="store_true", default=None, help=PUSH)
    revise = command("revise", "Reopen a decision, after showing what rests on it, or amend it.", ticket=True)
    amending = revise.add_mutually_exclusive_group()
    amending.add_argument("--change", metavar="TEXT", help="amend it, and keep the rest; this calls a model")
    amending.add_argument(
        "--answer", metavar="TEXT", help="amend it to this whole answer, with no model; - reads input"
    )
    revise.add_argument("--gist", metavar="TEXT", help="with --answer, its new line in the map")
    _calling(revise)
    spec = command("spec", "Fold the live decisions into one document, checked in both directions.")
    spec.add_argument("--external", action="store_true", help="for outsiders: no links, and you choose what is private")
    spec.add_argument("--no-model", action="store_true", help="assemble the decisions as they are written")
    cut = command("slice", "Cut the spec into thin end-to-end build tickets, for you to review.")
    cut.add_argument("--from", dest="spec", metavar="FILE", help="the spec, if it is not beside the map")
    cut.add_argument("--to", choices=("files", "github"), help="a file or an issue for each slice (one file for all)")
    handoff = command("handoff", "Draft one file from which a stranger can take over. You always edit it first.")
    handoff.add_argument("intent", metavar="INTENT", nargs="?", help="what the reader is to do")
    view = command("view", "Save the plan as one self-contained HTML page.")
    view.add_argument("--format", choices=("html", "mermaid"), default="html", help="mermaid gives a diagram instead")
    for export in (spec, cut, handoff, view, questions):
        export.add_argument("--out", metavar="PATH", help="a file or a folder (beside the map)")
        (_display if export in (view, questions) else _calling)(export)
    doctor = command("doctor", "Check the provider, its models, git, GitHub and the folders.", None)
    _model(doctor)
    _research_model(doctor)
    demo = command("demo", "Replay a recorded effort through the real loop. It needs no key.", None)
    demo.add_argument("--fast", action="store_true", help="without the pauses for reading")
    demo.add_argument("--plain", action="store_true", help="line mode, for screen readers and scripts")
    clean = command("clean", "Remove our throwaway branches whose content is safe beside the map.")
    for modelless in (status, show, check, add, link, claim, release, resolve, drop, wait, scanned, doctor, clean):
        _display(modelless)
    return parser


def _new_ticket(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("title", metavar="TITLE")
    types = ("grilling", "ask-me", "research", "prototype", "task", "design")
    parser.add_argument("--type", type=str.lower, choices=types, default="grilling", help="the type (grilling)")
    parser.add_argument("--question", metavar="Q", required=True, help="the question; - reads standard input")
    parser.add_argument("--mode", type=str.lower, choices=("hitl", "afk"), help="whether it needs a person")
    parser.add_argument("--blocked-by", metavar="TICKET", nargs="+", action="extend", help="tickets that it waits for")


def _display(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--plain", action="store_true", help="line mode, for screen readers and scripts")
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
    parser.add_argument("--push", action="store_true", default=None, help=PUSH)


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
