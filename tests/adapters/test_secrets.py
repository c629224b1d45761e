import pytest

from orchestrator.domain.redaction import Redactor

BEGIN, END = "-----BEGIN RSA PRIVATE" + " KEY-----", "-----END RSA PRIVATE" + " KEY-----"


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("key=sk-ant-api03-" + "x" * 40 + ";", "key=[redacted];"),
        ("密钥ghp_" + "a" * 36, "密钥[redacted]"),
        ("github_pat_" + "a_" * 30, "[redacted]"),
        ("id AKIA" + "Q" * 16 + ".", "id [redacted]."),
        ("AWS_SECRET_ACCESS_KEY = " + "a/" * 20, "AWS_SECRET_ACCESS_KEY = [redacted]"),
        (f"a\n{BEGIN}\n{'A' * 64}\nBB==\n{END}\nb", "a\n[redacted]\n\n\n\nb"),
        (f'"{BEGIN}\\n{"A" * 64}\\n{END}\\n"', '"[redacted]\\n"'),
        (f"{BEGIN}\n{'A' * 64}\nThe rest.", "[redacted]\n\nThe rest."),
        (
            "postgres://club:k9/Zx+'[ä@8@db.example/plots, a@b.org",
            "postgres://club:[redacted]@db.example/plots, a@b.org",
        ),
        (
            "jdbc:pg://db.example/x?user=a&password=hunter2hunter2.",
            "jdbc:pg://db.example/x?user=a&password=[redacted].",
        ),
        ("http://localhost:8080/@me and https://host:443/a?b=c@d.org",) * 2,
        ("my-own-key and my-own-key-longer", "[redacted] and [redacted]"),
    ],
)
def test_keys_go_and_line_numbers_stay(text, clean):
    redact = Redactor(["my-own-key", "my-own-key-longer"])
    assert redact(text) == clean == redact(clean)


def test_short_values_and_ordinary_text_stay():
    text = "A test of sk-ant-... and ghp_ in ASIA, and base64 xAKIA" + "Q" * 16
    assert Redactor(["test", ""])(text) == text
