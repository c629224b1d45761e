import pytest
from hypothesis import given
from hypothesis import strategies as st

from orchestrator.domain.encoding import MARKS, decode
from orchestrator.domain.errors import UnreadableMap

SAMPLE = "# 一个问题\r\n\r\nStatus: open 🧭\r\n"


@pytest.mark.parametrize(("mark", "codec"), [*MARKS, (b"", "utf-8"), (b"", "utf-16-le"), (b"", "utf-16-be")])
def test_every_unicode_form_reads_the_same_and_is_saved_as_it_was(mark, codec):
    data = mark + SAMPLE.encode(codec)
    decoded = decode(data, "map.md")
    assert decoded.text == SAMPLE
    assert decoded.encode() == data
    assert decoded.encode("new") == mark + "new".encode(codec)


def test_lone_carriage_returns_end_lines_and_are_saved_again():
    decoded = decode(b"one\rtwo\r", "map.md")
    assert (decoded.text, decoded.encode("one\nthree\n")) == ("one\ntwo\n", b"one\rthree\r")


def test_one_line_of_utf_16_needs_no_mark():
    assert decode("KEY=value".encode("utf-16-le"), ".env").text == "KEY=value"


@pytest.mark.parametrize("data", ["café\n".encode("cp1252"), "问题\n".encode("gbk"), b"\xff\xfea", b"plain\0text"])
def test_an_encoding_that_cannot_be_told_names_the_file(data):
    with pytest.raises(UnreadableMap, match=r"tickets/01\.md"):
        decode(data, "tickets/01.md")


@given(st.binary(max_size=40))
def test_any_bytes_are_refused_or_come_back_whole(data):
    try:
        assert decode(data, "file").encode() == data
    except UnreadableMap as error:
        assert "file" in error.message
