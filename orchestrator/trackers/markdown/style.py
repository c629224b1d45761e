"""How a map's tickets are written, learnt from the tickets themselves."""

from __future__ import annotations

import posixpath
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from orchestrator.domain.ticket import Status, TicketType
from orchestrator.trackers.content import href, link
from orchestrator.trackers.document import Document
from orchestrator.trackers.fields import Field, id_in, id_key, quote
from orchestrator.trackers.markdown.names import Names
from orchestrator.trackers.markdown.places import Layout
from orchestrator.trackers.ticketfile import TicketFile
from orchestrator.trackers.words import field_key, plain, starts_with_nothing

# A map without tickets takes after one of these.
SAMPLES = {
    "frontmatter": "---\ntype: grilling\nstatus: open\nclaimed:\nblocked_by: [01]\n---\n# T\n\n## Question\n",
    "bullets": "# T\n\n- Type: ask-me\n- Status: open\n- Blocked by: [T](./01-t.md)\n\n## Question\n\n## Resolution\n",
    "plain": "# T\n\nType: grilling\nStatus: open\nBlocked by: 01\n\n## Question\n",
}


def commonest(values: Iterable[str], default: str) -> str:
    return next((value for value, _ in Counter(values).most_common(1)), default)


def cased(word: str, like: str) -> str:
    letters = "".join(char for char in like if char.isascii() and char.isalpha())
    return word.upper() if letters.isupper() else word.capitalize() if letters[:1].isupper() else word


def anchor_field(file: TicketFile) -> Field | None:
    """The field that shows how this file writes fields."""
    usable = [field for field in file.head_fields if field.form != "cell"]
    ranked = (field for role in ("status", "type", "label", "blockers") for field in usable if field.role == role)
    return next(ranked, None) or next((field for field in usable if field.form == "yaml"), None)


def type_comment(file: TicketFile) -> Field | None:
    """A label that is a line to itself, as in `<!-- wayfinder:task -->`."""
    label = file.fields.get("label")
    return label if label and file.document.lines[label.line].strip() == f"<!-- {label.value} -->" else None


def field_line(file: TicketFile, like: Field | None, role: str, value: str, key: str) -> str:
    """A new field, in the manner of another."""
    if like and like.form == "yaml":
        joiner = "-" if any("-" in field.key for field in file.head_fields) else "_"
        return f"{key or field_key(role).replace(' ', joiner)}: {value}".rstrip()
    key = key or cased(field_key(role), like.key if like and like.key.isascii() and like.role != "label" else "Key")
    line = file.document.lines[like.line] if like else ""
    if not like or like.form == "shared":
        lead = "> " if line.startswith(">") else ""
        return f"{lead}**{key}:** {value}".rstrip() if "**" in line else f"{lead}{key}: {value}".rstrip()
    gap = "" if like.raw[:1].strip() else " "
    return (line[: like.start].replace(like.key, key, 1) + gap + value).rstrip() + line[like.end :]


class Style:
    def __init__(self, names: Names, layout: Layout) -> None:
        self.names, self.layout = names, layout
        self.sample = TicketFile(Document(SAMPLES[layout.name]), "01-t.md")
        self.files = [file for file in names.files.values() if file.has_metadata and not file.is_build] or [self.sample]
        self._keys: dict[tuple[str, bool], str] = {}

    @cached_property
    def model(self) -> TicketFile:
        """The neighbour that a new ticket takes after: of the commonest form, and open if possible."""
        forms = {file: field.form for file in self.files if (field := anchor_field(file) or type_comment(file))}
        form = commonest(forms.values(), "")
        alike = [file for file in forms if forms[file] == form] or [self.sample]
        return max(reversed(alike), key=lambda f: (bool(f.marked_type), "blockers" in f.fields, not f.status.closed))

    @cached_property
    def folder(self) -> str:
        folders = [posixpath.dirname(file.path) for file in self.names.files.values()]
        active = [folder for folder in folders if posixpath.basename(folder) not in ("closed", "done", "resolved")]
        depth = min((folder.count("/") for folder in active), default=0)
        usual = posixpath.join(self.names.folder, self.layout.ticket_folder)
        return commonest((folder for folder in active if folder.count("/") == depth), usual)

    @cached_property
    def has_status(self) -> bool:
        return any("status" in file.fields for file in self.files)

    @cached_property
    def _status_words(self) -> Counter[str]:
        return Counter(file.word.word for file in self.files if file.word)

    def closed_word(self, yaml: bool) -> str:
        used = (word for word, _ in self._status_words.most_common() if word in ("closed", "resolved"))
        return next(used, "closed" if yaml else "resolved")

    def claims_by_status(self, yaml: bool) -> bool:
        """In front matter a claim leaves the status open, unless this map does otherwise."""
        return not yaml or "claimed" in self._status_words

    def key(self, role: str, like: Field | None) -> str:
        """What the neighbours call a field; empty if they have none."""
        yaml = bool(like and like.form == "yaml")
        if (role, yaml) not in self._keys:
            fields = (file.fields.get(role) for file in (*self.files, self.sample))
            used = (f.key for f in fields if f and f.form != "section" and (f.form == "yaml") == yaml)
            self._keys[role, yaml] = commonest(used, "")
        return self._keys[role, yaml]

    @cached_property
    def question_heading(self) -> str:
        used = (s.name for file in self.files for s in file.having("question") if plain(s.name) == s.name.lower())
        return commonest(used, "Question")

    @cached_property
    def answer_heading(self) -> str:
        used = (s.name for file in self.files for s in file.having("answer") if plain(s.name) == s.name.lower())
        return commonest(used, "Answer" if self.layout.name == "plain" else "Resolution")

    @cached_property
    def keeps_empty_answer(self) -> bool:
        unfinished = [file for file in self.files if file.status is Status.OPEN] or [self.sample]
        return 2 * sum(bool(file.having("answer")) and not file.answered for file in unfinished) > len(unfinished)

    @cached_property
    def grilling_word(self) -> str:
        used = (file.value("type").lower() for file in self.files if file.marked_type is TicketType.GRILLING)
        default = "ask-me" if self.layout.name == "bullets" else "grilling"
        return commonest((word for word in used if word in ("ask-me", "grilling")), default)

    @cached_property
    def blocker_example(self) -> Field:
        fields = (file.fields.get("blockers") for file in (*reversed(self.files), self.sample))
        return next(field for field in fields if field and not starts_with_nothing(field.value.removeprefix("- ")))

    @cached_property
    def no_blockers(self) -> str:
        values = (file.fields["blockers"] for file in self.files if "blockers" in file.fields)
        short = (f.value for f in values if f.form != "yaml" and 0 < len(f.value) < 7 and starts_with_nothing(f.value))
        return commonest(short, "none")

    def blockers(
        self, targets: Sequence[TicketFile], folder: str, form: str, listed: bool, missing: Sequence[str] = ()
    ) -> tuple[str, list[str]]:
        """The value of a blocker field, and the list items that follow it."""
        example = self.blocker_example.value
        if form == "section":
            return "", [f"- {name}" for name in (*(self.link(t, folder) for t in targets), *missing)] or ["- None"]
        names = [self._name(target, folder, example, form) for target in targets] + list(missing)
        if form == "yaml":
            names = [f'"{name}"' if '"' in example and name[0] != '"' else name for name in names]
        if listed and names:
            return "", [f"  - {name}" for name in names]
        if form == "yaml":
            return f"[{', '.join(names)}]", []
        return ("、" if "、" in example else ", ").join(names) or self.no_blockers, []

    def link(self, target: TicketFile, folder: str) -> str:
        path = posixpath.relpath(target.path, folder or ".")
        return link(target.title, href(path if path.startswith("../") else f"./{path}"))

    def _name(self, target: TicketFile, folder: str, example: str, form: str) -> str:
        path = posixpath.relpath(target.path, folder or ".")
        first = example.lstrip("[-\"'# ").replace(",", " ").partition(" ")[0].rstrip("]\"'")
        unique = target.id == id_in(target.id) != "" and len(self.names.by_id.get(id_key(target.id), ())) < 2
        simple = all(char.isalnum() or char in "-_./" for char in path)
        if ("](" in example and form != "yaml") or (not simple and not unique):
            return quote(self.link(target, folder)) if form == "yaml" else self.link(target, folder)
        if simple and (".md" in first or not unique):
            return f"./{path}" if first.startswith("./") else path
        if simple and "/" not in path and first.lower() in self.names.by_stem and first != id_in(first):
            return target.stem
        return f"#{target.id}" if example.startswith("#") and form != "yaml" else target.id
