"""Paths in a person's words, as terminals paste them."""

import pytest

from orchestrator.adapters.files.mentions import mentioned

FILES = (
    "home/My Docs/Bob's plan (v2).txt",
    "home/资料/政策.txt",
    "home/a.txt",
    "home/.config/app.toml",
    "home/p/docs/规则.md",
)


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in (*FILES, "home/p/README.md", "home/p/secrets", "home/billing/api.py"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("x")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return tmp_path / "home"


PLAN, POLICY = "My Docs/Bob's plan (v2).txt", "资料/政策.txt"


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("HOME/a.txt ", ["a.txt"]),
        ("See HOME/a.txt.", ["a.txt"]),
        ("see:HOME/a.txt:12, and `../billing/api.py`", ["a.txt", "billing/api.py"]),
        (r"HOME/My\ Docs/Bob\'s\ plan\ \(v2\).txt has it", [PLAN]),
        (r"'HOME/My Docs/Bob'\''s plan (v2).txt' ", [PLAN]),
        ('as in "~/My Docs/Bob\'s plan (v2).txt", yes', [PLAN]),
        ("~/My Docs/Bob's plan (v2).txt says so", [PLAN]),
        ("file://HOME/My%20Docs/Bob's%20plan%20(v2).txt", [PLAN]),
        ("见file://HOME/%E8%B5%84%E6%96%99/%E6%94%BF%E7%AD%96.txt里的规定", [POLICY]),
        ("请看~/资料/政策.txt里的规定，还有HOME/a.txt。", [POLICY, "a.txt"]),
        ("都在“~/资料”里", ["资料"]),
        ("按docs/规则.md办", ["p/docs/规则.md"]),
        ("README.md and ./docs/ and ../billing", ["p/README.md", "p/docs", "billing"]),
        ("'HOME/a.txt' 'HOME/资料/政策.txt'", ["a.txt", POLICY]),
        ("HOME/a.txt\nHOME/a.txt", ["a.txt"]),
        ("~/.config/app.toml", [".config/app.toml"]),
        ("~/资料/没有.pdf 里有", ["资料/没有.pdf"]),
        ("~/billing/gone.pdf", ["billing/gone.pdf"]),
        ("~/a.txt.bak", ["a.txt.bak"]),
    ],
)
def test_paths_are_found(home, words, expected):
    found = mentioned(words.replace("HOME", str(home)), home / "p", home / "p")
    assert found == [home / name for name in expected]


@pytest.mark.parametrize(
    "words",
    [
        "yes / no, and/or 24/7, ~5 people, 是/否",
        "Redirect to /home, or to /api/users.json; / is the landing page",
        "Logs go to /var/log or /dev/null, hosts to /etc/hosts, scratch to /tmp/",
        "Settings live in ~/.config/app.toml, under ~/ or ../ as usual",
        "https://example.com/tmp/a.txt and http://localhost/docs/",
        "No secrets in the docs... Node.js, e.g. v1.2. Fine . ./",
        "~/billings and ~/billing/nothing",
        "\0/" + "x" * 5000,
    ],
    ids=lambda words: ascii(words[:20]),
)
def test_ordinary_words_name_nothing(home, words):
    assert mentioned(words, home / "p", home / "p") == []
