import pytest

from orchestrator.domain.privacy import may_be_private


@pytest.mark.parametrize(
    ("text", "private"),
    [
        ("We can go to 15k.", True),
        ("We can add a week if pushed.", True),
        ("Do not tell the vendor.", True),
        ("The builder mustn’t know about the other bid.", True),
        ("Keep this between us.", True),
        ("这事别告诉供应商。", True),
        ("Tell the vendor about the 15 km of fence.", False),
        ("Never lock the gate.", False),
    ],
)
def test_what_is_to_be_kept_from_someone_may_be_private(text, private):
    assert may_be_private(text, []) == private
