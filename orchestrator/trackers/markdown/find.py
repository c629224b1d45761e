"""Finds the maps in a project, and the place for a new one. Nothing here writes."""

from __future__ import annotations

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from orchestrator.domain.encoding import skim
from orchestrator.domain.errors import AmbiguousEffort, NoSuchEffort, UnreadableMap, UsageError, WayfinderError
from orchestrator.domain.text import Text, fold
from orchestrator.run_folders import SPARE, USUAL
from orchestrator.trackers.brief import is_brief
from orchestrator.trackers.document import Document
from orchestrator.trackers.files import NEVER_ENTERED, folder_name, inside
from orchestrator.trackers.mapbody import MapBody
from orchestrator.trackers.markdown import places
from orchestrator.trackers.markdown.places import LAYOUTS, MAP_FILES, Layout, effort_name, is_home, own_name
from orchestrator.trackers.markdown.tracker import MarkdownTracker
from orchestrator.trackers.sites import unpublished
from orchestrator.trackers.words import map_role

# An effort may have one of these names, so they are entered inside a folder of efforts.
SELDOM_ENTERED = {
    *("vendor", "third_party", "target", "dist", "build", "out", "coverage", "venv", "Pods", "worktrees"),
    *(USUAL, SPARE),
    *("test", "tests", "testdata", "fixtures", "__fixtures__", "templates", "skills"),
    *(".venv", ".tox", ".nox", ".cache", ".next", ".nuxt", ".gradle", ".terraform", ".yarn", ".pnpm-store"),
}
FOREIGN_MARKS = {".git", "pyvenv.cfg", "CACHEDIR.TAG"}  # another checkout, an environment, a cache
MAX_DEPTH = 8
SNIFFED_BYTES = 256 * 1024


def discover(root: Path) -> list[MarkdownTracker]:
    return [MarkdownTracker(root, path) for path in sorted(set(_walk(root, "")))]


def locate(root: Path, name: str, cwd: Path) -> MarkdownTracker | None:
    """By name, or by the path of a map or its folder."""
    if not name.strip() or "\0" in name:
        return None
    is_path = "/" in name or os.sep in name or name in (".", "..") or name.lower().endswith(".md")
    found = _by_path(root, name, cwd) if is_path else []
    found = found or _by_name(root, name.rstrip("/")) or _by_path(root, name, cwd)
    if len(found) > 1:
        listed = "".join(f"\n  {tracker.path}" for tracker in found)
        raise AmbiguousEffort(
            Text("“{name}” fits several maps. Name one by its path:{listed}", name=name, listed=listed)
        )
    return found[0] if found else None


def near_misses(root: Path, name: str) -> list[MarkdownTracker]:
    """The efforts that a name may be a slip for, likeliest first."""
    from difflib import SequenceMatcher

    def likeness(tracker: MarkdownTracker) -> float:
        wanted, known = ("".join(filter(str.isalnum, fold(text))) for text in (name, tracker.effort))
        shorter, longer = sorted((wanted, known), key=len)
        part = len(shorter.encode()) >= 4 and shorter in longer
        return max(SequenceMatcher(None, wanted, known).ratio(), 0.75 * part)

    scored = [(likeness(tracker), tracker) for tracker in discover(root)]
    return [tracker for score, tracker in sorted(scored, key=lambda pair: -pair[0]) if score >= 0.75]


def plan(root: Path, name: str, layout: str | None, package: str | None = None) -> MarkdownTracker:
    """A tracker for a map that does not exist yet: in that package, in none if it is "", or where most maps are."""
    name = folder_name(name)
    if layout is not None and layout not in LAYOUTS:
        raise UsageError(Text("There is no layout “{name}”. Choose frontmatter, bullets or plain.", name=layout))
    options = [(home, kind) for home, kind in _homes_in_use(root) if package in (None, package_of(root, home))]
    options += [(posixpath.join(package or "", default.home), default) for default in LAYOUTS.values()]
    usual = [(_path_in(root, home, name, kind), kind) for home, kind in options]
    paths = [(_path_in(root, unpublished(root, home), name, kind), kind) for home, kind in options]
    begun = [(path, kind) for path, kind in (*paths, *usual) if os.path.exists(root / places.unfinished(path))]
    for path, kind in (*begun, *paths):
        if layout in (None, kind.name) and _can_hold(root, path, name):
            return MarkdownTracker(root, _real(root, root / path) or path, kind)
    raise UsageError(Text("There is no room in this project for a map called “{name}”. Try another name.", name=name))


def plan_in(root: Path, name: str, layout: str | None, folder: Path) -> MarkdownTracker:
    """A map is known by its folder's name, so in a folder of another name it gets one of its own."""
    name, kind = folder_name(name), LAYOUTS[layout or "frontmatter"]
    if (home := _real(root, folder)) is None:
        raise UsageError(Text("{path} is outside the project. Use -C to work on another one.", path=str(folder)))
    homes = (home, f"{home}/wayfinder")  # a name as common as "plan" counts only in a folder of efforts
    for path in (f"{home}/{kind.map_file}", *(_path_in(root, each, name, kind) for each in homes)):
        path = posixpath.normpath(path)
        if _can_hold(root, path, name) and _is_reached(root, path) and not os.path.lexists(root / path):
            return MarkdownTracker(root, path, kind)
    raise UsageError(Text("A map in {path} would not be found again by its name. Give another --dir.", path=home))


def planned_at(root: Path, name: str, layout: str | None, path: str) -> MarkdownTracker | None:
    """The map that was to be written at this path, if one can be."""
    kinds = [kind for kind in LAYOUTS.values() if layout in (None, kind.name) and path.endswith(f"/{kind.map_file}")]
    return MarkdownTracker(root, path, kinds[0]) if kinds and _can_hold(root, path, name) else None


def _is_reached(root: Path, path: str) -> bool:
    """Whether the search for maps would come to it."""
    folder = ""
    for step in path.split("/")[:-1]:
        if not _is_entered(folder, step) or (root / folder / step).is_file():
            return False
        folder = posixpath.join(folder, step)
        if not is_home(folder) and any(os.path.lexists(root / folder / mark) for mark in FOREIGN_MARKS):
            return False
    return True


def package_at(root: Path, here: Path) -> str:
    """The package that holds this folder, if a map kept there would be found again."""
    package = package_of(root, here.relative_to(root).as_posix())
    steps = package.split("/")
    entered = all(_is_entered("/".join(steps[:at]), step) for at, step in enumerate(steps))
    return package if entered and len(steps) < MAX_DEPTH - 2 else ""


def _walk(root: Path, folder: str, in_effort: bool = False) -> Iterator[str]:
    try:
        with os.scandir(root / folder) as scan:
            entries = {entry.name: entry.is_dir(follow_symlinks=False) for entry in scan}
    except OSError:
        return
    if folder and not FOREIGN_MARKS.isdisjoint(entries) and not is_home(folder):
        return
    maps = _maps_among(root, folder, [name for name, is_dir in entries.items() if not is_dir], in_effort)
    yield from maps
    for name in (name for name, is_dir in entries.items() if is_dir and _is_entered(folder, name)):
        yield from _walk(root, posixpath.join(folder, name), bool(maps))


def _is_entered(folder: str, name: str) -> bool:
    skipped = name in NEVER_ENTERED or name == ".private" or (name in SELDOM_ENTERED and not is_home(folder))
    return not skipped and folder.count("/") < MAX_DEPTH


def _maps_among(root: Path, folder: str, names: Sequence[str], in_effort: bool = False) -> list[str]:
    """In a folder of efforts a map may have any name; elsewhere its name must say what it is."""
    names = [name for name in names if name.lower().endswith(".md") and not name.startswith(".")]
    any_name = is_home(folder) and not in_effort and not any(name.lower() in MAP_FILES for name in names)
    likely = (name for name in names if any_name or "map" in name.lower() or "wayfinder" in name.lower())
    paths = (posixpath.join(folder, name) for name in likely if any_name or own_name(name) != name[:-3])
    return [real for path in paths if (real := _real(root, root / path)) and _is_map(root, real)]


def _is_map(root: Path, path: str) -> bool:
    try:
        if not (root / path).is_file():
            return False
        with open(root / path, "rb") as file:
            data = file.read(SNIFFED_BYTES)
    except OSError:
        return not own_name(path)  # loading it will say what is wrong
    text = skim(data).replace("\0", "")
    if is_brief(path, text):
        return False
    document = Document(text)
    roles = {map_role(name, level) for _, level, name in document.headings()} - {""}
    if not own_name(path) and "destination" not in roles and _has_ticket_folder(root, path):
        roles |= {section.role for section in MapBody(document).sections} - {""}
    if own_name(path):
        return {"destination", "decisions"} <= roles
    return len(roles) > 1 or "destination" in roles


def _has_ticket_folder(root: Path, path: str) -> bool:
    """Without one, five headings that we cannot read do not make a map."""
    return any((root / path).with_name(name).is_dir() for name in ("tickets", "issues", "wayfinder"))


def _not_a_map(path: str) -> NoSuchEffort:
    return NoSuchEffort(
        Text(
            "{path} is not read as a map, since it lacks the headings “## Destination” and “## Decisions so far”. "
            "In another language, call it map.md, keep all five headings in their order, and put tickets/ beside it.",
            path=path,
        )
    )


def _real(root: Path, path: Path) -> str | None:
    """From the root, with symbolic links followed, so that one map has one path. None if that leaves the project."""
    if not inside(path, root):
        return None
    return Path(os.path.realpath(path)).relative_to(os.path.realpath(root)).as_posix()


def _by_name(root: Path, name: str) -> list[MarkdownTracker]:
    trackers, wanted = discover(root), fold(name)
    named = [t for t in trackers if wanted in (fold(t.effort), fold(posixpath.basename(t.folder)))]
    if named:
        return [t for t in named if not own_name(t.path) or wanted == fold(t.effort)] or named
    # A map that sits straight in .scratch or the like has no name of its own, so it also answers to these.
    nameless = [t for t in trackers if t.effort.lower() in places.GENERIC]
    return [t for t in nameless if wanted in (fold(root.resolve().name), fold(_title(t)))]


def _title(tracker: MarkdownTracker) -> str:
    try:
        return tracker.title
    except UnreadableMap:
        return ""


def _by_path(root: Path, name: str, cwd: Path) -> list[MarkdownTracker]:
    target = next((path for path in (cwd / name, root / name) if os.path.exists(path)), None)
    if target is None:
        return []
    if (path := _real(root, target)) is None:
        raise UsageError(Text("{path} is outside the project. Use -C to work on another one.", path=name))
    if target.is_dir():
        folder = "" if path == "." else path
        maps = _maps_among(root, folder, places.listing(root, folder)[0])
        maps = [map for map in maps if not own_name(map)] or maps
    else:
        maps = [path] if _is_map(root, path) else []
        if not maps and path.lower().endswith(".md"):
            raise _not_a_map(path)
    return [MarkdownTracker(root, map) for map in sorted(set(maps))]


def _homes_in_use(root: Path) -> list[tuple[str, Layout]]:
    """Where the project keeps its efforts and in which layout, commonest first."""
    homes: Counter[tuple[str, Layout]] = Counter()
    for tracker in discover(root):
        folder = posixpath.dirname(tracker.path)
        parent = posixpath.dirname(folder)
        try:
            layout = tracker.layout
        except WayfinderError:
            continue
        home = folder if is_home(folder) and not is_home(parent) else parent
        homes[home or layout.home, layout] += 1
    return [home for home, _ in homes.most_common()]


def _path_in(root: Path, home: str, name: str, layout: Layout) -> str:
    if layout.name == "bullets":
        numbered = [m for folder in places.listing(root, home)[1] if (m := re.fullmatch(r"(\d{1,3})-(.+)", folder))]
        number = max((int(match[1]) for match in numbered), default=0) + 1
        name = next((match[0] for match in numbered if fold(match[2]) == fold(name)), f"{number:02}-{name}")
    return f"{home}/{name}/{layout.map_file}"


def _can_hold(root: Path, path: str, name: str) -> bool:
    """Whether a map there would be found under this name, and take nothing from a map above it."""
    folder = posixpath.dirname(path)
    home, own = posixpath.split(folder)
    nested = any(file.lower() in MAP_FILES for file in places.listing(root, home)[0])
    taken = nested and own.lower() in places.TICKET_FOLDERS | places.ATTACHMENTS
    found = _is_entered(home, own) and fold(effort_name(path)) == fold(name)
    return found and not taken and inside(root / path, root) and not (root / folder).is_file()


MANIFESTS = (
    *("package.json", "deno.json", "pyproject.toml", "setup.py", "Cargo.toml", "go.mod", "pom.xml", "build.gradle"),
    *("build.gradle.kts", "composer.json", "Gemfile", "mix.exs", "pubspec.yaml", "Package.swift"),
)
SUFFIXES = (".csproj", ".fsproj", ".gemspec", ".cabal")


def package_of(root: Path, path: str) -> str:
    """The nearest folder at or above a path that has a manifest of its own. Nothing if that is the root."""
    for folder in (PurePosixPath(path), *PurePosixPath(path).parents)[:-1]:
        if folder.name in ("doc", "docs"):  # a documentation site has a manifest too, and is where maps usually are
            continue
        try:
            if any(name in MANIFESTS or name.endswith(SUFFIXES) for name in os.listdir(root / folder)):
                return folder.as_posix()
        except OSError:
            continue
    return ""
