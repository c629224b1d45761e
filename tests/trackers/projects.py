"""Projects for the tracker tests to work on."""

import json
import shutil
from pathlib import Path

from orchestrator.trackers.markdown.find import locate

MAPS = Path(__file__).parent.parent / "maps"
EXAMPLES = sorted(path.parent.name for path in MAPS.glob("*/expected.json"))
LAYOUTS = ("frontmatter", "bullets", "plain")
MAP = """# Shed

## Destination

A plan.

## Notes

## Decisions so far

{decisions}

## Not yet specified

{fog}

## Out of scope

{out_of_scope}
"""


def expected_of(name):
    return json.loads((MAPS / name / "expected.json").read_text(encoding="utf-8"))


def open_example(name, copy_to=None):
    root = MAPS / name if copy_to is None else Path(shutil.copytree(MAPS / name, copy_to / name))
    return locate(root, expected_of(name)["map"], root)


def write(root, files):
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content.encode() if isinstance(content, str) else content)


def map_text(decisions="", fog="", out_of_scope=""):
    return MAP.format(decisions=decisions, fog=fog, out_of_scope=out_of_scope)


def by_hand(root, tickets, **sections):
    """A map in .scratch/shed, with these tickets by file name."""
    write(root / ".scratch/shed", {"map.md": map_text(**sections)} | {f"issues/{n}": t for n, t in tickets.items()})
    return locate(root, "shed", root)


def contents(root):
    """Every file of the project, apart from locks."""
    paths = (path for path in sorted(root.rglob("*")) if path.is_file())
    return {name: (root / name).read_bytes() for p in paths if (name := p.relative_to(root).as_posix())[:5] != "runs/"}
