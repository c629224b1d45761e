import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from orchestrator.adapters.files.context import ProjectContext
from orchestrator.domain.errors import ToolRefused
from orchestrator.domain.redaction import Redactor
from tests.adapters.repos import git, repository, write
from tests.project import draft

SECRET = "top-secret-value"


def context(root):
    return ProjectContext(root, Redactor([SECRET]))


def test_agent_notes_are_redacted_fenced_and_given_once(tmp_path):
    write(tmp_path, {"AGENTS.md": f"Use {SECRET}", ".claude/CLAUDE.md": "Mine", ".gitignore": ".claude"})
    (tmp_path / "CLAUDE.md").symlink_to("AGENTS.md")
    assert context(tmp_path).agent_notes() == {"AGENTS.md": "Use [redacted]"}


def test_adrs_are_listed_for_the_project_and_for_each_context(tmp_path):
    files = ["docs/adr/0001-a.md", "docs/adr/README.md", "docs/adr/0000-template.md", "docs/adr/0002-private.md"]
    write(tmp_path, dict.fromkeys([*files, "shop/CONTEXT.md", "shop/docs/decisions/b.md"], "x"))
    write(tmp_path, {"CONTEXT-MAP.md": "[Shop](./shop/CONTEXT.md)", ".wayfinderignore": "*private*"})
    assert context(tmp_path).adrs() == {"docs/adr/": ["0001-a.md"], "shop/docs/decisions/": ["b.md"]}


def test_a_conversation_opens_with_the_projects_context_within_bounds(project):
    project.write("AGENTS.md", "We deploy on Fridays.\n" + "More.\n" * 9000)
    project.write("CLAUDE.md", "Money is in cents.")
    for number in range(300):
        project.write(f"docs/adr/{number:04}-a-choice.md", "x")
    project.chart(draft("Rates", "research"))
    assert project.run()
    opening = project.seen("research")[0].opening
    assert all(part in opening for part in ("on Fridays", "in cents", "0299-a-choice.md", "grants no permission"))
    assert "The rest is in AGENTS.md" in opening and len(opening) < 15_000


@pytest.mark.parametrize("name", ["GLOSSARY.md", "docs/glossary.md", "docs/CONTEXT.md", "my shop/CONTEXT.md"])
def test_the_glossary_is_used_where_it_is(tmp_path, name):
    write(tmp_path, {name: "**A**: a\n", "CONTEXT-MAP.md": "- [Shop](./my%20shop/CONTEXT.md#terms)"})
    context(tmp_path).define({"B": "b"})
    assert context(tmp_path).glossaries() == {name: "**A**: a\n\n**B**: b\n"}


def test_among_several_contexts_a_term_goes_where_it_belongs(tmp_path):
    root = write(tmp_path / "p", {"a/CONTEXT.md": "**Cart**: goods\n", "b/CONTEXT.md": "**Invoice**: payment due\n"})
    write(tmp_path, {"CONTEXT.md": "**Outside**: x", "p/notes.md": "**Note**: x"})
    write(root, {"CONTEXT-MAP.md": "`a/CONTEXT.md` | [b](b/CONTEXT.md) ../CONTEXT.md gone/CONTEXT.md notes.md"})
    context(root).define({"cart": "awaits payment", "Reminder": "about an invoice"})
    assert context(root).glossaries() == {
        "a/CONTEXT.md": "**Cart**: awaits payment\n",
        "b/CONTEXT.md": "**Invoice**: payment due\n\n**Reminder**: about an invoice\n",
    }


def test_a_closed_glossary_gets_no_rival(tmp_path):
    write(tmp_path, {"GLOSSARY.md": "**A**: a\n", ".wayfinderignore": "GLOSSARY.md"})
    with pytest.raises(ToolRefused, match="GLOSSARY"):
        context(tmp_path).define({"B": "b"})
    assert not (tmp_path / "CONTEXT.md").exists()


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_glossary_keeps_its_encoding_line_ends_and_permissions(tmp_path, codec):
    file = write(repository(tmp_path), {"CONTEXT.md": "- **订单**：一次购买\r\n".encode(codec)}) / "CONTEXT.md"
    file.chmod(0o640)
    context(tmp_path).define({"发票": f"账单 {SECRET}"})
    assert file.read_bytes() == "- **订单**：一次购买\r\n- **发票**：账单 [redacted]\r\n".encode(codec)
    assert file.stat().st_mode & 0o777 == 0o640
    assert git(tmp_path, "status", "--porcelain") == "?? CONTEXT.md"


def test_racing_definitions_are_all_kept(tmp_path):
    assert context(tmp_path).glossaries() == {}
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: context(tmp_path).define({f"T{n}": "D"}), range(6)))
    assert context(tmp_path).terms() == {f"T{n}": "D" for n in range(6)}


@pytest.mark.parametrize("target", ["../outside/x.txt", "../outside/new.md", ".env", "debug.log", "pipe"])
def test_the_glossary_does_not_follow_a_link_past_the_fence(tmp_path, target):
    write(tmp_path, {"outside/x.txt": "needle"})
    project = write(tmp_path / "project", {".env": "needle", "debug.log": "needle", ".gitignore": "*.log"})
    os.mkfifo(project / "pipe")
    (project / "CONTEXT.md").symlink_to(target)
    assert context(project).glossaries() == {}
    with pytest.raises(ToolRefused):
        context(project).define({"Order": "A purchase."})
    assert not (project / target).is_file() or (project / target).read_text() == "needle"


def test_a_glossary_linked_within_the_project_stays_a_link(tmp_path):
    (write(tmp_path, {"docs/terms.md": "**A**: a\n"}) / "CONTEXT.md").symlink_to("docs/terms.md")
    context(tmp_path).define({"A": "b"})
    assert (tmp_path / "CONTEXT.md").is_symlink()
    assert (tmp_path / "docs/terms.md").read_text() == "**A**: b\n"


def test_a_glossary_in_a_legacy_encoding_is_left_alone(tmp_path):
    write(tmp_path, {"CONTEXT.md": (saved := "**订单**：购买".encode("gbk"))})
    with pytest.raises(ToolRefused, match="Save it as UTF-8"):
        context(tmp_path).define({"A": "b"})
    assert (tmp_path / "CONTEXT.md").read_bytes() == saved
