"""Telling an answer from a reply that is none."""

import pytest

from orchestrator.exports.questions.reply_kinds import confirms, is_no_answer

NONE = """I’ll get back to you on Monday|Out of office until 9 May|Ask your brother, he keeps the books|Let me check.
Thank you for your email. I am out of the office until May 9th. If it is urgent, call 5550.|Sorry, not my call
I don't know, but I'll find out|I'm away until 3 June|You'll have to ask the bank|Haven't decided yet|See below
我周一回复你|自动回复：休假中，5月9日回来|你去问老李吧|我查一下再告诉你|不好意思，这个不归我管|还没定
Ask Sam for the list"""
ANSWERS = """620, but I'll confirm on Monday|I'll check, but I think it is the keypad|Not sure, about 500|OK|No
Ask members to pay by transfer|Only out of office hours|I'm away until 3 June. It is 620.|We'll ask everyone to dig
I'll check the gate each night at 9, for 2 weeks|Away games only
好的|620元，周一再答复你细节|问卷用纸质的|我查了，是挂锁
Ask for a deposit|It is 620 but I'll get back to you"""


@pytest.mark.parametrize(("texts", "none"), [(NONE, True), (ANSWERS, False)], ids=["none", "answers"])
def test_what_is_no_answer(texts, none):
    assert [text for text in texts.replace("\n", "|").split("|") if is_no_answer(text) != none] == []


def test_a_bare_yes_confirms_the_assumption_only_if_it_cannot_answer_the_question():
    assert confirms("Yes", "How many plots?") and confirms("对，没错", "可以养狗吗？")
    assert confirms("Yes, that’s right, thanks!", "Are dogs allowed?")
    assert not confirms("Yes", "Are dogs allowed?") and not confirms("是的", "可以养狗吗？")
    assert not confirms("Right, except in May", "How many plots?") and not confirms("Thanks", "How many plots?")
