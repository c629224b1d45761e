"""Pictures, from the file to the model. tests/providers/test_contract.py has each provider's part."""

import json
import random
import struct
import zlib
from contextlib import suppress
from dataclasses import replace

import pytest
from PIL import Image

from orchestrator.adapters.files.workspace import ProjectFiles
from orchestrator.adapters.journal.file import storable
from orchestrator.adapters.models import faults
from orchestrator.adapters.models.caller import fitted
from orchestrator.adapters.models.catalog import SMALL, Profile
from orchestrator.adapters.models.claude.body import build, worst_case
from orchestrator.adapters.models.faults import ApiError, classify
from orchestrator.adapters.models.openai import chat
from orchestrator.adapters.models.provider import Access, most_prompt_tokens
from orchestrator.domain.errors import ToolRefused
from orchestrator.domain.pictures import image_block, pictures_in
from orchestrator.domain.redaction import Redactor
from orchestrator.ports import Request
from tests.pictures import colours, opened, picture
from tests.project import draft
from tests.standin.brain.shapes import claim, report
from tests.standin.relay import Relay
from tests.standin.replies import Fault, call


@pytest.fixture
def files(tmp_path):
    return ProjectFiles(tmp_path, Redactor())


def showing(*blocks):
    return Request("model", [], [], [{"role": "user", "content": list(blocks)}])


@pytest.mark.parametrize("name", ["a.png", "a.JPG", "a.jpeg", "a.gif", "草图.webp"])
def test_each_kind_is_listed_and_read(files, tmp_path, name):
    Image.new("RGB", (40, 30), "red").save(tmp_path / name)
    blocks = files.read_file(name)
    assert files.list_files(".") == name and blocks[0]["text"] == f"The picture {name}:"
    assert opened(blocks)[0].size == (40, 30) and opened(blocks)[0].getpixel((9, 9))[0] > 240


def test_a_photograph_goes_upright_and_small_without_its_metadata(files, tmp_path):
    exif = Image.Exif()
    exif[0x0112], exif[0x010E] = 6, "Taken at home"
    Image.frombytes("RGB", (1700, 850), random.Random(1).randbytes(1700 * 850 * 3)).save(tmp_path / "a.jpg", exif=exif)
    caption, block = files.read_file("a.jpg")
    (sent,) = opened(block)
    assert (sent.size, dict(sent.getexif())) == ((784, 1568), {}) and "scaled down" in caption["text"]
    assert len(block["source"]["data"]) <= 800_000 and block["source"]["media_type"] == "image/jpeg"


@pytest.mark.parametrize(("mode", "ink", "seen"), [("RGBA", (0, 0, 0, 0), 255), ("I;16", 2**15, 128), ("1", 0, 0)])
def test_colours_survive(files, tmp_path, mode, ink, seen):
    Image.new(mode, (4, 4), ink).save(tmp_path / "a.png")
    assert opened(files.read_file("a.png"))[0].getpixel((0, 0)) == (seen,) * 3


def claiming(side):
    """A tiny PNG that claims to be huge."""
    chunks = (b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0), b"IDAT" + zlib.compress(b"\0"))
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )


@pytest.mark.parametrize(
    ("data", "size", "cause"),
    [
        *((claiming(side), 99, "64 million pixels") for side in (9_000, 11_000, 100_000)),
        (claiming(50), 45, "damaged"),
        (b"<html>", 6, "damaged"),
        (b"", 0, "damaged"),
        (b"", 30_000_001, "larger than 30 MB"),
    ],
    ids=range(7),
)
def test_what_cannot_be_shown_is_refused_by_name(files, tmp_path, data, size, cause):
    with (tmp_path / "a.png").open("wb") as file:
        file.write(data)
        file.truncate(size)
    with pytest.raises(ToolRefused, match=rf"a\.png.*{cause}"):
        files.read_file("a.png")


def test_an_animation_cut_anywhere_is_read_or_refused(files, tmp_path):
    Image.new("RGB", (4, 4), "red").save(
        path := tmp_path / "a.gif", save_all=True, append_images=[Image.new("RGB", (4, 4))]
    )
    whole, captions = path.read_bytes(), []
    for size in range(len(whole) + 1):
        path.write_bytes(whole[:size])
        with suppress(ToolRefused):
            captions.append(files.read_file("a.gif")[0]["text"])
    assert len(captions) < len(whole) and captions[-1] == "The picture a.gif, first frame only:"


def test_another_kind_of_picture_is_told_which_are_read(files, tmp_path):
    Image.new("RGB", (4, 4)).save(tmp_path / "a.bmp")
    with pytest.raises(ToolRefused, match="not PNG, JPEG, GIF or WebP"):
        files.read_file("a.bmp")


def test_the_fence_holds_for_pictures(tmp_path):
    (root := tmp_path / "project").mkdir()
    (root / ".gitignore").write_text("scan.png\n")
    for path in (tmp_path / "outside.png", root / "scan.png"):
        Image.new("RGB", (4, 4)).save(path)
    (root / "link.png").symlink_to(tmp_path / "outside.png")
    files = ProjectFiles(root, Redactor())
    for name in ("../outside.png", "scan.png", "link.png"):
        with pytest.raises(ToolRefused):
            files.read_file(name)
    assert ".png" not in files.list_files(".")


def test_the_journal_redacts_a_caption_but_not_base64():
    chance = "/AKIA" + "A" * 16 + "/AA"
    blocks = [{"type": "text", "text": chance}, image_block("image/png", chance)]
    stored = storable("user", {"content": [{"type": "tool_result", "content": blocks}]}, Redactor())
    assert stored["content"][0]["content"] == [{"type": "text", "text": "/[redacted]/AA"}, blocks[1]]


def test_the_budget_counts_a_picture_and_not_its_bytes():
    request, profile = showing(image_block("image/png", "A" * 800_000)), Profile(caching=False)
    assert 6_000 < worst_case(build(request, profile))(1).input < 8_000
    assert 6_000 < most_prompt_tokens(chat.build(request, profile)) < 8_000
    quoted = {"type": "text", "text": json.dumps(request.messages)}
    assert most_prompt_tokens(build(showing(quoted), profile)) > 400_000


@pytest.mark.parametrize(("profile", "kept", "told"), [(Profile(), 20, "at most 20"), (SMALL, 0, "takes no pictures")])
def test_pictures_that_do_not_fit_are_left_out(profile, kept, told):
    sent, notice = fitted(showing(*picture("red") * 20, *picture("blue")), profile)
    assert colours(vars(sent)) == ["red"] * kept and told in notice


@pytest.mark.parametrize(
    ("status", "said"),
    [
        (404, "No endpoints found that support image input"),
        (500, "image input is not supported"),
        (400, "unknown variant `image_url`, expected `text`"),
        (400, "messages[1].content must be a string"),
    ],
)
def test_a_rejection_costs_the_pictures_and_nothing_else(status, said):
    rejected = classify(ApiError(status, "", "", said), "model", Access())
    reduced = faults.reduced_profile(showing(*picture("red")), Profile(), rejected, 16_000, True)
    assert reduced == replace(Profile(), pictures=False)


def test_a_chart_starts_from_a_picture_and_resumes_with_it(project):
    Image.new("RGB", (40, 30), "blue").save(mock := project.root.parent / "mock-up.png")
    begun = project.cli("run", "plan", "--plain", "--from", str(mock), "README.md", input="1\n")
    assert begun.returncode == 3, begun.stdout + begun.stderr
    mock.unlink()
    before = len(project.server.requests)
    project.cli("chart", "plan", "--plain", "--model", "claude-sonnet-5-6", input="1\n" * 20)
    assert project.tracker.exists() and len(project.server.requests) > before
    assert all(
        colours(seen.request) == ["blue"] and "40 plots" in seen.tag("document") for seen in project.seen("chart")
    )


@pytest.mark.parametrize("blind", [False, True])
def test_a_claim_on_a_picture_is_cited_only_if_it_was_seen(project, blind):
    def research(seen):
        if blind and pictures_in(seen.request["messages"]):
            return Fault("bad_request", message="Images are not supported.")
        return report(claim("It is blue.", "mock.png")) if seen.calls else [call("read_file", path="mock.png")]

    Image.new("RGB", (40, 30), "blue").save(project.root / "mock.png")
    project.chart(draft("Colour", "research"))
    project.on(research=research)
    project.run()
    findings = project.tracker.findings(project.ticket("Colour").ref)
    assert ("[cited]" in findings, "— `mock.png`" in findings, "takes no pictures" not in project.said) == (
        not blind,
    ) * 3


def test_the_relay_saves_a_picture_for_its_reader(tmp_path):
    Relay(tmp_path)({"model": "model", "messages": showing(*picture("red")).messages})
    (saved,) = tmp_path.glob("*.png")
    assert Image.open(saved).getpixel((0, 0)) == (255, 0, 0) and saved.name in (tmp_path / "001.request.md").read_text()
