"""How $EDITOR is read."""

import asyncio

import pytest

from orchestrator.domain.commands import words_of
from orchestrator.frontends.terminal.editor import edit_outside


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (r"C:\Windows\notepad.exe", [r"C:\Windows\notepad.exe"]),
        (r'"C:\Program Files\Vim\vim.exe"  -f', [r"C:\Program Files\Vim\vim.exe", "-f"]),
        ("'C:/Program Files/npp.exe' -multiInst", ["C:/Program Files/npp.exe", "-multiInst"]),
        (r"C:\Users\O'Brien\ed.exe -u C:\Users\O'Brien\rc", [r"C:\Users\O'Brien\ed.exe", "-u", r"C:\Users\O'Brien\rc"]),
        (r'\\server\ed.exe --in="D:\My notes\" ""', [r"\\server\ed.exe", "--in=D:\\My notes\\", ""]),
    ],
)
def test_on_windows_a_path_keeps_its_backslashes(line, words):
    assert words_of(line, windows=True) == words


@pytest.mark.parametrize("windows", [False, True])
def test_an_open_quotation_is_refused(windows):
    with pytest.raises(ValueError, match="No closing"):
        words_of('"my editor -w', windows)


@pytest.mark.parametrize("editor", ["{}/my editor", '"{}/my editor" -w', r"my\ editor"])
def test_an_editor_with_a_space_in_its_path_starts(tmp_path, monkeypatch, editor):
    (program := tmp_path / "my editor").write_text('#!/bin/sh\nfor file; do :; done\necho edited > "$file"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert asyncio.run(edit_outside("draft", editor.format(tmp_path), keyboard=False)) == "edited\n"
