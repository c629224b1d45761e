"""The command reference and the loop's diagram are generated. `python -m tests.test_docs` renews them."""

import argparse
import re

from orchestrator.commands.parser import build_parser
from orchestrator.engine.loop import graph
from tests.project import CHECKOUT

PAGE = CHECKOUT / "docs/commands.md"
ARCHITECTURE = CHECKOUT / "docs/architecture.md"
MARK = "<!-- Generated from the parser by `python -m tests.test_docs`. -->\n"


def reference():
    (commands,) = (action for action in build_parser()._actions if isinstance(action, argparse._SubParsersAction))
    lines, flags = ["| Command | Does |", "|---|---|"], {}
    for name, parser in commands.choices.items():
        words = [f"[{a.metavar}]" if a.nargs == "?" else a.metavar for a in parser._actions if not a.option_strings]
        lines.append(f"| `{' '.join([name, *words])}` | {parser.description} |")
        for action in (action for action in parser._actions[1:] if action.option_strings):
            value = "" if action.nargs == 0 else action.metavar or "\\|".join(action.choices or [action.dest.upper()])
            value += "…" if action.nargs == "+" else ""
            flags.setdefault((f"{action.option_strings[0]} {value}".strip(), action.help), []).append(name)
    lines += ["", "| Flag | Meaning | Commands |", "|---|---|---|"]
    lines += [f"| `{flag}` | {meaning} | {', '.join(names)} |" for (flag, meaning), names in flags.items()]
    return "\n".join(lines) + "\n"


def renewed():
    return PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK + "\n" + reference()


def redrawn():
    edges = graph.build().compile().get_graph().edges
    lines = [f"  {edge.source} {'-.->' if edge.conditional else '-->'} {edge.target}" for edge in edges]
    diagram = "\n".join(["```mermaid", "flowchart LR", *lines, "```"])
    return re.sub(r"(?s)```mermaid\n.*?```", diagram, ARCHITECTURE.read_text(encoding="utf-8"), count=1)


def test_the_diagram_matches_the_graph():
    assert "wait --> write_resolution" in ARCHITECTURE.read_text(encoding="utf-8") == redrawn()


def test_the_command_reference_matches_the_parser():
    assert PAGE.read_text(encoding="utf-8") == renewed()


def test_links_between_pages_lead_somewhere():
    for page in (CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md")):
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


if __name__ == "__main__":
    PAGE.write_text(renewed(), encoding="utf-8")
    ARCHITECTURE.write_text(redrawn(), encoding="utf-8")
