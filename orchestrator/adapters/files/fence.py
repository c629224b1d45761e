"""Which paths a model may see, in the project and in what else the person has opened.

A path must pass both as it is written and as its links resolve.
"""

from __future__ import annotations

import contextlib
import fnmatch
import os
import re
from collections import deque
from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from orchestrator.adapters.files.ignore import PRIVATE_LIST, IgnoreFiles, InheritedRules, Parts, git_exclude_files
from orchestrator.adapters.project import find_root
from orchestrator.disk import path_from
from orchestrator.domain.errors import PathClosed, ToolRefused
from orchestrator.domain.text import Text, fold, shorten
from orchestrator.run_folders import SPARE, USUAL, run_folders

_KEYS = """
    .env* *.env .flaskenv .dev.vars *.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.keytab *.kdbx *.gpg
    id_rsa* id_dsa* id_ecdsa* id_ed25519* .ssh .gnupg .aws .azure .kube kubeconfig .docker .dockercfg
    .netrc _netrc .npmrc .pypirc .pgpass .my.cnf .s3cfg .boto .htpasswd .git-credentials .vault-token
    .credentials* .secret* secrets *.secret *.secrets *.tfstate *.tfstate.* *.tfvars *.tfvars.json
    *credentials.json credentials.y*ml credentials.toml credentials.ini credentials.txt credentials.csv
    secrets.json secrets.y*ml secrets.toml secrets.ini secrets.txt client_secret*.json service[-_]account*.json
"""
_COPIES = r"ba?k|backup|bkp|old|new|orig|original|saved?|sw[a-p]|te?mp|copy|prev|rej|disabled|副本"
_STAGES = r"local|dev|development|test|testing|ci|qa|uat|stage|staging|preview|sandbox|preprod|prod|production|live"
_ADDITION = re.compile(rf"(?<=[^._ -])(?:[._ -]{{1,3}}(?:(?:{_COPIES}|{_STAGES})\d*+|\d++|~\d++~|\(\d++\)))(?![^._ -])")
_LEAD = re.compile(rf"(?:(?:copy of|{_COPIES}|{_STAGES})\d*+[._ -]{{1,3}})*+")
_TEMPLATE = re.compile(
    r".*[._-](?:example|sample|template|tmpl|tpl|dist)|(?:.*[._-])?(?:example|sample|template)\.(?:env|json|ya?ml|toml)"
)
_SOURCE = """
    py pyi ipynb js jsx mjs cjs ts tsx mts cts map vue svelte astro html css scss go rs c h cc cpp hpp m mm swift java
    kt kts scala groovy gradle cs fs csproj rb erb php pl pm lua r jl dart ex exs erl hs ml clj cljs el nix zig nim sh
    bash zsh fish nu ps1 bat cmake mk tf sql proto graphql md mdx rst adoc svg png jpg
"""
_MANIFESTS = ("env", "env.json", "env.yml", "env.yaml", "env.toml")  # a program, or a list of packages

PRIVATE_FOLDER = ".private"
HISTORY = ".git .hg .svn .jj"
_DEPENDENCIES = """
    node_modules bower_components vendor .venv venv site-packages __pycache__ .tox .nox .mypy_cache .pytest_cache
    .ruff_cache .gradle .terraform .yarn .pnpm-store .next .nuxt
"""

_OUTSIDE = "it is outside the project. Give a path from the project's root, such as README.md."
_PRIVATE = "files like it may hold keys, and are never shown. Look in the code or the documentation instead."
_CONFIDED = "it holds what the person keeps private. Go on without it."
_INTERNAL = "it holds version history or run records, not the project's content. Use list_files to see what is open."
_DEPENDENCY = "it holds installed or generated files. Read the project's manifest or the library's documentation."
_IGNORED = "the project's ignore rules cover it. Use list_files to see what is open."
_UNREADABLE_RULES = "the ignore rules that apply to it cannot be read. Go on without it."
_HIDDEN = "it is part of the map. Use open_ticket to read a ticket."
_FOR_THE_PERSON = {
    _OUTSIDE: Text("it leads outside the project"),
    _PRIVATE: Text("files like it may hold keys"),
    _CONFIDED: Text("what is in a .private folder stays private"),
    _INTERNAL: Text("it holds version history or run records"),
    _DEPENDENCY: Text("it holds installed or generated files"),
    _IGNORED: Text("an ignore file covers it"),
    _UNREADABLE_RULES: Text("the ignore rules that apply to it cannot be read"),
    _HIDDEN: Text("it holds a decision that was changed"),
}
INSTALLED, OUTSIDE = _FOR_THE_PERSON[_DEPENDENCY], _FOR_THE_PERSON[_OUTSIDE]  # two values of PathClosed.why


def _any_of(globs: str) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, globs.split())))


_LISTED = _any_of(_KEYS)


class Entry(NamedTuple):
    parts: Parts
    real: Path
    is_folder: bool

    @property
    def name(self) -> str:
        # A file name that is not valid Unicode could not be sent to the model.
        return "/".join(self.parts).encode(errors="replace").decode() + ("/" if self.is_folder and self.parts else "")


class Fence:
    """The rules as they stand now. One is made for each call, so that an edit to an ignore file counts at once."""

    def __init__(
        self,
        root: Path,
        hidden: Iterable[str] = (),
        git_excludes: Sequence[Path] | None = (),
        opened: tuple[Path, Path] | None = None,
        copy_of: Path | None = None,
    ) -> None:
        """With `git_excludes` None, git's ignore rules do not apply.

        `opened` is what the person named, as it resolves and as written. It inherits the rules from above `root`.
        `copy_of` is the project, if `root` is a working copy of it. Then what either one's rules close is closed.
        """
        self._root = root
        self._hidden = {_folded(form) for path in hidden for form in _forms(root, path) if form}
        self._history, self._dependencies = map(_any_of, (HISTORY, _DEPENDENCIES))
        tops = [root, copy_of] if copy_of else [root]
        try:
            self._inherited = InheritedRules(*opened) if opened else None
            self._ignores = [IgnoreFiles(top, PRIVATE_LIST, fold_case=True) for top in tops]
            if git_excludes is not None:
                self._ignores += [IgnoreFiles(top, ".gitignore", _ignores_case(top), git_excludes) for top in tops]
            self._linked_keys = {form for top in tops for form in _linked_keys(top)}
        except OSError as error:
            raise ToolRefused(f"No file can be opened: {error.filename} cannot be read. Go on without.") from error
        linked = (folder for folder in run_folders(root) if folder.is_symlink() or folder.parent.is_symlink())
        self._records = {(USUAL,), *(_folded(form) for folder in linked for form in _forms(root, str(folder)) if form)}

    def admit(self, path: str, called: str = "") -> Entry:
        """The entry that a model's path names, which need not exist. Raises ToolRefused."""
        written, resolved = _forms(self._root, path)
        if written is None or resolved is None:
            raise closed(called or path, _OUTSIDE)
        if self._inherited and self._inherited.close_all:
            raise closed(called or path, _IGNORED)
        real = self._root.joinpath(*resolved)
        is_folder = os.path.isdir(real)
        for parts in dict.fromkeys((written, resolved)):
            for depth in range(1, len(parts) + 1):
                if reason := self._objection(parts[:depth], is_folder or depth < len(parts)):
                    raise closed(called or path, reason)
        return Entry(resolved, real, is_folder)

    def walk(self, top: Entry, but: Container[Path] = ()) -> Iterator[Entry]:
        """The open folders and regular files below `top`, shallowest first. Links to folders are not followed."""
        folders = deque([top])
        while folders:
            folder = folders.popleft()
            try:
                with os.scandir(folder.real) as scan:
                    children = sorted(scan, key=lambda child: child.name)
            except OSError:
                continue
            for child in children:
                if (entry := self._child((*folder.parts, child.name), child)) and entry.real not in but:
                    yield entry
                    if entry.is_folder and not child.is_symlink():
                        folders.append(entry)

    def _child(self, parts: Parts, child: os.DirEntry[str]) -> Entry | None:
        try:
            if not (child.is_dir() or child.is_file()):
                return None
            if child.is_symlink():
                return self.admit("./" + "/".join(parts))._replace(parts=parts)
        except (OSError, ToolRefused):
            return None
        return None if self._objection(parts, child.is_dir()) else Entry(parts, Path(child.path), child.is_dir())

    def _objection(self, parts: Parts, is_folder: bool) -> str | None:
        """Why this entry is closed, given that its folder is open."""
        folded = _folded(parts)
        name = folded[-1].rstrip(". ")  # Windows opens ".git." as ".git"
        if name == PRIVATE_FOLDER:
            return _CONFIDED
        if may_hold_keys(name, is_folder) or folded in self._linked_keys:
            return _PRIVATE
        if self._history.match(name) or name == SPARE or folded in self._records:
            return _INTERNAL
        if folded in self._hidden:
            return _HIDDEN
        if is_folder and (self._dependencies.match(name) or os.path.exists(self._root.joinpath(*parts, "pyvenv.cfg"))):
            return _DEPENDENCY
        try:
            if self._inherited and self._inherited.ignores(self._root.joinpath(*parts), is_folder):
                return _IGNORED
            return _IGNORED if any(files.ignores(parts, is_folder) for files in self._ignores) else None
        except OSError:
            return _UNREADABLE_RULES


class Place(NamedTuple):
    """A folder or file that is open, with the folder whose ignore rules govern it."""

    path: Path
    root: Path
    git_excludes: Sequence[Path] | None  # None: git's rules do not apply
    written: Path | None = None  # as the person named it; None for the project
    copy_of: Path | None = None  # the project, if this is a task's working copy

    def fence(self, hidden: Sequence[str] = ()) -> Fence:
        opened = (self.path, self.written) if self.written else None
        return Fence(self.root, hidden, self.git_excludes, opened, self.copy_of)


class Fences:
    """Answers as a Fence does, with every name given from the project's root."""

    def __init__(self, project: Place, others: Sequence[Place], hidden: Sequence[str]) -> None:
        self._project = project
        self._places = sorted((project, *others), key=lambda place: -len(place.path.parts))
        self._hidden = [str(project.path / path) for path in hidden]
        self._fences: dict[Path, Fence] = {}

    def admit(self, path: str) -> Entry:
        full = Path(os.path.normpath(self._project.path / (os.path.expanduser(path) if path[:2] == "~/" else path)))
        place = self._holding(full)
        if place is None and "\0" not in path:  # it may be written by way of a link, as /tmp is on a Mac
            place = self._holding(full := Path(os.path.realpath(full)))
            place = None if place is self._project else place
        if place is None:
            raise closed(path, _OUTSIDE)
        entry = self._fence(place).admit(str(full), called=path)
        if (holder := self._holding(entry.real)) is None:
            raise closed(path, _OUTSIDE)
        return self._named(place, entry) if holder is place else self.admit(str(entry.real))

    def walk(self, top: Entry) -> Iterator[Entry]:
        place = self._holding(top.real) or self._project
        inner = {other.path for other in self._places if other.path.is_relative_to(place.path)} - {place.path}
        start = top._replace(parts=top.real.relative_to(place.root).parts)
        for entry in self._fence(place).walk(start, but=inner):
            if place is self._project or self._holding(entry.real) is place:
                yield self._named(place, entry)

    def everything(self) -> Iterator[Entry]:
        """The project first."""
        for place in sorted(self._places, key=lambda place: place is not self._project):
            with contextlib.suppress(ToolRefused):
                top = self.admit(str(place.path))
                if top.is_folder:
                    yield from self.walk(top)
                elif top.real.is_file():
                    yield top

    def tops(self) -> list[Path]:
        return [place.path for place in self._places]

    def holds(self, path: Path) -> bool:
        return self._holding(path) is not None

    def _holding(self, path: Path) -> Place | None:
        return next((place for place in self._places if path.is_relative_to(place.path)), None)

    def _fence(self, place: Place) -> Fence:
        if place.path not in self._fences:
            self._fences[place.path] = place.fence(self._hidden)
        return self._fences[place.path]

    def _named(self, place: Place, entry: Entry) -> Entry:
        if place is self._project:
            return entry
        return entry._replace(parts=tuple(name_from(self._project.path, place.root.joinpath(*entry.parts)).split("/")))


def place_at(project: Path, written: Path, led_to: Path | None = None) -> Place:
    """What is named outright opens even if git ignores it, but no other rule gives way. Raises ToolRefused.

    `led_to` is where `written` led when the person allowed it. A link that has since changed opens nothing new.
    """
    path = Path(os.path.realpath(led_to or written))
    for form in (written, path):
        require_no_private_step(form, beyond=project)
    checkout = find_root(path if path.is_dir() else path.parent)
    if path.is_relative_to(project):
        Fence(project, git_excludes=None).admit(str(path))
    place = Place(path, checkout, None, Path(os.path.abspath(written)))
    place.fence().admit(str(path))
    if not path.is_dir():
        return place
    with contextlib.suppress(ToolRefused):
        place = place._replace(git_excludes=git_exclude_files(checkout))
        place.fence().admit(str(path))
        return place
    return place._replace(root=path, git_excludes=git_exclude_files(path))


def why_withheld(project: Path, written: Path) -> str:
    """Why a file that was handed over, perhaps by a wildcard, is not sent unasked. Empty if nothing is against it."""
    written, path = Path(os.path.abspath(written)), Path(os.path.realpath(written))
    try:
        for form in (written, path):
            require_no_private_step(form, beyond=project)
        if (parts := _inside(project, path)) and _folded(parts) in _linked_keys(project):
            return _FOR_THE_PERSON[_PRIVATE]
        return _FOR_THE_PERSON[_IGNORED] if InheritedRules(path, written).close_all else ""
    except PathClosed as refused:
        return refused.why
    except OSError:
        return _FOR_THE_PERSON[_UNREADABLE_RULES]


def private_folders(top: Path) -> Iterator[Path]:
    """Every one below `top`, as it resolves, even among dependencies."""
    for folder, names, _ in os.walk(top):
        private = [name for name in names if fold(name) == PRIVATE_FOLDER]
        yield from (Path(folder, name).resolve() for name in private)
        names[:] = [name for name in names if name not in (*private, *HISTORY.split())]


def name_from(project: Path, path: Path) -> str:
    """Such as ../billing/api.py. A citation of it works in a colleague's checkout too."""
    return path_from(project, path)


def refusal(path: str, reason: str) -> ToolRefused:
    return ToolRefused(f"Cannot open {shorten(path, 200)!r}: {reason}")


def closed(path: str, reason: str) -> PathClosed:
    return PathClosed(refusal(path, reason).message, _FOR_THE_PERSON[reason])


def require_no_private_step(path: Path, beyond: Path) -> None:
    """A fence sees only what is below its root, so one set up at ~/.ssh would show everything there."""
    for step in (path, *path.parents):
        name = fold(step.name).rstrip(". ")
        if not beyond.is_relative_to(step):
            if name == PRIVATE_FOLDER:
                raise closed(str(path), _CONFIDED)
            if may_hold_keys(name, os.path.isdir(step)):
                raise closed(str(path), _PRIVATE)
            if _any_of(HISTORY).match(name):
                raise closed(str(path), _INTERNAL)


def may_hold_keys(name: str, is_folder: bool) -> bool:
    """Of a folded name: one that is listed, or a backup, an editor's copy or a stage of one."""
    if is_folder and "." not in name:  # secrets-test/ is a package like any other
        return bool(_LISTED.match(name))
    if not is_folder and (rest := _LEAD.sub("", name, count=1)) != name and _is_surely_one(rest):
        return True
    if not is_folder and _TEMPLATE.fullmatch(name):
        return bool(_LISTED.match(name)) and "env" not in re.split("[._-]", name)
    bare = re.sub(r"^\.?#|#$|(?<!\d)~+$|^\.(?=.+\.sw[a-p]$)", "", name)
    plain = _ADDITION.sub("", bare).rstrip("~")
    if any(map(_LISTED.match, (name, bare, plain, f".{plain}" if name == f".{bare}" else ""))):
        return True
    if is_folder or name in _MANIFESTS or ("." in plain and plain.rpartition(".")[2] in _SOURCE.split()):
        return False
    # Whatever else follows a key file's name, as in prod.env.before-the-move, it is still that file.
    starts = [plain[: dot.start()] for dot in re.finditer(r"\.|$", plain)]
    return plain == "credentials" or starts[0] == "env" or any(map(_LISTED.match, starts))


def _is_surely_one(name: str) -> bool:
    """Of what follows a word such as `prod-` or `test_`, with which many source files begin too."""
    plain = _ADDITION.sub("", name)
    if plain == "env":
        return plain != name
    is_data = plain.rpartition(".")[2] not in _SOURCE.split() if "." in plain else plain.startswith("id_")
    return is_data and bool(_LISTED.match(plain))


def _forms(root: Path, path: str) -> tuple[Parts | None, Parts | None]:
    """The path as written and as resolved; None where it leaves the project or is no path at all."""
    try:
        written = Path(os.path.normpath(root / path))
        # realpath gives up at a loop of links, and what it then returns may still hold a link.
        resolved = Path(os.path.realpath(written))
        if any(os.path.islink(step) for step in (resolved, *resolved.parents)):
            return None, None
    except (OSError, ValueError, RecursionError):
        return None, None
    return _inside(root, written), _inside(root, resolved)


def _inside(root: Path, path: Path) -> Parts | None:
    return path.relative_to(root).parts if path.is_relative_to(root) else None


def _linked_keys(root: Path) -> list[Parts]:
    """If .env is a link, the file that it leads to is the key file."""
    links = (
        path for path in root.iterdir() if path.is_symlink() and may_hold_keys(fold(path.name), os.path.isdir(path))
    )
    return [_folded(form) for link in links for form in _forms(root, link.name) if form]


def _folded(parts: Parts) -> Parts:
    return tuple(map(fold, parts))


def _ignores_case(root: Path) -> bool:
    """Whether this disk opens build/ as BUILD/ too."""
    names = set(os.listdir(root))
    return any(name.swapcase() not in names and os.path.lexists(root / name.swapcase()) for name in names)
