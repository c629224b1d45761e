import os
from itertools import count
from types import SimpleNamespace

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.adapters.files.search import Search
from orchestrator.adapters.files.workspace import ProjectFiles
from orchestrator.domain.errors import ToolRefused
from orchestrator.domain.redaction import Redactor
from tests.adapters.repos import git, repository, write

SECRET = "top-secret-value"
FENCED = """
    .env .ENV.local deploy/prod.env certs/server.PEM id_ed25519 .aws/config credentials .npmrc runs/e/t.jsonl
    .git/description node_modules/x/index.js myenv/lib/x.py debug.log src/generated.py excluded.txt global.txt
    private/plan.md PRIVATE/more.md values.txt
""".split()  # noqa: SIM905


def workspace(root, **options):
    return ProjectFiles(root, Redactor([SECRET]), **options)


@pytest.fixture
def project(tmp_path):
    root = write(tmp_path / "project", dict.fromkeys(FENCED, "needle"))
    rules = {".gitignore": "*.log\n!.env\n", "src/.gitignore": "generated.py\n!kept.log\n", "myenv/pyvenv.cfg": ""}
    write(root, {**rules, ".git/info/exclude": "excluded.txt", ".wayfinderignore": "private/\r\n".encode("utf-16")})
    write(
        root, {"src/app.py": "a\r\nNeedle\n", "src/kept.log": "needle", "logo.bin": b"\x89PNG\r\n\x1a\n\0\0\0\rneedle"}
    )
    write(tmp_path, {"outside/x.txt": "needle", "project-2/x.txt": "needle"})
    write(tmp_path / os.environ["HOME"], {".config/git/ignore": "global.txt"})
    links = {"out": "../outside", "out.txt": "../outside/x.txt", "key.txt": ".env", "log.txt": "debug.log"}
    links |= {"history": ".git", "loop": "loop", "again": ".", ".env.prod": "values.txt", "alias.py": "src/app.py"}
    for name, target in {**links, "detour": "loop/../out.txt"}.items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe")
    return root


@pytest.mark.parametrize("has_git", [True, False])
def test_no_tool_shows_what_is_fenced_off(project, has_git, monkeypatch):
    if not has_git:
        monkeypatch.setenv("PATH", "")
    files = workspace(project)
    outside = ["../outside/x.txt", "../project-2/x.txt", str(project.parent / "outside/x.txt"), "src/../../outside"]
    linked = ["out/x.txt", "out.txt", "key.txt", "log.txt", "history/description", "again/.env", "loop", "detour"]
    for path in [*FENCED, *outside, *linked, "src/../.env", "pipe", "a\0b", "x" * 5000, "\ud800", "absent"]:
        for tool in (lambda p: files.read_file(p, 1), files.list_files, lambda p: files.search("needle", p)):
            with pytest.raises(ToolRefused, match="Cannot open"):
                tool(path)
    with pytest.raises(ToolRefused, match="not a text file"):
        files.read_file("logo.bin", 1)
    assert files.search("needle", "") == "alias.py:2: Needle\nsrc/app.py:2: Needle\nsrc/kept.log:1: needle"
    listing = ".gitignore .wayfinderignore again/ alias.py certs/ deploy/ src/ src/.gitignore src/app.py src/kept.log"
    assert " ".join(files.list_files(".").split()) == listing
    assert files.read_file(str(project / "src/app.py"), 0) == "1\ta\n2\tNeedle"


def test_hidden_paths_point_to_open_ticket_until_replaced(tmp_path):
    files = workspace(write(tmp_path, {"map/tickets/01.md": "answer", "map/research/01.md": "report"}))
    (tmp_path / "link.md").symlink_to("map/tickets/01.md")
    files.hide(["map/tickets/"])
    for path in ("map/tickets/01.md", "MAP/Tickets", "link.md"):
        with pytest.raises(ToolRefused, match="open_ticket"):
            files.read_file(path, 1)
    assert files.search("answer|report", ".") == "map/research/01.md:1: report"
    files.hide([])
    assert files.read_file("link.md", 1) == "1\tanswer"


def test_a_linked_worktree_obeys_shared_and_configured_excludes(tmp_path):
    repo = write(repository(tmp_path / "repo"), {".git/info/exclude": "a.txt", "../ignore": "b.txt"})
    git(repo, "config", "core.excludesFile", str(tmp_path / "ignore"))
    git(repo, "worktree", "add", "-q", "../linked")
    assert workspace(write(tmp_path / "linked", {"a.txt": "", "b.txt": ""})).list_files("") == "app.py"


LEVEL = st.sampled_from(["a", "b", "x.log", "*.log", "*", "**", "[ab]", "?"])
RULE = st.tuples(
    st.sampled_from(["", "!", "/", "!/"]),
    st.lists(LEVEL, min_size=1, max_size=3).map("/".join),
    st.sampled_from(["", "/"]),
).map("".join)
TREE = [f"{a}{b}{name}" for a in ("a/", "b/") for b in ("", "a/", "b/", "a/b/") for name in ("x.log", "c")]


@given(top=st.lists(RULE, max_size=4), nested=st.lists(RULE, max_size=3))
def test_ignore_rules_agree_with_git(tmp_path_factory, top, nested):
    root = write(repository(tmp_path_factory.mktemp("repo"), commit=False), dict.fromkeys([*TREE, "x.log"], "text"))
    write(root, {".gitignore": "\n".join(top), "a/.gitignore": "\n".join(nested)})
    listed = [name for name in workspace(root).list_files("").split("\n") if not name.endswith(("/", "]"))]
    assert listed == sorted(git(root, "ls-files", "--others", "--exclude-standard").split())


def test_a_malformed_rule_does_not_void_the_others(tmp_path):
    write(tmp_path, {".wayfinderignore": b"# caf\xe9\n[\na\\\n[z-a]\n/\n!\n\\#b\nc  \n", "#b": "", "c": "", "d": ""})
    assert workspace(tmp_path).list_files("").split() == [".wayfinderignore", "d"]


def test_keys_are_redacted_before_paging_cutting_and_matching(tmp_path):
    pem = "-----BEGIN PRIVATE" + f" KEY-----\n{'Q' * 64}\n-----END PRIVATE KEY-----\nafter"
    files = workspace(write(tmp_path, {"README.md": "x" * 1090 + SECRET, "long": "x" * 1990 + SECRET, "config": pem}))
    write(tmp_path, {SECRET: ""})
    assert files.read_file("config", 2) == "2\t\n3\t\n4\tafter"
    assert files.search("top-s|QQQ", "") == "No matches."
    with pytest.raises(ToolRefused) as refused:
        files.read_file(f"../{SECRET}", 1)
    assert "top-s" not in files.read_file("long", 1) + files.overview() + files.list_files("") + str(refused.value)


def test_long_output_is_cut_and_says_how_to_go_on(tmp_path):
    write(tmp_path, {f"many/file-with-a-long-name-{n}.txt": "" for n in range(400)})
    write(tmp_path, {"README.md": "line\n" * 1000, "wide": ("x" * 9000 + "end\n") * 50, "huge": "line\n" * 900_000})
    files = workspace(tmp_path)
    assert files.read_file("README.md", 1).endswith("line 400 of 1000. Call read_file with start_line=401 for more.]")
    assert files.read_file("README.md", 1000) == "1000\tline"
    with pytest.raises(ToolRefused, match="from 1 to 1000"):
        files.read_file("README.md", 1001)
    assert "only the first 4,000,000 bytes" in files.read_file("huge", 1)
    assert "xend" in files.search("end$", "wide")
    outputs = {
        files.overview(): 2500,
        files.list_files("many"): 8100,
        files.read_file("wide", 1): 24_100,
        files.search("line", "README.md"): 2000,
    }
    for output, limit in outputs.items():
        assert len(output) < limit and "[Cut" in output


def test_a_catastrophic_pattern_is_stopped(tmp_path):
    files = workspace(write(tmp_path, {"a.txt": "a" * 80 + "!"}), seconds=0.5)
    assert "time ran out" in files.search("(a|aa)+$", "")


def test_a_broken_pattern_is_taken_as_text_and_an_empty_one_is_refused(tmp_path):
    files = workspace(write(tmp_path, {"a.py": "charge(total)"}))
    assert files.search("charge(|other", "").startswith("a.py:1: charge(total)\n[The pattern is not a valid")
    with pytest.raises(ToolRefused, match="Give a pattern"):
        files.search(" ", "")
    with pytest.raises(ToolRefused, match="counts in braces"):
        files.search("((a{1000}){1000}){1000}", "")
    assert files.search(r"\w{8}-\w{4}-\w{4}-\w{4}-\w{12}/\w{40}", "") == "No matches."


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_text_in_other_encodings_is_read(tmp_path, codec):
    write(tmp_path, {"a.txt": ("first\r\n" + "café\n" * 2000).encode(codec)})
    assert workspace(tmp_path).read_file("a.txt", 1).startswith("1\tfirst\n2\tcafé\n")


@pytest.mark.parametrize(
    ("codec", "text"),
    [
        ("gbk", "退款须在三十天内申请。"),
        ("gbk", "total = 1  # 返回订单金额"),
        ("big5", "退款須在三十天內申請，逾期不受理。"),
        ("shift_jis", "返金は三十日以内に申請してください。"),
        ("utf-8", "a +ABC- b ~{x~} \x1b[0m"),
        ("utf-8", "好"),
    ],
)
def test_a_legacy_code_page_is_read_and_searched(tmp_path, codec, text):
    files = workspace(write(tmp_path, {"a.txt": f"{text}\r\n".encode(codec)}))
    assert files.read_file("a.txt") == f"1\t{text}"
    assert files.search(text[-1], "") == f"a.txt:1: {text}"


@pytest.mark.parametrize(
    ("codec", "comment"),
    [
        ("gbk", "退款期限以签收日期为准，逾期的申请不再受理，请在订单页面提交。"),
        ("shift_jis", "返金の期限は十四日です"),
    ],
)
def test_a_lone_comment_too_short_to_tell_its_encoding_does_not_hide_the_code(tmp_path, codec, comment):
    code = "def refund(order, days):\n    return order.total if days < 14 else 0\n" * 80
    write(tmp_path, {"a.py": f"{code}# {comment}\n{code}".encode(codec)})
    read = workspace(tmp_path).read_file("a.py")
    assert read.count("def refund") == 160


def test_a_stray_byte_spoils_only_itself(tmp_path):
    write(
        tmp_path, {"a.md": "The hall is let by the hour for £40, paid at the café.\n".encode() * 40 + b"it\x92s due.\n"}
    )
    assert workspace(tmp_path).read_file("a.md").count("£40, paid at the café") == 40


def test_a_search_has_more_time_in_a_project_with_more_files(tmp_path, monkeypatch):
    files = workspace(write(tmp_path, {f"{n:03}.txt": "hay" for n in range(300)} | {"last.txt": "needle"}), seconds=0.1)
    monkeypatch.setattr("orchestrator.adapters.files.search.time", SimpleNamespace(monotonic=count(step=1e-3).__next__))
    assert "time ran out" in files.search("needle", "")
    monkeypatch.setattr("orchestrator.adapters.files.search._FILES_IN_THE_TIME", 20)
    assert files.search("needle", "") == "last.txt:1: needle"


@pytest.mark.parametrize("pattern", ["^two$", r"\Atwo\Z", r"two(?!\s)", r"(?<!\s)two", r"two\s*+$", "[^x]wo", r"\btwo"])
def test_a_pattern_is_matched_against_each_line_alone(tmp_path, pattern):
    files = workspace(write(tmp_path, {"a.txt": "one\ntwo\nthree\n"}))
    assert files.search(pattern, "") == "a.txt:2: two"
    assert files.search(r"one\stwo", "") == "No matches."


@pytest.mark.parametrize("files", [1, 20])
@pytest.mark.parametrize(
    "pattern",
    [r"the(\s+\w+)*\s+refund_total", r"(\w+\s+)+(refund_total|xinvoice)", r"e\W*\D*refund_total", "[^x]*refund_total"],
)
def test_a_pattern_that_repeats_never_runs_across_lines(tmp_path, monkeypatch, pattern, files):
    """Over a whole file, it would backtrack until the search's time was up."""
    find = Search._find

    def find_in_one_line(self, text):
        assert text.count("\n") == 0
        return find(self, text)

    monkeypatch.setattr(Search, "_find", find_in_one_line)
    prose = {f"{n}.txt": "the holder of plot pays rent each spring\n" * (3000 // files) for n in range(files)}
    write(tmp_path, prose | {"z.py": "the late refund_total is due\n"})
    assert workspace(tmp_path).search(pattern, "") == "z.py:1: the late refund_total is due"


PIECES = (
    "a", "B", "é", " ", "\n", ".", "|", r"\.", r"\\", r"\b", r"\B", r"\s", r"\S", r"\W", "^", "$", r"\A", r"\Z",
    "[^x]", "a*", r"\s*+", r"(?!\s)", r"(?<!\s)", r"(?<=\n)", "(?s:.)", "(?-m:^)",
)  # fmt: skip


@given(
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join).filter(str.strip),
    st.lists(st.text("abÉ.\\ \xa0", max_size=4), min_size=1, max_size=4),
)
def test_a_search_finds_the_lines_that_match_by_themselves(tmp_path_factory, pattern, lines):
    folder = write(tmp_path_factory.mktemp("search"), {"a.txt": "\n".join(lines) + "\n"})
    hits = [
        f"a.txt:{number}: {line}"
        for number, line in enumerate(lines, 1)
        if regex.search(pattern, line.replace("\xa0", " "), regex.IGNORECASE)
    ]
    assert workspace(folder).search(pattern, "") == ("\n".join(hits) or "No matches.")
