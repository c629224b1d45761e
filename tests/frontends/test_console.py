import ast
import io
import re
import signal
import subprocess
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from subprocess import PIPE

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

import orchestrator
from orchestrator.cli import main
from orchestrator.domain.prompt import Option, Prompt
from orchestrator.domain.text import Link, Text
from orchestrator.domain.ticket import Mode, Status, TicketType
from orchestrator.frontends.messages import catalogue, translate
from orchestrator.frontends.terminal.cards import card
from orchestrator.frontends.terminal.toolbar import toolbar
from orchestrator.ports import Activity, Language, Notice, Passage, Spent
from tests.frontends.samples import FakeTerminal, drawn
from tests.terminal import ESCAPE


@pytest.fixture(autouse=True)
def capable_terminal(monkeypatch):
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.setenv("COLUMNS", "60")
    monkeypatch.delenv("TERM_PROGRAM", raising=False)


def emitted(*events, **options):
    return drawn(lambda screen: [screen.emit(event) for event in events], **options)


def at_a_terminal(*events):
    return emitted(*events, plain=False, out=FakeTerminal())


@pytest.mark.parametrize(
    ("text", "lang", "expected"),
    [
        (
            Text("Warning: {text}", text=Text("{count} {status}", count=2, status=Status.DROPPED)),
            "zh",
            "警告：2 项已放弃",
        ),
        (Text("Next"), "zh-CN", "下一步"),
        (Text("Next"), "ZH_cn.UTF-8", "下一步"),
        (Text("Next"), "../zh", "Next"),
        (Text("Next"), "", "Next"),
        ("Next", "zh", "Next"),
        (Text("Warning: {text}", text="open {braces}"), "zh", "警告：open {braces}"),
        (Text("{{Unlisted}} {n:.1f} {s!r} {t}", n=2, s="x", t=Text("Next")), "zh", "{Unlisted} 2.0 'x' 下一步"),
    ],
)
def test_translation(text, lang, expected):
    assert translate(text, lang) == expected


@pytest.fixture(scope="module")
def templates():
    """Everything that is looked up in a catalogue: the package's sentences, and the words for a ticket."""
    found = {word.value for words in (Status, TicketType, Mode) for word in words}
    for path in Path(orchestrator.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Text":
                assert isinstance(node.args[0], ast.Constant), f"{path}:{node.lineno}: the template is not a literal"
                found.add(node.args[0].value)
    return found


def test_every_sentence_has_its_chinese(templates):
    missing = sorted(template for template in templates if not catalogue("zh").get(template))
    assert not missing, "Add to locales/zh/:\n" + "\n".join(map(repr, missing))


def test_the_catalogue_holds_nothing_unused(templates):
    unused = sorted(catalogue("zh").keys() - templates)
    assert not unused, "Remove from locales/zh/:\n" + "\n".join(map(repr, unused))


def test_translations_keep_values_marks_flags_and_commands():
    kept = re.compile(r"{.*?}|\*\*|`.*?`|--[a-z-]+|(?<![\w/}])/[a-z]+|[A-Z]+(?:_[A-Z]+)+", re.ASCII)
    for template, chinese in catalogue("zh").items():
        assert sorted(kept.findall(chinese)) == sorted(kept.findall(template)), template


@pytest.mark.parametrize(
    ("variable", "args", "expected"),
    [
        ("", ["run", "plan", "--ticket", "9"], "plan has no map yet"),
        ("", ["run", "plan", "--ticket", "9", "--lang", "zh"], "plan 还没有地图"),
        ("zh", ["run", "plan", "--ticket", "9", "--lang", "en"], "plan has no map yet"),
        ("", ["run", "plan", "--parallel", "0", "--lang", "zh"], "--parallel 的值是"),
        ("zh", ["status", "plan", "--json"], "没有名为“plan”的规划"),
    ],
)
def test_an_error_is_told_in_the_language_asked_for(project, monkeypatch, capsys, variable, args, expected):
    monkeypatch.setenv("WAYFINDER_LANG", variable)
    assert main(["-C", str(project.root), *args]) in (1, 2)
    assert capsys.readouterr().err.startswith(expected)


def test_ctrl_c_is_answered_in_the_language_of_the_effort(project):
    command = [sys.executable, "-m", "orchestrator", "-C", str(project.root), "run", "计费改版", "--plain"]
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, encoding="utf-8") as process:
        assert any("你的想法是什么" in line for line in process.stdout)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
        assert process.stderr.read() == "已停止。已有的回答均已保留。\n"


def test_the_language_can_change():
    assert emitted(Notice(Text("Next")), Language("zh"), Notice(Text("Next"), "warning")) == "Next\n警告：下一步\n"


@pytest.mark.parametrize("event", [Notice, Passage])
@pytest.mark.parametrize(
    ("target", "url"),
    [("m/a b#.md", "file:///project/m/a%20b%23.md"), ("https://example.test/1\x07#x", "https://example.test/1#x")],
)
def test_a_title_wraps_its_link(event, target, url):
    output = at_a_terminal(event(Text("Drop {ticket}", ticket=Link("Tips", target))))
    assert f";{url}\x1b\\Tips\x1b]8;;" in output
    assert ESCAPE.sub("", output).strip() == "Drop Tips"


def test_the_target_is_spelled_out_where_links_cannot_be_shown(monkeypatch):
    notice = Notice(Text("Drop {ticket}", ticket=Link("Tips", "m/9.md")))
    assert emitted(notice, out=FakeTerminal()) == emitted(notice, plain=False) == "Drop Tips (m/9.md)\n"
    monkeypatch.setenv("TERM", "linux")
    assert ESCAPE.sub("", at_a_terminal(notice)) == "Drop Tips (m/9.md)\n"


@pytest.mark.parametrize(
    "text",
    [
        "[tenant_id] [/billing] [bold]x :smile:",
        "<tenant_id> <!-- hidden -->\n<div>\nblock\n</div>",
        '[see](http://example.test "title") ![alt](a.png)\n\n[ref]: http://example.test',
        r"__init__ 2*3*4 2**3**4 src/**/*.py `**a**` C:\*.txt &#x202e;",
        "3. three\n7. seven",
        "| a |\n|---|\n| 1 | surplus |",
        "```sh and more\n# comment\n**kept**\n```",
    ],
)
def test_nothing_is_swallowed(text):
    for event in (Notice(text), Passage(text)):
        assert ESCAPE.sub("", at_a_terminal(event)).strip() == text
        assert emitted(event).split() == text.split()


def test_markdown_is_highlighted_and_lists_hang():
    output = at_a_terminal(Passage("## Plan\n- **Fee:** " + "word " * 12))
    assert "\x1b[1mFee:" in output
    assert ESCAPE.sub("", output).splitlines() == ["", "Plan", "- Fee:" + " word" * 10, "  word word"]


HOSTILE = st.text(st.sampled_from("\x1b\x07\x9b\r\n\t\x00\u202e\u2066\ud800[]/<>`*#-1. a区，"), max_size=80)


@given(HOSTILE)
def test_outside_text_keeps_its_letters_and_loses_its_control_characters(text):
    link = Link(text, text)
    prompt = Prompt(text, (Option(text, text),), link, (text,), text, text, 1, text, text, paths=(text,))
    for plain in (True, False):
        output = drawn(lambda screen: screen.show(card(prompt, decorated=True)), plain=plain, out=FakeTerminal())
        shown = output if plain else re.sub(r"\x1b\[[\d;]*m|\x1b\]8;[!-~]*?\x1b\\", "", output)
        assert not [char for char in shown if unicodedata.category(char) in ("Cc", "Cf", "Cs") and char not in "\n\t"]
    letters = re.compile("[a区1<>]")
    assert letters.findall(ESCAPE.sub("", at_a_terminal(Passage(text)))) == letters.findall(text)


def test_plain_mode_neither_wraps_nor_reports_background_work():
    long = "word " * 50 + "end"
    thinking = Activity("model", "Thinking", foreground=True)
    events = (
        Activity("a", "Reading"),
        thinking,
        Activity("model", "Still thinking", True),
        Activity("model"),
        Spent(1, 2),
        Notice(long, "good"),
    )
    assert emitted(*events, out=FakeTerminal()) == f"Working…\n{long}\n"


def test_what_the_encoding_lacks_is_escaped():
    out = io.TextIOWrapper(io.BytesIO(), encoding="ascii")
    out.getvalue = out.buffer.getvalue
    assert emitted(Notice("区 · x"), out=out) == b"\\u533a - x\n"


def test_passages_from_many_threads_stay_whole():
    def draw(screen):
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(screen.emit, [Passage(f"{n}a\n{n}b") for n in range(100)]))

    output = ESCAPE.sub("", drawn(draw, plain=False, out=FakeTerminal()))
    assert sorted(output.strip().split("\n\n")) == sorted(f"{n}a\n{n}b" for n in range(100))


@pytest.mark.parametrize("width", [1, 20, 45, 59])
def test_the_toolbar_fits_on_one_line(width):
    activities = [Activity("a", "思考\n\x1b" * 30, foreground=True), Activity("b", "Reading")]
    line = toolbar(activities, Spent(0.001, 900), note="", tick=0, width=width, lang="en")
    assert cell_len(line) == width and line.isprintable()
    assert width < 45 or line.endswith("1 in the background · <$0.01 · 900 tokens")


def test_only_the_live_prompt_loads_prompt_toolkit():
    modules = ", ".join(f"orchestrator.frontends.terminal.{name}" for name in ("plain", "status", "ticket", "problems"))
    script = f"import sys, {modules}; sys.exit('prompt_toolkit' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
