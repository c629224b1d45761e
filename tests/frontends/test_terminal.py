"""The live prompt, in a real pseudo-terminal."""

import json
import os
import re
import signal
import sys
import termios
from pathlib import Path

import pytest

from tests.terminal import Terminal

HINT = "Type 1-2"
COLOUR = re.compile(r"\x1b\[(?:\d+;)*(?:3[0-8]|4[0-8]|9\d|10\d)(?:;\d+)*m")


@pytest.fixture
def start(tmp_path):
    def start(*steps, **options):
        argv = [sys.executable, "-m", "tests.frontends.interview", tmp_path, *steps]
        return Terminal(argv, cwd=Path(__file__).parents[2], **options)

    return start


@pytest.fixture
def answers(tmp_path):
    file = tmp_path / "answers"
    return lambda: [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []


@pytest.fixture
def go(tmp_path):
    return (tmp_path / "go").touch


def shows(terminal, text):
    terminal.wait_until(lambda screen: text in screen)


def assert_restored(terminal):
    modes = termios.tcgetattr(terminal.child.child_fd)
    assert modes[3] & termios.ECHO and modes[3] & termios.ICANON and not modes[3] & termios.NOFLSH
    assert modes[6][termios.VSUSP] == b"\x1a"
    assert terminal.raw.rfind("\x1b[?2004l") > terminal.raw.rfind("\x1b[?2004h")
    assert terminal.raw.rfind("\x1b[?25h") > terminal.raw.rfind("\x1b[?25l")


def test_cards_at_sixty_columns_in_both_languages(start, answers):
    with start("ask", "chinese", columns=60) as terminal:
        terminal.wait_for(HINT)
        terminal.answer("2")
        terminal.wait_for("输入 1-2")
        terminal.answer("好")
        assert terminal.wait_exit() == 0
        assert terminal.history().splitlines() == [
            "",
            "── Flat or by area ─────────────────────────────── 2 of 5 ──",
            "Rates are keyed by <tenant_id> in `rates.py`, and nothing",
            "else reads them.",
            "",
            "Should delivery cost the same everywhere, or depend on the",
            "area?",
            "Checkout cannot show a total without it.",
            "",
            "  1. One flat fee",
            "     Simple to explain, but far addresses lose money on",
            "     every order.",
            "  2. By area  ★ recommended",
            "     Fairer, and needs a table of postcodes.",
            "     A third of orders go out of town.",
            "",
            "Type 1-2 · or answer in your own words · /help",
            "› 2",
            "✓ Noted.",
            "",
            "── 统一收费还是按区域 ─────────────────────────────── 2/5 ──",
            "配送费应该全城统一，还是按照 postcode 所在的区域分别计算，并",
            "且每个季度调整一次？",
            "",
            "  1. 统一收费  ★ 推荐",
            "     容易解释，但远的地址每单都亏。",
            "     订单大多在城里。",
            "  2. 按区域",
            "     更公平。",
            "",
            "输入 1-2",
            "› 好",
            "✓ Noted.",
        ]
        assert COLOUR.search(terminal.raw)
        assert_restored(terminal)
    assert answers() == ["2", "好"]


def test_ways_of_typing_and_pasting_an_answer(start, answers):
    long = [f"line {number} of a long paste" for number in range(100)]
    typed = {
        "按区城\x7f域": "按区域",
        "one\x1b\rtwo": "one\ntwo",
        "\x1b[200~marked\r\rpaste\r\x1b[201~": "marked\n\npaste",
        "unmarked\r\tpaste": "unmarked\n\tpaste",
        "from\r\nWindows\r\n": "from\nWindows",
        "ab\x02\x04": "a",
        "\r".join(long): "\n".join(long),
    }
    with start(*["ask"] * len(typed)) as terminal:
        for keys in typed:
            terminal.wait_for(HINT)
            terminal.answer(keys)
        assert terminal.wait_exit() == 0
    assert answers() == list(typed.values())


def test_a_blank_line_is_no_answer(start, answers):
    with start("ask") as terminal:
        terminal.wait_for(HINT)
        terminal.send("     ")
        terminal.wait_until(lambda screen: terminal.cursor_column == len("> ") + 5)
        terminal.answer("")
        terminal.wait_until(lambda screen: terminal.cursor_column == len("> "))
        terminal.answer("1")
        assert terminal.wait_exit() == 0
    assert answers() == ["1"]


@pytest.mark.parametrize("paste", ["1\r2\r", "\x1b[200~1\r2\r\x1b[201~"], ids=["unmarked", "bracketed"])
def test_a_paste_while_the_model_thinks_waits_to_be_sent(start, answers, go, paste):
    with start("think", "ask") as terminal:
        shows(terminal, "Thinking it over")
        terminal.send(paste)
        shows(terminal, "· 1\n  2\n")
        go()
        shows(terminal, "> 1\n  2")
        terminal.answer("3")
        assert terminal.wait_exit() == 0
    assert answers() == ["1\n2\n3"]


def test_keys_read_late_do_not_answer_a_card_that_was_not_yet_shown(start, answers, go, tmp_path):
    with start("block", "ask") as terminal:
        terminal.wait_until(lambda screen: (tmp_path / "blocked").exists())
        terminal.answer("1")
        go()
        terminal.wait_for(HINT)
        shows(terminal, "> 1")
        terminal.answer("no, 2")
        assert terminal.wait_exit() == 0
    assert answers() == ["1\nno, 2"]


def test_a_withdrawn_question_leaves_the_typing_in_place(start, answers, go):
    with start("withdraw", "ask") as terminal:
        terminal.wait_for(HINT)
        terminal.send("half an")
        shows(terminal, "> half an")
        go()
        terminal.wait_for(HINT)
        terminal.answer(" answer")
        assert terminal.wait_exit() == 0
    assert answers() == ["half an answer"]


def test_background_output_does_not_garble_typing(start, answers, go):
    with start("chatter", "research", "ask", columns=60, rows=20) as terminal:
        terminal.wait_for(HINT)
        go()
        for number in range(0, 40, 4):
            terminal.wait_for(f"Finding {number} is in.")
            terminal.send("区x\x7f")
        terminal.wait_for("A stray warning.")
        shows(terminal, "> " + "区" * 10 + "\n")
        terminal.answer("")
        assert terminal.wait_exit() == 0
        after = terminal.history().partition("/help\n")[2].splitlines()
    assert after.count("A stray warning.") == 1
    after.remove("A stray warning.")
    assert after == [*(f"Finding {number} is in." for number in range(40)), "› " + "区" * 10, "✓ Noted."]
    assert answers() == ["区" * 10]


def test_commands_complete_with_their_help(start, answers):
    with start("ask") as terminal:
        terminal.wait_for(HINT)
        terminal.send("/w")
        shows(terminal, "/wait WHO  wait for someone")
        assert "explain the question" in terminal.screen() and "/quit" not in terminal.screen()
        terminal.send("a\t")
        shows(terminal, "> /wait")
        terminal.answer(" legal")
        assert terminal.wait_exit() == 0
    assert answers() == ["/wait legal"]


def test_the_toolbar_turns_and_shows_work_and_spend(start):
    with start("research", "think", columns=60) as terminal:
        for frame in "⠋⠼":
            shows(terminal, f"{frame} Thinking")
        assert terminal.screen().endswith("2 in the background · $1.50 · 42k tokens")


def test_no_color(start):
    with start("status", "research", "ask", env={"NO_COLOR": "1"}) as terminal:
        terminal.wait_for("★ recommended")
        terminal.send("/")
        shows(terminal, "explain the question")
        assert not COLOUR.search(terminal.raw)


def test_ctrl_d_ends_the_pending_question(start, answers):
    with start("ask") as terminal:
        terminal.wait_for(HINT)
        terminal.send("\x04")
        assert terminal.wait_exit() == 3
        assert_restored(terminal)
    assert answers() == []


def test_ctrl_d_while_the_model_thinks_ends_the_next_question(start, go):
    with start("think", "ask") as terminal:
        shows(terminal, "Thinking it over")
        terminal.send("\x04")
        shows(terminal, "Pausing at the next question")
        go()
        assert terminal.wait_exit() == 3
        assert terminal.history() == "Paused."


@pytest.mark.parametrize(("step", "sign"), [("ask", HINT), ("think", "Thinking it over")])
def test_ctrl_c_cancels_the_main_task_and_keeps_the_draft(start, step, sign):
    with start(step) as terminal:
        shows(terminal, sign)
        terminal.send("a thought")
        shows(terminal, "a thought")
        terminal.send("\x03")
        assert terminal.wait_exit() == 130
        assert terminal.history().splitlines()[-2:] == ["Cancelled.", "Typed but not sent: a thought"]
        assert_restored(terminal)


def test_ctrl_c_again_gets_out_of_a_blocked_loop(start, tmp_path):
    with start("block") as terminal:
        terminal.wait_until(lambda screen: (tmp_path / "blocked").exists())
        terminal.wait_for("Blocking.")
        terminal.send("\x03")
        terminal.wait_until(lambda screen: (tmp_path / "interrupted").exists())
        terminal.send("\x03")
        assert terminal.wait_exit() == 130
        assert_restored(terminal)


def test_the_terminal_is_restored_after_a_crash(start, go):
    go()
    with start("crash") as terminal:
        assert terminal.wait_exit() == 1
        assert "broken on purpose" in terminal.screen()
        assert_restored(terminal)


@pytest.mark.parametrize(("number", "code"), [(signal.SIGTERM, 130), (signal.SIGQUIT, 128 + signal.SIGQUIT)])
def test_the_terminal_is_restored_after_a_signal(start, number, code):
    with start("ask") as terminal:
        terminal.wait_for(HINT)
        terminal.child.kill(number)
        assert terminal.wait_exit() == code
        assert_restored(terminal)


@pytest.mark.parametrize(("keys", "code", "given"), [("1\r\r2\r", 0, ["1", "2"]), ("\x04", 3, []), ("\x03", 130, [])])
def test_plain_mode_at_a_terminal(start, answers, keys, code, given):
    with start("--plain", "ask", "ask") as terminal:
        terminal.wait_for(HINT)
        terminal.send(keys)
        assert terminal.wait_exit() == code
        assert "\x1b" not in terminal.raw and "Traceback" not in terminal.raw
    assert answers() == given


def test_the_helper_answers_cursor_requests_and_matches_only_new_output():
    script = "import os, tty; tty.setraw(0); os.write(1, b'ab\\x1b[6n'); print(os.read(0, 20)[2:].decode())"
    with Terminal([sys.executable, "-c", script]) as terminal:
        terminal.wait_for("1;3R")
        with pytest.raises(AssertionError, match="The screen:\nab1;3R"):
            terminal.wait_for("ab")


@pytest.mark.parametrize(("key", "result"), [("\x13", "'My A draft'"), ("\x1b", "None")])
def test_the_built_in_editor_borrows_the_terminal_from_the_prompt(start, answers, key, result):
    with start("edit", "ask", env={**os.environ, "VISUAL": "", "EDITOR": ""}) as terminal:
        terminal.wait_for("Ctrl-S saves")
        terminal.send("My ")
        shows(terminal, "My A draft")
        terminal.send(key)
        terminal.wait_for(f"Edited: {result}")
        terminal.wait_for(HINT)
        terminal.answer("2")
        assert terminal.wait_exit() == 0
        assert_restored(terminal)
    assert answers() == ["2"]


def test_background_output_waits_for_an_outside_editor(start, tmp_path):
    editor = f"""sh -c 'touch {tmp_path}/go; sleep 1; echo Ready; read line; echo Leaving; echo $line >$0'"""
    with start("chatter", "edit", env={**os.environ, "VISUAL": editor}) as terminal:
        terminal.wait_for("Ready")
        terminal.send("Mine\r")
        assert terminal.wait_exit() == 0
        shown = terminal.history()
    assert shown.index("Leaving") < shown.index("Finding 0 is in.") and "Edited: 'Mine" in shown
