"""A scenario's data file, and the prompts that are filled from it."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from string import Template

HERE = Path(__file__).parent
MAIN = 6  # the first requirements, which the builder's judge is told


@dataclass(frozen=True)
class Reversal:
    requirement: int  # counted from one; the list holds the final value
    at_first: str
    because: str


@dataclass(frozen=True)
class Scenario:
    name: str
    kind: str
    effort: str
    lang: str
    idea: str
    persona: str
    limit: str
    absent: str
    requirements: list[str]
    reversal: Reversal
    commit: str = ""  # of the code to plan in
    repository: str = ""  # its address, unless it is this one

    def prompt(self, name: str, **more: str) -> str:
        template = Template((HERE / "prompts" / f"{name}.md").read_text(encoding="utf-8"))
        numbered = "\n".join(f"{number}. {text}" for number, text in enumerate(self.requirements, 1))
        main = "\n".join(numbered.split("\n")[:MAIN])
        derived = {"requirements": numbered, "main": main, "reversed": self.reversal.requirement}
        return template.substitute(vars(self) | vars(self.reversal) | derived | more)


def bundled() -> dict[str, Path]:
    return {path.stem: path for path in sorted((HERE / "scenarios").glob("*.toml"))}


def load(path: Path) -> Scenario:
    data = tomllib.loads(path.read_text(encoding="utf-8"))
    return Scenario(name=path.stem, reversal=Reversal(**data.pop("reversal", {})), **data)
