import asyncio
import io
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from orchestrator.domain.errors import InputEnded
from orchestrator.frontends.terminal.plain import PlainPerson
from orchestrator.frontends.terminal.screen import Screen
from orchestrator.ports import Card
from tests.frontends.samples import CARD

PROJECT = Path(__file__).parents[2]


@pytest.fixture
def pipe():
    read, write = os.pipe()
    with open(read, "rb"), open(write, "wb", buffering=0) as writer:
        yield read, writer


def person(fd, out=None):
    return PlainPerson(Screen(PROJECT, plain=True, out=out or io.StringIO()), fd=fd)


async def all_answers(fd):
    answers = []
    async with person(fd) as asked:
        with pytest.raises(InputEnded):
            while True:
                answers.append((await asked.ask(Card(CARD))).text)
        with pytest.raises(InputEnded):
            await asked.ask(Card(CARD))
    return answers


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"", []),
        (b"1\n\n  \n\x1b\n/why\nlast", ["1", "/why", "last"]),
        (b"\xef\xbb\xbf1\r\n2\r\n", ["1", "2"]),
        ("好\r\n１\r\n".encode("utf-16"), ["好", "１"]),
        (b"caf\xe9\n2\n", ["caf\ufffd", "2"]),
        (b"\xff", ["\ufffd"]),
        pytest.param("区".encode() * 50_000, ["区" * 50_000], id="a character split between two reads"),
    ],
)
def test_each_line_of_a_file_is_one_answer(tmp_path, data, expected):
    (tmp_path / "input").write_bytes(data)
    with (tmp_path / "input").open("rb") as file:
        assert asyncio.run(all_answers(file.fileno())) == expected


def test_dev_null_and_a_closed_input_end_at_once():
    with open(os.devnull, "rb") as file:
        assert asyncio.run(all_answers(file.fileno())) == []
    assert asyncio.run(all_answers(-1)) == []


@pytest.mark.parametrize("blocking", [True, False])
def test_cancelling_an_ask_loses_no_line(pipe, blocking):
    read, writer = pipe
    os.set_blocking(read, blocking)

    async def converse():
        async with person(read) as asked:
            asking = asyncio.create_task(asked.ask(Card(CARD)))
            await asyncio.sleep(0)
            writer.write(b"first\nsecond\n")
            asking.cancel()
            return [(await asked.ask(Card(CARD))).text, (await asked.ask(Card(CARD))).text]

    assert asyncio.run(converse()) == ["first", "second"]


def test_only_options_and_the_prompt_start_a_line_as_they_do(pipe):
    read, writer = pipe
    writer.write(b"x\n2\n")
    out = io.StringIO()
    prompt = replace(
        CARD, body=("> quoted\n1. listed",), question="1. Which?\n> Really?", verbatim="ls\r\x1b[2K \u202e"
    )

    async def converse():
        async with person(read, out) as asked:
            await asked.ask(Card(prompt))
            await asked.ask(Card(prompt), again=True)

    asyncio.run(converse())
    assert out.getvalue().splitlines() == [
        "",
        "Flat or by area (maps/02.md) [2 of 5]",
        "  > quoted",
        "  1. listed",
        "",
        r"    ls\r\x1b[2K \u202e",
        "  1. Which?",
        "  > Really?",
        "Checkout cannot show a total without it.",
        "1. One flat fee",
        "   Simple to explain, but far addresses lose money on every order.",
        "2. By area [recommended: A third of orders go out of town.]",
        "   Fairer, and needs a table of postcodes.",
        "> Type 1-2 · or answer in your own words · /help",
        "Answer: x",
        "> 1-2 · or answer in your own words",
        "Answer: 2",
    ]


def interview(folder, *steps):
    argv = [sys.executable, "-m", "tests.frontends.interview", folder, "--plain", *steps]
    return subprocess.Popen(argv, cwd=PROJECT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def test_the_prompt_is_flushed_and_an_unfinished_read_does_not_hold_up_exit(tmp_path):
    with interview(tmp_path, "withdraw") as process:
        assert any(line.startswith(b"> ") for line in process.stdout)
        (tmp_path / "go").touch()
        assert (process.wait(60), process.stderr.read()) == (0, b"")


def test_a_closed_pipe_does_not_stop_the_work(tmp_path):
    with interview(tmp_path, "status", "ask") as process:
        process.stdout.close()
        process.stdin.write(b"1\n")
        process.stdin.close()
        assert (process.wait(60), process.stderr.read()) == (0, b"")
    assert (tmp_path / "answers").read_text() == '"1"\n'
