import pytest

from orchestrator.domain.privacy import may_be_private
from orchestrator.domain.wording import words
from orchestrator.exports.spec.checks import losses, requirement_faults
from orchestrator.exports.spec.parts import Requirement
from orchestrator.exports.spec.sources import Source


@pytest.mark.parametrize(
    ("source", "restated"),
    [
        (
            "Lunch is about £1,100, confirming nuts and gluten in writing.",
            "Lunch costs about £1,100. Nuts and gluten are confirmed in writing.",
        ),
        (
            "One engineer, 6 days max, including tests and docs.",
            "One engineer has at most 6 days, tests and docs included.",
        ),
        ("Fees are £1,250.50, £2,000 or £3,000.", "The fees are £1250.50, £2000 and £3000."),
        ("ugh, make it £7 and never upfront", "Make the fee £7. It is never charged upfront."),
        ("Kids and adults share a plot.", "Children and adults share a plot."),
        ("Mum and Dad keep the shed key.", "The owner's parents keep the shed key."),
        ("Export as CSV and PDF.", "The export is offered as PDF and as CSV."),
        ("Roles: admin, editor, viewer.", "The roles are viewer, editor and administrator."),
        ("Ugh, fine, whatever, lock the shed gate.", "Lock the shed gate."),
        ("A backup takes 10 minutes max.", "A backup takes no more than 10 minutes."),
        ("About 10 plots, up to 10 sheds.", "There are about 10 plots and 10 sheds at the outside."),
        ("The gate opens Mon-Fri, 9am-5pm.", "The gate opens on weekdays from 9 to 5 p.m."),
        ("The gate opens daily bar Sunday.", "The gate opens daily from Monday to Saturday."),
        ("Bills go out on 31 Mar.", "Bills may go out on the 31st of March."),
        ("The shed costs 500 quid.", "The shed costs £500."),
        ("Fee £7, deposit £50.", "A £50 deposit is taken, and a fee of £7."),
        ("Fee £7, deposit £50.", "The fee and deposit are £7 and £50."),
        ("周六下午3点开门，押金50块。", "星期六下午3点开门，押金为50元。"),
    ],
)
def test_clean_words_lose_nothing(source, restated):
    assert list(losses(source, restated)) == []


@pytest.mark.parametrize(
    ("source", "restated", "lost"),
    [
        ("Fees are £1,250, £2,000 or £3,000.", "Fees are £1,250, £2,500 or £3,000.", "the number 2000"),
        ("Members pay by cash, card or cheque.", "Members pay by cash, card or transfer.", "the value “cheque”"),
        ("We offer hiking, sailing and chess.", "We offer hiking, rowing and chess.", "the value “sailing”"),
        ("Reply within 3 days.", "Reply within 3 weeks.", "the unit of 3 (day)"),
        ("Seat at least 40 guests.", "Seat at most 40 guests.", "the sense of “at least”"),
        ("Export as CSV and PDF.", "Export as CSV and XML.", "the value “PDF”"),
        ("Export as CSV and PDF.", "Export as CSV.", "the value “PDF”"),
        ("Post to Slack and Teams.", "Post to Slack and Discord.", "the value “Teams”"),
        ("Roles: admin, editor, viewer.", "Roles: admin, editor.", "the value “viewer”"),
        ("We have admin, editor, viewer roles.", "We have admin, editor and guest roles.", "the value “viewer”"),
        ("admin, editor, viewer", "admin, editor, guest", "the value “viewer”"),
        ("It takes at most 10 minutes.", "It takes about 10 minutes.", "the limit of 10, which is no estimate"),
        ("It takes ten minutes max.", "It takes roughly 10 minutes.", "the limit of 10, which is no estimate"),
        ("备份最多10分钟。", "备份10分钟左右。", "the limit of 10, which is no estimate"),
        ("Bills go out on 31 March.", "Bills go out on 31 May.", "the value “march”"),
        ("Bill on 1 March, chase on 9 May.", "Bill on 1 May, chase on 9 March.", "the value “1 march”"),
        ("Bins go out on Tuesdays.", "Bins go out on Thursdays.", "the value “tuesdays”"),
        ("每周二收垃圾。", "每周四收垃圾。", "the value “周二”"),
        ("The shed costs £5,200.", "The shed costs $5,200.", "the value “£5,200”"),
        ("The shed costs 90 euros.", "The shed costs USD 90.", "the value “90 euros”"),
        ("Gates shut at 5:30pm.", "Gates shut at 5:30am.", "the value “5:30pm”"),
        ("下午5点关门。", "上午5点关门。", "the value “下午5点”"),
        ("Fee £7, deposit £50.", "The fee is £50 and the deposit is £7.", "what the number 7 belongs to"),
    ],
)
def test_an_altered_value_is_named(source, restated, lost):
    assert lost in list(losses(source, restated))


@pytest.mark.parametrize(
    ("said", "merged", "sound"),
    [
        (("The fee is £7.", "The deposit is £50."), "The fee is £7 and the deposit £50.", True),
        (("The fee is £7.", "The deposit is £50."), "The fee is £50 and the deposit £7.", False),
        (("Up to 40 plots are let.", "About 40 plots are let."), "About 40 plots are let.", True),
    ],
)
def test_merged_statements_are_checked_together(said, merged, sound):
    sources = tuple(Source("01-rent.md", text, id=f"s{n}") for n, text in enumerate(said))
    faults = requirement_faults(sources, [Requirement("Rent", merged, sources)], {}, (), words(" ".join(said)))
    assert (not faults) == sound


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
