import re
import sys

import pytest

from orchestrator.domain.privacy import sensitive
from orchestrator.exports.handoff.document import front_matter_of
from tests.e2e.decided_map import decided
from tests.project import ONES, Person
from tests.standin.brain import answer
from tests.standin.replies import Fault

FILE = "docs/wayfinder/plan/handoff.md"
DRAFTED = "Undoing a decision by hand"


def in_a_terminal(project, tmp_path, **env):
    (tmp_path / "tmp").mkdir()
    return project.terminal("handoff", "plan", env={"TMPDIR": tmp_path / "tmp", **env})


def no_draft_on_disk(tmp_path):
    return not any(DRAFTED.encode() in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())


def test_the_draft_has_five_sections_and_its_standing_comes_from_the_tracker(project):
    def boastful(seen):
        reply = answer(seen.request)
        reply[0]["input"]["project"] = "## All done\n\n```\n\nAsk pat@example.com; see /home/pat/notes.\nTitle\n---"
        return reply

    decided(project, "Gate", fog=("Storm days.",), notes="- Live by 1 March.")
    project.on(scan=lambda seen: Fault("refusal"), handoff=boastful)
    project.run(Person("a keypad"))
    done = project.cli("handoff", "plan", 'Finish: the "gate"', "--plain", input="Mention the shed.\n1\n")
    assert done.returncode == 0 and "e-mail address: pat@example.com" in done.stdout and "home path" in done.stdout
    text = project.read(FILE)
    assert len(re.findall(r"(?m)^## ", text)) == 5 and not re.search(r"(?m)^```", text)
    for fact in (
        "2 of 3",
        "Live by 1 March.",
        "Storm days.",
        "a keypad",
        "Mention the shed.",
        f"{DRAFTED} → What rests on it",
    ):
        assert fact in text
    assert "a keypad" in project.seen("handoff")[0].tag("unfinished")
    fields = front_matter_of(text)
    assert (
        (fields["effort"], fields["intent"]) == ("plan", 'Finish: the "gate"')
        and fields["run_id"]
        and fields["generated_at"]
    )
    assert fields["commit"] == project.git("rev-parse", "HEAD").strip() and "run_id" not in done.stdout


@pytest.mark.parametrize(
    ("flags", "typed"), [(["--plain"], ""), (["--plain"], "2\n"), (["--plain"], "\x1b\n"), (["--afk"], ONES)]
)
def test_no_flag_skips_the_review(project, tmp_path, flags, typed):
    decided(project)
    assert project.cli("handoff", "plan", *flags, input=typed).returncode == 3
    assert no_draft_on_disk(tmp_path)


def test_the_built_in_editor_saves_what_was_typed(project, tmp_path):
    decided(project)
    with in_a_terminal(project, tmp_path) as terminal:
        terminal.wait_for("Esc cancels")
        terminal.send("写给 me@example.org\x1bq\r")
        terminal.wait_until(lambda screen: "Line 1 has an e-mail address" in screen)
        terminal.send("\x13")
        assert terminal.wait_exit() == 0
    assert "---\n\n写给 me@example.org\n# Handoff" in project.read(FILE)


@pytest.mark.parametrize(("key", "code"), [("\x1b", 3), ("\x03", 130), ("\x04", 3)])
def test_cancelling_the_editor_leaves_no_draft(project, tmp_path, key, code):
    decided(project)
    with in_a_terminal(project, tmp_path) as terminal:
        terminal.wait_for("Esc cancels")
        terminal.send(key)
        terminal.wait_for("Nothing was written")
        assert terminal.wait_exit() == code
    assert no_draft_on_disk(tmp_path)


@pytest.mark.parametrize(
    ("script", "answer", "code"),
    [("open(sys.argv[1], 'a').write('Mine.')", None, 0), ("sys.exit(1)", None, 3), ("pass", "2", 3), ("pass", "1", 0)],
)
def test_an_outside_editor_is_used_if_set(project, tmp_path, script, answer, code):
    decided(project)
    with in_a_terminal(
        project, tmp_path, VISUAL=f'{sys.executable} -c "import sys; {script}"', EDITOR="false"
    ) as terminal:
        if answer:
            terminal.wait_for("Edit it again")
            terminal.wait_for("/help")
            terminal.answer(answer)
        assert terminal.wait_exit() == code
    assert no_draft_on_disk(tmp_path) == bool(code) and not list((tmp_path / "tmp").iterdir())
    assert code or ("\nMine.\n" in project.read(FILE)) == (answer is None)


def test_a_second_handoff_never_replaces_the_first_and_run_starts_from_either(project):
    decided(project, "Gate")
    for _ in range(2):
        assert project.cli("handoff", "plan", "--plain", input="1\n").returncode == 0
    assert project.cli("run", "--from", FILE, "--plain", input=ONES).returncode == 0 and project.map.cleared
    second = FILE.replace("handoff", "handoff-2")
    assert project.cli("chart", "next", "--from", second, "--plain", input=ONES).returncode == 0
    assert DRAFTED in project.seen("chart")[0].tag("document")


def test_a_handoff_in_mid_charting_is_in_the_efforts_language(project):
    project.run(Person("先做前排"), idea="每年收一次地租")
    assert project.cli("handoff", "plan", "--plain", input="1\n").returncode == 0
    text = project.read(FILE)
    assert "先做前排" in text and not any(heading.isascii() for heading in re.findall(r"(?m)^## (.*)", text))


@pytest.mark.parametrize(
    ("line", "found"),
    [
        *(
            (secret, True)
            for secret in (
                "password: hunter22",
                '"password": "hunter22"',
                "密码是hunter22",
                "路径是/home/pat",
                "Bearer " + "a" * 20,
                "postgres://me:pw@localhost",
                "sk_live_" + "a" * 20,
                "C:\\Users\\pat",
            )
        ),
        *(
            (harmless, False)
            for harmless in (
                "The token is kept in the safe.",
                "docs/home/index.md",
                "@pat",
                "react@18.2.0",
                "The token is refreshed hourly",
                "a@b",
            )
        ),
    ],
)
def test_what_is_pointed_out(line, found):
    assert bool(sensitive(line)) is found


def test_a_place_that_cannot_be_written_is_found_before_anything_is_paid(project):
    decided(project)
    done = project.cli("handoff", "plan", "--plain", "--out", "README.md/handoff.md", input="1\n")
    assert done.returncode == 1 and "Could not write" in done.stderr and project.server.requests == []
