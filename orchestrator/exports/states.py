"""Which exports are current, stale or missing. It loads no third-party package.

What judges an export is imported only once one is found, so that `status` starts quickly.
"""

from __future__ import annotations

import os
import re
from pathlib import Path

from orchestrator.disk import path_from, text_of
from orchestrator.domain.map import ExportState, Freshness, Map
from orchestrator.domain.text import one_line
from orchestrator.exports.slices.cut import AcceptedCut, accepted_cut

SPEC, EXTERNAL_SPEC, SLICES = "spec.md", "spec-external.md", "slices.md"
OTHERS = {
    "external-spec": EXTERNAL_SPEC,
    "questions": "questions.md",
    "handoff": "handoff.md",
    "page": "map.html",
    "diagram": "map.mmd",
}


def export_states(root: Path, folder: str, map: Map) -> list[ExportState]:
    cut, spec = accepted_cut(root / folder), f"{folder}/{SPEC}"
    if cut and not os.path.exists(root / spec) and os.path.exists(root / cut.spec):
        spec = cut.spec
    states = [ExportState("spec", _state(root, spec, SPEC, map), spec)]
    states.append(_of_cut(root, cut, spec, map) if cut else _of_slices(root, f"{folder}/{SLICES}", states[0]))
    for kind, name in OTHERS.items():
        path = _latest_handoff(root, folder) if kind == "handoff" else f"{folder}/{name}"
        states.append(ExportState(kind, _state(root, path, name, map), path))
    return states


def _state(root: Path, path: str, name: str, map: Map) -> Freshness:
    if (text := text_of(root / path)) is None:
        return Freshness.MISSING
    from orchestrator.exports.spec.premises import PREMISES, basis, is_behind

    if name.startswith("spec") and PREMISES in text:
        return _current_if(not is_behind(text, map))
    if written := re.findall(r"wayfinder export, format 1, (?:digest \w+, )?map (\w+)", text):
        return _current_if(written[-1] == basis(name, map))
    # It does not say what it was made from, so the files' times decide. A map on GitHub has none.
    try:
        changed = max((root / place).stat().st_mtime for place in (map.location, *(t.location for t in map.tickets)))
        return _current_if((root / path).stat().st_mtime >= changed)
    except OSError:
        return Freshness.STALE


def _of_cut(root: Path, cut: AcceptedCut, main_spec: str, map: Map) -> ExportState:
    fresh = cut.is_of(text_of(root / cut.spec) or "") and _state(root, cut.spec, SPEC, map) is Freshness.CURRENT
    is_there = cut.to == "github" or os.path.exists(root / cut.place)
    flags = ["--to", cut.to] if cut.to in ("files", "github") else []
    if cut.to != "github" and Path(cut.place) != Path(main_spec).with_name("slices" if cut.to else SLICES):
        flags += ["--out", path_from(Path(), root / cut.place)]
    if fresh and Path(cut.spec) != Path(main_spec):
        flags += ["--from", path_from(Path(), root / cut.spec)]
    state = _current_if(fresh and cut.finished) if is_there else Freshness.MISSING
    return ExportState("slices", state, cut.place, tuple(flags))


def _of_slices(root: Path, path: str, spec: ExportState) -> ExportState:
    """With no record of the cut, slices are current while they repeat exactly the requirements of a current spec."""
    if (text := text_of(root / path)) is None:
        return ExportState("slices", Freshness.MISSING, path)
    wanted, repeated = _requirement_lines(text_of(root / spec.location) or ""), _requirement_lines(text)
    return ExportState("slices", _current_if(wanted == repeated and spec.state is Freshness.CURRENT), path)


def _requirement_lines(text: str) -> set[tuple[str, str]]:
    """Each line after its requirement's id. They are only compared, so `status` need not load the Markdown parser."""
    found, id = set(), ""
    for line in filter(str.strip, text.splitlines()):
        if named := re.match(r"- \*\*([RN]\d+)\*\*", line):
            id = named[1]
        elif not line.startswith(" "):
            id = ""
        if id:
            found.add((id, one_line(line.partition(" ← [")[0])))  # format 1 put the links to decisions after it
    return found


def _latest_handoff(root: Path, folder: str) -> str:
    numbers = (path.stem.removeprefix("handoff-") for path in (root / folder).glob("handoff-*.md"))
    last = max((number for number in numbers if number.isdecimal()), key=int, default="")
    return f"{folder}/handoff-{last}.md" if last else f"{folder}/handoff.md"


def _current_if(fresh: bool) -> Freshness:
    return Freshness.CURRENT if fresh else Freshness.STALE
