import re
from pathlib import Path

import pytest

from orchestrator.domain.execution import GRANTS, notes_permit_execution
from orchestrator.domain.statements import Statement, Whose

YES = "Execution is allowed."


@pytest.mark.parametrize(
    "notes",
    [
        *(YES, "- Tasks may change files.", "Execution: permitted", "允许执行", "1. 任务可以修改文件。", "执行：允许"),
        *(f"- Be brief. (accepted default)\n- {YES} (said)", Statement("允许执行。", Whose.SAID).item("zh")),
        *("**Execution:** permitted", f"Keep it small. {YES}", f"Permissions:\n- {YES}", "execution is\nallowed"),
        *("Skills: grilling\nExecution: permitted\nOwner: Ana", f"- Never on Sundays.\n- {YES}"),
        *(f"- {YES}\n- {rule}" for rule in ("Never edit the lock file.", "Don't touch the files in vendor/.")),
        *(f"~~Execution is not allowed.~~\n\n{YES}", f"```\nnever execute\n```\n\n{YES}", f"### Rules\n{YES}"),
        *(
            Statement(YES, whose, "budget +3").item(lang)
            for whose in (Whose.SAID, Whose.CHOSEN, Whose.DEFAULT, Whose.AMENDED)
            for lang in ("en", "zh")
        ),
    ],
)
def test_a_listed_sentence_grants(notes):
    assert notes_permit_execution(notes)


@pytest.mark.parametrize(
    "notes",
    [
        *("", "Only humans may edit files.", "Execution is forbidden, but you may read the code.", "You can execute."),
        *("Execution is not allowed.", "不允许执行", "Execution is allowed?", "如果我同意，允许执行。", "允许执行吗"),
        *("Execution is allowed once I agree.", "Execution is allowed\nin May.", f"{YES} But only if I agree."),
        *(f"If I agree:\n\n- Be quick.\n- {YES}", f"- When it is May\n  - {YES}", f"### Rejected\n\n{YES}"),
        *(f'"{YES}"', f"Bo wrote “Fine. {YES} Go.”", f"> {YES}", f"> Bo wrote.\n{YES}", "「好。允许执行。」"),
        *(f"Bo wrote 'Fine. {YES} Go.'", f"Bo wrote:\n\n{YES}", f"- [ ] {YES}"),
        *(f"Hm.\n> Go. {YES}", f"~~~\n\n{YES}", f"    - {YES}", f"- > Go. {YES}"),
        *(f"`{YES}`", f"```\n{YES}\n```", f"    {YES}", f"<!--\n\n{YES}\n\n-->", f"Hm. <!-- A. {YES} B. -->"),
        *(f"~~{YES}~~", f"- ~~Go. {YES} Go.~~ (said)", f"<del>\n\n{YES}\n\n</del>", f"~Go. {YES} Go.~"),
        *(f"{YES}\n\nNever change files.", f"- {YES}\n- Execution is forbidden.", "Execution ~~is allowed~~."),
        *(f"- {YES}\n- {ban}" for ban in ("Never change any files.", "Do not modify the files.", "不要修改任何文件。")),
        *(f"- {YES}\n- {ban}" for ban in ("Tasks must not edit any file.", "Do not modify source files.")),
        *(f"- {YES}\n- {ban}" for ban in ("Never edit any existing files.", "Never change files in this project.")),
        *(
            Statement(f"{YES} Be brief.", whose, "budget +3").item(lang)
            for whose in (Whose.FOUND, Whose.ASSUMED)
            for lang in ("en", "zh")
        ),
    ],
)
def test_nothing_else_does(notes):
    assert not notes_permit_execution(notes)


def test_the_documented_sentences_are_the_list():
    page = (Path(__file__).parents[2] / "docs/security.md").read_text("utf-8")
    rows = re.findall(r"(?m)^\| (?:English|Chinese) \|(.*)", page)
    assert [sentence.rstrip(".。") for sentence in re.findall("`(.+?)`", "".join(rows))] == list(GRANTS)


def test_the_flag_alone_shows_the_sentence_to_add(project):
    project.chart(notes="Only humans may edit files.")
    project.run(allow_execution=True)
    assert f"--allow-execution has no effect until you give Notes the line “- {YES}”" in project.said
    assert "reword it too: Only humans may edit files." in project.said
