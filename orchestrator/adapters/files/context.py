"""What a project says about itself: its notes for agents, its decision records and its glossaries."""

from __future__ import annotations

import contextlib
import os
import posixpath
import re
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from filelock import FileLock

from orchestrator.adapters.files import glossary
from orchestrator.adapters.files.contents import load_text
from orchestrator.adapters.files.fence import Fence, refusal
from orchestrator.adapters.files.ignore import git_exclude_files
from orchestrator.disk import WriteFailed, read_regular, replace_file, writing
from orchestrator.domain.encoding import Decoded, decode
from orchestrator.domain.errors import ToolRefused, UnreadableMap
from orchestrator.domain.quotations import words
from orchestrator.domain.redaction import put_back
from orchestrator.domain.text import fold, without_controls
from orchestrator.run_folders import common_folder, make_run_folder

AGENT_NOTES = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md")
GLOSSARIES = ("GLOSSARY.md", "docs/GLOSSARY.md", "CONTEXT.md", "docs/CONTEXT.md")  # new terms go to the first there is
NEW_GLOSSARY = "CONTEXT.md"
CONTEXT_MAPS = ("CONTEXT-MAP.md", "docs/CONTEXT-MAP.md")
ADR_FOLDERS = (
    "docs/adr", "docs/adrs", "docs/decisions", "docs/architecture/adr", "docs/architecture/decisions",
    "doc/adr", "doc/architecture/decisions", "adr", "adrs",
)  # fmt: skip

_NAMED_GLOSSARY = r"(?i)(?<![^\s(`<|*\[：])[\w@%./-]*(?:context|glossary)\.md\b"
_ADR = r"(?i)(?!readme|index|.*template\.).*\.(?:md|mdx|rst|adoc)"


class ProjectContext:
    def __init__(self, root: Path, redact: Callable[[str], str]) -> None:
        self._root = root.resolve()
        self._redact = redact

    def agent_notes(self) -> dict[str, str]:
        """All that differ, since one is often a mere pointer to the other."""
        notes: dict[str, str] = {}
        for name in self._existing(AGENT_NOTES):
            if (text := self._text(name, lambda name: self._fence().admit(name).real)) and text not in notes.values():
                notes[name] = text
        return notes

    def adrs(self) -> dict[str, list[str]]:
        found = {}
        homes = dict.fromkeys(["", *map(posixpath.dirname, self._mapped())])
        for folder in self._existing(posixpath.join(home, usual) for home in homes for usual in ADR_FOLDERS):
            with contextlib.suppress(ToolRefused):
                fence = self._fence()
                top = fence.admit(folder)
                files = (entry for entry in fence.walk(top) if re.fullmatch(_ADR, entry.parts[-1]))
                if names := sorted(self._redact(entry.name.removeprefix(top.name)) for entry in files):
                    found[self._redact(top.name)] = names
        return found

    def glossaries(self) -> dict[str, str]:
        return {name: text for name in self._glossary_names() if (text := self._text(name, self._glossary_file))}

    def terms(self) -> dict[str, str]:
        texts = reversed(self.glossaries().values())
        return {term: meaning for text in texts for term, meaning in glossary.terms(text).items()}

    def define(self, terms: Mapping[str, str]) -> None:
        for term, meaning in terms.items():
            term, meaning = self._redact(without_controls(term)), self._redact(without_controls(meaning))
            name = self._home_of(term, meaning)
            try:
                self._write(name, term, meaning)
            except OSError as error:
                raise refusal(self._redact(name), f"{error.strerror}.") from None
            except (ToolRefused, UnreadableMap, WriteFailed) as error:
                raise ToolRefused(self._redact(error.message)) from None

    def _write(self, name: str, term: str, meaning: str) -> None:
        file, locks = self._glossary_file(name), common_folder(self._root)
        with writing(file):
            make_run_folder(locks)
            with FileLock(locks / "glossary.lock", timeout=60):
                saved = decode(read_regular(file), name) if file.exists() else Decoded("")
                for known, old in glossary.terms(saved.text).items():
                    if fold(self._redact(known)) == fold(term):
                        term, meaning = known, put_back(meaning, old, self._redact)
                        break
                if (text := glossary.with_terms(saved.text, {term: meaning})) != saved.text:
                    replace_file(file, saved.encode(text))

    def _home_of(self, term: str, meaning: str) -> str:
        """The glossary that has the term, else the whole project's, else that of the context nearest in wording."""
        texts, wanted = self.glossaries(), set(words(f"{term} {meaning}"))
        having = [name for name, text in texts.items() if fold(term) in map(fold, glossary.terms(text))]
        nearest = sorted(self._mapped(), key=lambda name: -len(wanted.intersection(words(texts.get(name, "")))))
        return next(iter([*having, *self._existing(GLOSSARIES), *nearest]), NEW_GLOSSARY)

    def _glossary_names(self) -> list[str]:
        by_file: dict[str, str] = {}
        for name in (*self._existing(GLOSSARIES), *self._mapped()):
            by_file.setdefault(os.path.realpath(self._root / name), name)
        return list(by_file.values())

    def _mapped(self) -> list[str]:
        """The glossaries that a context map names, by a path from itself or from the root."""
        paths = (
            posixpath.normpath(posixpath.join(start, unquote(path).lstrip("/")))
            for name in self._existing(CONTEXT_MAPS)
            for path in re.findall(_NAMED_GLOSSARY, self._text(name, self._glossary_file))
            for start in (posixpath.dirname(name), "")
        )
        return self._existing(path for path in paths if not path.startswith("../"))

    def _existing(self, paths: Iterable[str]) -> list[str]:
        """Those that are there, as the disk spells their last part."""
        found = []
        for folder, name in map(posixpath.split, paths):
            with contextlib.suppress(OSError, ValueError):
                there = sorted(os.listdir(self._root / folder))
                found += [posixpath.join(folder, each) for each in there if each.lower() == name.lower()]
        return list(dict.fromkeys(found))

    def _text(self, name: str, admit: Callable[[str], Path]) -> str:
        try:
            return load_text(admit(name), self._redact) or ""
        except (OSError, ToolRefused):
            return ""

    def _glossary_file(self, name: str) -> Path:
        # A glossary that is merely kept out of git is still the glossary. A link gets no such trust.
        linked = Path(os.path.realpath(self._root / name)) != self._root / name
        return (self._fence() if linked else Fence(self._root, git_excludes=None)).admit(name).real

    def _fence(self) -> Fence:
        return Fence(self._root, git_excludes=self._git_excludes)

    @cached_property
    def _git_excludes(self) -> list[Path]:
        return git_exclude_files(self._root)
