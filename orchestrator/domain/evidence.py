"""How far a research claim can be trusted. The mark comes from what the subagent was shown, not from its word."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from orchestrator.domain.decision import CHINESE, LANGUAGES, label
from orchestrator.domain.quotations import quotes, too_short
from orchestrator.domain.text import digest

URL = re.compile(r"https?://[!#-&*-;=?-Z_a-z~]*[\w/]", re.ASCII)
EXPERIMENT = "experiment"  # the tool's name, and the source of a claim that rests on it
SERVER_TOOL = "mcp__"  # starts the name of every tool of an MCP server


class Mark(StrEnum):
    MEASURED = "measured"  # the quotation is in the output of a script that was run
    VERIFIED = "verified"  # the quotation is at that place in a file or page that was read
    CITED = "cited"  # the page was among the results, or the picture was shown, but no words were checked
    ASSUMED = "assumed"


def _page(url: str) -> str:
    return url.strip().partition("#")[0].rstrip("/")


def _path(path: str) -> str:
    return posixpath.normpath(path.strip().replace("\\", "/"))


@dataclass(frozen=True)
class _Result:
    tool: str
    names: set[str]  # by which a claim may cite it
    asked: str
    text: str


@dataclass(frozen=True)
class Experiment:
    script: str
    output: str  # after a line that says how it ended

    @property
    def name(self) -> str:
        return digest(self.script + self.output)[:4]

    def printed(self, quote: str) -> bool:
        lines = map(str.strip, self.output.splitlines())
        return bool(quote.strip()) and quote.strip() in lines if too_short(quote) else quotes(quote, self.output)

    def written(self, lang: str) -> str:
        fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", self.script + self.output)))
        blocks = (f"{fence}{kind}\n{text}\n{fence}" for kind, text in (("sh", self.script), ("text", self.output)))
        return "\n\n".join([f"**{label('Experiment', lang)} {self.name}**", *blocks])


@dataclass
class Evidence:
    files: dict[str, dict[int, str]] = field(default_factory=dict)
    pages: dict[str, str] = field(default_factory=dict)  # the text is empty unless it was fetched
    pictures: set[str] = field(default_factory=set)
    places: dict[tuple[str, int], str] = field(default_factory=dict)  # of a document's lines, such as "page 3"
    results: list[_Result] = field(default_factory=list)
    experiments: list[Experiment] = field(default_factory=list)

    def saw_line(self, path: str, number: int, text: str, place: str = "") -> None:
        self.files.setdefault(_path(path), {})[number] = text
        self.places[_path(path), number] = place

    def cite(self, source: str, line: int, lang: str, quote: str = "") -> str:
        """Where a person finds it. A document's line numbers are ours alone, so its page, sheet or slide is given."""
        if measured := self._experiment_behind(source, quote):
            return f"{label('Experiment', lang)} {measured.name}"
        if (tool := self._tool_behind(source, quote)) and not tool.endswith(source):
            return f"<{source}> (`{tool}`)" if "://" in source else f"`{source}` (`{tool}`)"
        if "://" in source:
            return f"<{source}>"
        if _path(source) in self.pictures or self._is_a_result(source):
            return f"`{source}`"
        kind, _, which = self.places.get((_path(source), line), "").partition(" ")
        return f"`{source}`, {label(kind, lang)} {which}".rstrip() if kind in CHINESE else f"`{source}:{line}`"

    def saw_picture(self, path: str) -> None:
        self.pictures.add(_path(path))

    def saw_page(self, url: str, text: str = "") -> None:
        self.pages[_page(url)] = self.pages.get(_page(url), "") + text

    def saw_result(self, tool: str, arguments: Mapping[str, object], text: str) -> None:
        """It is cited by the tool's name, or by what the tool was asked to open. An address in it is only `cited`."""
        opened = {_page(str(value)) for key, value in arguments.items() if re.search(r"(?i)ur[li]$|path$|file$", key)}
        plain = re.sub(r"\\[nrt]", " ", text).replace('\\"', '"')  # as it reads, if it is JSON
        names = {tool, tool.removeprefix(SERVER_TOOL), tool.rpartition("__")[2], *opened}
        self.results.append(_Result(tool, names, " ".join(map(str, arguments.values())), f"{text}\n{plain}"))
        for url in URL.findall(f"{plain} {' '.join(opened)}"):
            self.saw_page(url)

    def _is_a_result(self, source: str) -> bool:
        return _path(source) not in self.files and any(_page(source) in result.names for result in self.results)

    def _experiment_behind(self, source: str, quote: str) -> Experiment | None:
        return next((e for e in reversed(self.experiments) if source == EXPERIMENT and e.printed(quote)), None)

    def _tool_behind(self, source: str, quote: str) -> str:
        """The server's tool that gave these words, if one did. An echo of the model's own input shows nothing."""
        fitting = (r for r in self.results if _page(source) in r.names and not quotes(quote, r.asked))
        return next((r.tool for r in fitting if not too_short(quote) and quotes(quote, r.text)), "")

    def mark(self, source: str, line: int, quote: str) -> tuple[Mark, str]:
        """The mark, and what is wrong with the citation, if anything."""
        if not source.strip():
            return Mark.ASSUMED, ""
        if self._experiment_behind(source, quote):
            return Mark.MEASURED, ""
        if source == EXPERIMENT:
            return Mark.ASSUMED, "the quotation is not in the output of an experiment"
        if self._tool_behind(source, quote):
            return Mark.VERIFIED, ""
        if self._is_a_result(source):
            if too_short(quote):
                return Mark.CITED, ""
            if not self.pages.get(_page(source)):
                return Mark.ASSUMED, f"the quotation is not in a result from {source}, or only repeats its input"
        if "://" in source:
            return self._mark_page(source, quote)
        if _path(source) in self.pictures:
            return Mark.CITED, ""
        lines = self.files.get(_path(source))
        if lines is None:
            return Mark.ASSUMED, f"{source} was not read with read_file"
        if too_short(quote) and quote.strip() != lines.get(line, "").strip():
            return Mark.ASSUMED, f"the quotation from {source} is too short to show anything"
        if not _starts_at(quote, lines, line):
            return Mark.ASSUMED, f"the quotation is not at line {line} of {source}"
        return Mark.VERIFIED, ""

    def honest(self, prose: str, lang: str) -> str:
        """A subagent's own words, in which nothing can pass for one of our marks or for a page that it saw."""
        marks = "|".join(label(mark, code) for mark in Mark for code in LANGUAGES)
        prose = re.sub(rf"(?i)\[\s*(?:{marks})\s*\] ?|\*\*(?=(?:Claims|{label('Claims', 'zh')})\W)", "", prose)
        unseen = f" [{label(Mark.ASSUMED, lang)}]"
        return URL.sub(lambda url: url[0] + ("" if _page(url[0]) in self.pages else unseen), prose)

    def _mark_page(self, url: str, quote: str) -> tuple[Mark, str]:
        text = self.pages.get(_page(url))
        if text is None:
            return Mark.ASSUMED, f"{url} was not among the search or fetch results"
        if not text or too_short(quote):
            return Mark.CITED, ""
        return (Mark.VERIFIED, "") if quotes(quote, text) else (Mark.ASSUMED, f"the quotation is not on {url}")


def _starts_at(quote: str, lines: dict[int, str], line: int) -> bool:
    """A quotation may run on over following lines, but it must begin on the one cited."""
    here, *following = (lines.get(number, "") for number in range(line, line + 12))
    return quotes(quote, here) or any(
        quotes(quote, gap.join([here, *following])) and not quotes(quote, gap.join(following))
        for gap in ((" ",) if quote.isascii() else (" ", ""))  # Chinese is wrapped where there is no space
    )
