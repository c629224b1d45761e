"""A spec for outsiders: what is left out of it, and the person's review of the rest."""

from __future__ import annotations

import re
from collections.abc import Awaitable, Callable, Iterable, Sequence
from string import ascii_lowercase

from orchestrator.adapters.files.private import PrivateFolder
from orchestrator.domain.map import Map
from orchestrator.domain.privacy import figures, holds_any, may_be_private
from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.text import Text, fold
from orchestrator.exports.files import Export
from orchestrator.exports.spec.document import SpecPage
from orchestrator.exports.spec.parts import Spec
from orchestrator.ports import Notice, Passage

# Given the pieces and what is already left out, it returns those that an outsider should not see.
Judge = Callable[[Sequence[str], Sequence[str]], Awaitable[list[str]]]


class OutsideSpec:
    def __init__(self, export: Export, map: Map, spec: Spec, judge: Judge | None) -> None:
        self._export, self._session, self._map, self._spec, self._judge = export, export.session, map, spec, judge
        self._left_out: dict[str, str] = {}  # by `_key`
        self._theirs: set[str] = set()  # pieces on which the person has the last word
        self._render()
        self._whole = list(self._pieces)

    async def screened_first(self) -> str | None:
        """What is sensitive is out unless the person puts it back. None if they cancel."""
        flagged = [piece for piece in self._pieces if holds_any(piece, self._spec.flagged)]
        await self._leave_out(flagged if self._judge else self._doubtful(()))
        while True:
            self._session.screen.emit(Passage(self._text))
            gone = list(self._left_out.values())
            question = (
                Text("This is for outsiders, so these are left out. Write it?")
                if gone
                else Text("Nothing else looks private. Write it?")
            )
            options = [Text("Write it as shown"), Text("Cancel"), *([Text("Put some back")] if gone else [])]
            prompt = self._prompt(question, options, gone, Text("or type some words to leave out"))
            answer = await self._session.ask(prompt, self._export.tracker)
            if answer.command:
                return answer.text.rstrip() + "\n"
            if answer.option in (1, 2):
                return self._text if answer.option == 1 else None
            if answer.option:
                await self._offer_back(gone)
            else:
                await self._leave_out_chosen(_named(answer.text, [], list(self._pieces)))

    async def screened_by_hand(self) -> str | None:
        """Everything is in unless the person leaves it out. None if they cancel."""
        judged = await self._judge(list(self._pieces), ()) if self._judge else []
        if self._map.readers == "outsiders" and (sensitive := self._doubtful(judged)):  # as without the flag
            await self._leave_out_chosen(sensitive)
        self._theirs = set(map(_key, self._doubtful(judged)))
        self._session.screen.emit(Passage(self._text))
        while True:
            question, options = (
                Text("Nothing else looks private. Write it?"),
                [Text("Write it as shown"), Text("Cancel")],
            )
            if doubtful := self._doubtful(judged):
                question = Text("These might be private. Leave any out?")
                options.insert(1, Text("Leave out all of these"))
            hint = Text("or type the letters, or some words, to leave out")
            answer = await self._session.ask(self._prompt(question, options, doubtful, hint), self._export.tracker)
            if answer.command:
                return answer.text.rstrip() + "\n"
            if answer.option in (1, len(options)):
                return self._text if answer.option == 1 else None
            await self._leave_out_chosen(
                doubtful if answer.option else _named(answer.text, doubtful, list(self._pieces))
            )

    def tell_the_owner(self, written: str) -> None:
        """Writes the private page: what the spec lacks, and the marks that it does not show."""
        page, export = self._export.page(), self._export
        page.heading(1, Text("Left out of {name}", name=export.path.name))
        shown = set(map(_key, self._pieces))
        gone = (piece for piece in self._whole if _key(piece) not in shown)
        page.items(dict.fromkeys([*self._left_out.values(), *gone]), otherwise=Text("Nothing."))
        if written == self._text:  # or else the ids may have been edited
            page.items(self._page.marks(), Text("Marks that the readers do not see"))
        folder = PrivateFolder(self._session.root, export.tracker.folder)
        path = folder.write(f"left-out-of-{export.path.stem}.md", self._session.settings.redact(page.text()))
        self._session.screen.emit(Notice(Text("For you alone, what was left out: {path}", path=path)))

    def _render(self) -> None:
        self._pieces: dict[str, None] = {}
        self._page = SpecPage(self._export.page(), self._map, self._spec, external=True, keep=self._keep)
        self._text = self._page.render()

    def _keep(self, piece: str) -> bool:
        if _key(piece) in self._left_out:
            return False
        if piece:
            self._pieces[piece] = None
        return True

    def _doubtful(self, judged: Iterable[str]) -> list[str]:
        keys = set(map(_key, judged))
        return [piece for piece in self._pieces if _key(piece) in keys or may_be_private(piece, self._spec.flagged)]

    def _prompt(self, question: str, options: Sequence[str], lines: Sequence[str], hint: str) -> Prompt:
        return Prompt(question, tuple(map(Option, options)), lines=tuple(lines), free_text=hint, editable=self._text)

    async def _leave_out_chosen(self, chosen: Sequence[str]) -> None:
        if not chosen:
            self._session.warn(Text("Nothing matches that. Type letters, such as “a c”, or words from the text."))
            return
        before = set(self._left_out)
        await self._leave_out(chosen)
        for piece in (piece for key, piece in self._left_out.items() if key not in before):
            self._session.screen.emit(Notice(Text("Left out: {words}", words=piece)))

    async def _leave_out(self, chosen: Sequence[str]) -> None:
        """With whatever else would give them away."""
        before = set(self._left_out)
        self._take(chosen)
        if self._judge:
            judged = await self._judge(self._undecided(), list(self._left_out.values()))
            self._take(judged)
        gone = "\n".join(piece for key, piece in self._left_out.items() if key not in before)
        numbers, names = figures(gone), [name for name in self._spec.private if holds_any(gone, [name])]
        self._take([piece for piece in self._pieces if numbers & figures(piece) or holds_any(piece, names)])

    def _undecided(self) -> list[str]:
        return [piece for piece in self._pieces if _key(piece) not in self._theirs]

    def _take(self, pieces: Sequence[str]) -> None:
        self._left_out |= {_key(piece): piece for piece in pieces}
        self._render()

    async def _offer_back(self, gone: list[str]) -> None:
        question, hint = Text("Which may the readers see?"), Text("or type the letters, or some words, to put back")
        prompt = Prompt(question, (Option(Text("None of these")),), lines=tuple(gone), free_text=hint)
        answer = await self._session.ask(prompt, self._export.tracker)
        for piece in [] if answer.option else _named(answer.text, gone, gone):
            self._left_out.pop(_key(piece), None)
            self._theirs.add(_key(piece))
        self._render()


def _key(piece: str) -> str:
    """A piece that cites requirements stays the same piece when one of them goes."""
    return re.sub(r"\bR\d+(?:, R\d+)*", "R", piece)


def _named(typed: str, doubtful: list[str], pieces: list[str]) -> list[str]:
    """By their letters, or else every piece that holds the words."""
    letters = [*ascii_lowercase, *(first + second for first in ascii_lowercase for second in ascii_lowercase)]
    by_letter, names = (
        dict(zip(letters, doubtful, strict=False)),
        re.split(r"(?:[\s,.;、]|\band\b)+", fold(typed).strip(" .")),
    )
    if all(name in by_letter for name in names):
        return [by_letter[name] for name in names]
    words = re.sub(r"^(?:leave out|remove|drop|去掉|删掉)\s*(?:the )?", "", fold(typed))
    return [piece for piece in pieces if len(words.encode()) > 2 and words in fold(piece)]
