"""An experiment's sandbox starts empty, and is shown only the copy, programs and the project's dependencies."""

from __future__ import annotations

import json
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

_SYSTEM = "usr bin sbin lib lib32 lib64 libx32 nix/store"
_SYSTEM_ON_A_MAC = "System Library/Developer Library/Frameworks Library/Java opt/homebrew Applications/Xcode.app"
_SETTINGS = """
    alternatives ld.so.* localtime nsswitch.conf protocols services mime.types os-release passwd group fonts
    ssl/certs ssl/cert.pem ssl/openssl.cnf pki/tls/certs pki/ca-trust ca-certificates* java* python3* php perl R
"""
_INTERPRETERS = "python python3 node npm npx deno bun ruby perl php java go cargo rustc dotnet elixir Rscript uv"
# Of an interpreter's installation, or of a version manager's folder. The person may keep other things beside them.
_INSTALLATION = "bin lib lib64 libexec include conf pkg src/runtime pyvenv.cfg shims versions version installs *.d"
_WITH_CARGO = ".rustup .cargo/registry"


@dataclass(frozen=True)
class Room:
    copy: Path  # the only place where writes last
    project: Path  # the copy appears here, since installed dependencies know the project by its path
    dependencies: Sequence[Path] = ()  # in the project
    hidden: Sequence[Path] = ()  # within those
    online: bool = False


def _matching(folder: Path, globs: str) -> list[Path]:
    return [path for pattern in globs.split() for path in sorted(folder.glob(pattern)) if path.exists()]


def _installation(program: Path) -> list[Path]:
    prefix, home = program.parent.parent, Path.home()
    is_one = _matching(prefix, "lib libexec pyvenv.cfg versions installs") and program.parent.name in ("bin", "shims")
    return _matching(prefix, _INSTALLATION) if is_one and prefix not in (home, home / ".local") else [program]


def programs(online: bool) -> list[Path]:
    system = _matching(Path("/"), f"{_SYSTEM} {_SYSTEM_ON_A_MAC}")
    system += _matching(Path("/etc"), _SETTINGS + " hosts resolv.conf" * online)
    found = [Path(os.path.abspath(path)) for name in _INTERPRETERS.split() if (path := shutil.which(name))]
    outside = [path for path in {*found, *map(Path.resolve, found)} if not any(map(path.is_relative_to, system))]
    parts = {part for program in outside for part in _installation(program)}
    parts.update(_matching(Path.home(), _WITH_CARGO) if shutil.which("cargo") else ())
    return [*system, *sorted(part for part in parts if parts.isdisjoint(part.parents))]


def launcher(room: Room) -> list[str]:
    """The words to put before a command."""
    path = f"PATH={os.environ.get('PATH', '')}:{os.defpath}"  # most of the person's own folders are not shown
    return [*(_seatbelt(room) if sys.platform == "darwin" else _bubblewrap(room)), "/usr/bin/env", path]


def _bubblewrap(room: Room) -> list[str]:
    return [
        shutil.which("bwrap") or "bwrap",
        *("--unshare-all", *(["--share-net"] if room.online else []), "--die-with-parent", "--cap-drop", "ALL"),
        *("--dev", "/dev", "--proc", "/proc"),
        *(word for mount in sorted(_mounts(room), key=lambda mount: Path(mount[-1])) for word in mount),
        *("--remount-ro", "/", "--remount-ro", "/dev", "--setenv", "TMPDIR", "/tmp"),
        *("--chdir", str(room.project), "--"),
    ]


def _mounts(room: Room) -> Iterator[tuple[str, ...]]:
    """Whatever can be written is in the copy's folder, so that one measure bounds it all."""
    for name, place in {"tmp": "/tmp", "shm": "/dev/shm", "home": str(Path.home())}.items():
        (room.copy.with_name(name)).mkdir(exist_ok=True)
        if place not in ("/", str(room.project)):
            yield "--bind", str(room.copy.with_name(name)), place
    yield "--bind", str(room.copy), str(room.project)
    for path in programs(room.online):
        if not path.is_relative_to(room.project):
            yield "--ro-bind", str(path.resolve()), str(path)
    yield from (("--ro-bind", str(path), str(path)) for path in room.dependencies)
    for path in room.hidden:
        yield (
            ("--tmpfs", str(path), "--remount-ro", str(path)) if path.is_dir() else ("--ro-bind", os.devnull, str(path))
        )


def _seatbelt(room: Room) -> list[str]:
    """It cannot move a folder or give a loopback of its own, so the copy stays where it is and has no network."""

    def rule(action: str, paths: Sequence[Path]) -> str:
        filters = " ".join(f"(subpath {json.dumps(str(path.resolve()), ensure_ascii=False)})" for path in paths)
        return filters and f"({action} {filters})"

    for name in ("tmp", "home"):
        room.copy.with_name(name).mkdir(exist_ok=True)
    rules = [
        "(version 1) (deny default)",
        "(allow process-fork process-exec sysctl-read file-read-metadata) (allow signal (target same-sandbox))",
        '(allow file-read* (literal "/") (literal "/dev/urandom")) (allow file* (literal "/dev/null"))',
        rule("allow file-read* file-map-executable", [*programs(room.online), *room.dependencies]),
        rule("allow file*", [room.copy.parent]),
        rule("deny file-read*", room.hidden),
        '(allow network* (remote ip) (local ip) (literal "/private/var/run/mDNSResponder"))' if room.online else "",
    ]
    places = (f"HOME={room.copy.with_name('home')}", f"TMPDIR={room.copy.with_name('tmp')}")
    return ["/usr/bin/sandbox-exec", "-p", "\n".join(filter(None, rules)), "/usr/bin/env", *places]
