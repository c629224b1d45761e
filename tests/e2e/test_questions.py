"""The questionnaire, out and back."""

import re
import shutil
import textwrap

import pytest

from orchestrator.domain.changes import Assume, Resolution, Resolve, TicketDraft, Wait
from orchestrator.domain.text import digest
from orchestrator.domain.ticket import Waiting
from tests.engine.scripted import FEES, recorded, script
from tests.project import Person, agreeable, draft
from tests.standin.brain.shapes import respond, update_map

MARKERS = ["5f7c2563d0 bed8de4f73", "3793189e6f 7b6526a17b"]
FILE = "docs/wayfinder/plan/questions.md"
LOCK = "Which lock should the gate get?\n\n- A keypad\n- A padlock with 1 key for each holder"


def ask(project, *args, input=""):
    return project.cli("questions", "plan", *args, input=input, env={"ANTHROPIC_API_KEY": None})


@pytest.fixture
def blank(project):
    project.chart(
        TicketDraft("r", "The reserve", "How much is in the **reserve** fund, given [[03-invoice.md]]?"),
        TicketDraft("g", "The gate", LOCK),
        draft("Invoice", after=["r"]),
    )
    project.tracker.apply(
        Wait("01-the-reserve.md", Waiting("the treasurer", who="the treasurer")),
        Assume("01-the-reserve.md", "It is 500."),
        Wait("02-the-gate.md", Waiting("the locksmith's quote")),
    )
    assert ask(project, "--plain", input="2\n").returncode == 0
    return project.read(FILE)


def filled(text, *answers):
    given = iter(answers)
    return re.sub(r"(?m)^Answer:$", lambda label: label[0] + next(given), text)


def read(project, text, *args, encoding="utf-8", keys="1\n1\n"):
    """With `keys=None` nobody is there."""
    (project.root / "reply.txt").write_bytes(text.encode(encoding))
    return ask(project, "--read", "reply.txt", *args, *([] if keys is None else ["--plain"]), input=keys or "")


def bare(text):
    return re.sub(r"<!--.*?-->|(?m:^#+ |^---$)", "", text)


def quoted(text, width=200):
    return "\n".join(f"> {part}" for line in text.split("\n") for part in textwrap.wrap(line, width) or [""])


def test_it_needs_no_context(project, blank):
    treasurer, anybody = re.sub(r"<!--.*?-->", "", blank).split("\n## ")[1:]
    for text in ("For the treasurer", "A plan for the plots.", "reserve fund, given “Invoice”?", "assume: It is 500."):
        assert text in treasurer
    assert "- [ ] A. A keypad" in anybody and "the locksmith's quote" in anybody
    assert not re.search(r"\*\*|\[\[|\.md|ticket", treasurer + anybody) and project.map.problems == ()


WAYS = {
    "after the label": lambda text: filled(text, " 620", " A"),
    "below": lambda text: filled(text, "\n\n620", "\na)"),
    "ticked": lambda text: filled(text, "620", "").replace("[ ] A", "[X] A"),
    "under the options": lambda text: filled(text, " 620", "").replace("holder\n", "holder\nA keypad\n"),
    "bold labels": lambda text: filled(text, " 620", " option A").replace("Answer:", "**Answer:**"),
    "stripped": lambda text: bare(filled(text, "\n620", " A. A keypad")),
    "reworded": lambda text: filled(text, " 620", " A").replace("1. The reserve", "2. The gate money"),
    "reworded and stripped": lambda text: bare(filled(text, "\n620", " A").replace("2. The gate", "7) Locks")),
    "quoted": lambda text: quoted(filled(text, " 620", " A")),
    "inline mail": lambda text: (
        quoted(bare(text), 45).replace("> Answer:", "> Answer:\n\n620\n", 1).replace("holder\n", "holder\nA\n")
    ),
    "above the original": lambda text: filled(text, " 620", " A") + quoted(text),
    "windows": lambda text: "\ufeff" + filled(text, " 620", " A").replace("\n", "\r\n"),
}


@pytest.mark.parametrize("way", WAYS)
def test_it_is_read_as_people_return_it_and_twice(project, blank, way):
    text, encoding = WAYS[way](blank), "utf-16-le" if way == "windows" else "utf-8"
    done = read(project, text, encoding=encoding)
    assert done.returncode == 0, done.stdout + done.stderr
    assert [(t.gist, t.decided_by) for t in project.map.resolved] == [("620", "the treasurer"), ("A keypad", "someone")]
    before = project.map
    assert read(project, text, encoding=encoding).returncode == 0 and project.map == before


@pytest.mark.parametrize("answer", ["", " ______"])
def test_a_blank_leaves_it_waiting(project, blank, answer):
    assert read(project, filled(blank, answer, " 2, but a good one"), "--by", "Ann").returncode == 0
    gate = project.ticket("gate")
    assert project.statuses["The reserve"] == "waiting" and gate.decided_by == "Ann"
    assert gate.gist == "A padlock with 1 key for each holder — but a good one"


def test_one_section_is_enough_and_other_text_is_shown(project, blank):
    section = filled(blank, " 620", "").split("\n## ")[1].replace("Your name:", "Your name: Ann")
    done = read(project, f"Hello! The bank changes in May.\n\n{section}")
    assert re.findall(r"not recorded: (.*)", done.stdout + done.stderr) == ["Hello! The bank changes in May."]
    assert project.ticket("reserve").decided_by == "Ann" and project.statuses["The gate"] == "waiting"


def test_words_beside_a_heading_or_an_option_are_shown(project, blank):
    text = blank.replace("1. The reserve", "1. The reserve: 620").replace("keypad", "keypad <- too dear")
    done = read(project, text, keys=None)
    assert done.returncode == 3 and "reserve: 620" in done.stdout and "too dear" in done.stdout


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: filled(text, " 620", "") + "\n## Dogs\nAnswer: none", "which question “none”"),
        (lambda text: "1. 620\n2. A", "none of this effort's questions"),
    ],
)
def test_an_ambiguous_file_changes_nothing_and_says_why(project, blank, change, cause):
    done = read(project, change(blank))
    assert done.returncode == 1 and cause in done.stderr and not project.map.resolved


@pytest.mark.parametrize(
    ("change", "kept"),
    [
        (lambda text: filled(text, " 620", " A or B"), "A or B"),
        (lambda text: filled(text, " 620", " B").replace("[ ] A", "[x] A"), "[x] A. A keypad"),
        (lambda text: filled(text, " 620", " 1"), "1"),
        (lambda text: filled(text, " 620", "\n# of keys is 2"), "# of keys is 2"),
        (lambda text: filled(text, " 620", " A\nThanks,\nbut only if the AGM agrees."), "only if the AGM agrees."),
        (lambda text: "Only if it costs under £200.\n\n" + quoted(filled(text, " 620", " A")), "under £200"),
    ],
)
def test_whatever_is_no_plain_tick_is_kept_whole_for_the_person(project, blank, change, kept):
    assert read(project, change(blank), keys=None).returncode == 3 and not project.map.resolved
    assert kept in project.ticket("gate").remarks and "620" in project.ticket("reserve").remarks


def test_an_answer_to_a_ticket_closed_meanwhile_is_kept_and_overrules_nothing(project, blank):
    project.tracker.apply(Resolve("01-the-reserve.md", Resolution("It is 6200.", "6200")))
    assert read(project, filled(blank, " 620", " A")).returncode == 3
    reserve = project.ticket("reserve")
    assert reserve.answer == "It is 6200." and "620" in reserve.remarks and project.ticket("gate").closed


def test_the_next_run_rechecks_what_rested_on_the_assumption(project, blank):
    project.tracker.apply(Resolve("03-invoice.md", Resolution("Spend 500.", "500")))
    read(project, filled(blank, " 20", " A"))
    project.on(scan=lambda seen: update_map())
    assert project.run(person := agreeable()) and "Does this still hold?" in person.asked


@pytest.mark.parametrize("journal", ["kept", "lost"])
def test_an_interview_goes_on_with_all_that_it_had(project, journal):
    project.chart(draft("Rent"))
    script(project, respond("size", FEES))
    assert not project.run(Person("1", "/wait the treasurer"))
    ask(project)
    assert "- Late payers get 14 days." in project.read(FILE)
    if journal == "lost":
        shutil.rmtree(project.root / "runs")
    text = filled(project.read(FILE), " Late payers get 30 days.")
    assert read(project, text).returncode == read(project, text).returncode == 0
    assert project.statuses == {"Rent": "open"} and project.ticket("Rent").remarks.count("→ Late payers get 30") == 1
    project.on(grilling=lambda seen: respond(record=["Late payers get 30 days."], gist="Done"))
    assert project.run(agreeable())
    assert recorded(project) == {"The smaller size.": "chosen", "Late payers get 30 days.": "said"}


@pytest.mark.parametrize(
    ("answer", "key", "kept"),
    [
        ("Yes that's right", "3", "the treasurer confirmed: It is 500."),
        ("About double that", "1", "assumption “It is 500.” and replied: About double that"),
    ],
)
def test_an_answer_reads_alone_in_the_spec(project, blank, answer, key, kept):
    text = filled(blank, f" {answer}", "")
    assert read(project, text, keys=f"{key}\n").returncode == read(project, text).returncode == 0
    project.cli("scanned", "plan")
    project.cli("spec", "plan", "--no-model", "--plain", input="1\n")
    assert kept in project.read("docs/wayfinder/plan/spec.md")


def test_what_is_confirmed_is_the_assumption_that_was_sent(project, blank):
    project.tracker.apply(Assume("01-the-reserve.md", "It is 900."))
    read(project, quoted(filled(blank, " Correct", ""), 30), keys="3\n")
    assert project.ticket("reserve").gist == "It is 500."


def test_the_person_can_open_the_ticket_on_a_reply(project, blank):
    read(project, filled(blank, " No, that's wrong.", ""), keys="4\n")
    assert project.statuses["The reserve"] == "open" and "“It is 500.”" in project.ticket("reserve").remarks


@pytest.mark.parametrize("keys", [None, ""], ids=["nobody there", "input ends"])
@pytest.mark.parametrize("words", ["To be decided at the AGM", "Get Outlook for iOS", "We will confirm by email"])
def test_free_text_is_kept_once_and_closes_nothing_unseen(project, blank, words, keys):
    assert read(project, filled(blank, f" {words}", ""), keys=keys).returncode == 3
    before = project.map
    assert project.statuses["The reserve"] == "waiting" and f"> {words}" in project.ticket("reserve").remarks
    assert [(p["kind"], p["text"]) for p in project.status()["proposals"]] == [("reply", words)]
    assert read(project, filled(blank, f" {words}", ""), keys=keys).returncode == 3 and project.map == before


def test_status_says_that_a_reply_waits_and_the_next_attended_run_asks(project, blank):
    read(project, filled(blank, " We will confirm by email", ""), keys=None)
    shown = project.cli("status", "plan").stdout
    assert "A reply from the treasurer" in shown and "the replies that wait" in shown
    project.on(scan=lambda seen: update_map())
    project.run(None)
    assert project.statuses["The reserve"] == "waiting"
    project.run(person := Person("1"))
    assert person.prompts[0].body[-1] == project.ticket("reserve").gist == "We will confirm by email"
    assert not any(proposal.kind == "reply" for proposal in project.map.proposals)


def test_a_refused_reply_stays_a_remark_and_the_answer_can_follow(project, blank):
    later = filled(blank, " I'll get back to you on Monday", "")
    done = read(project, later, keys="2\n")
    assert done.returncode == 3 and sum(line.startswith("> ") for line in done.stdout.splitlines()) == 1
    assert read(project, later, keys=None).returncode == 3 and not project.map.proposals
    assert project.statuses["The reserve"] == "waiting" and project.ticket("reserve").remarks.count("Monday") == 1
    assert read(project, filled(blank, " 620", "")).returncode == 0 and project.ticket("reserve").gist == "620"


@pytest.mark.parametrize("box", ["[x]", "[ X ]", "[✓]", "【√】", "☑"])
def test_a_plain_tick_closes_its_ticket_with_nobody_there(project, blank, box):
    assert read(project, blank.replace("[ ] A", f"{box} A"), keys=None).returncode == 0
    assert project.ticket("gate").gist == "A keypad" and "> A keypad" in project.ticket("gate").remarks


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("[no] A. A keypad", "[no] A. A keypad"),
        ("[不] A. A keypad", "[不]"),
        ("[?] A. A keypad", "[?]"),
        ("[not this one] A. A keypad", "not this one"),
        ("[x] A. A keypad?", "keypad?"),
        ("[x] A. A keypad is what we must avoid", "must avoid"),
        ("[x] A. A keypad\n  only if it is cheap", "only if it is cheap"),
    ],
)
def test_anything_but_a_plain_tick_is_kept_and_closes_nothing(project, blank, written, kept):
    assert read(project, blank.replace("[ ] A. A keypad", written), keys=None).returncode == 3
    assert project.statuses["The gate"] == "waiting" and kept in project.ticket("gate").remarks


def test_replies_that_differ_are_all_kept_and_the_person_picks(project, blank):
    both = filled(blank, "", " A") + filled(blank, "", " B")
    assert read(project, both, keys=None).returncode == 3 and len(project.map.proposals) == 2
    assert read(project, both, keys="2\n1\n").returncode == 0 and not project.map.proposals
    assert project.ticket("gate").gist.startswith("A padlock") and "> A keypad" in project.ticket("gate").remarks


def test_a_block_of_code_in_a_reply_stays_whole(project, blank):
    code = "```\n# funds\n---\nAnswer: 620\n```"
    read(project, filled(blank, f"\n\n{code}", ""), keys=None)
    assert [proposal.text for proposal in project.map.proposals] == [code]


def test_the_markers_are_those_that_earlier_questionnaires_carry(blank):
    assert re.findall(r"wayfinder question (\w+ \w+)", blank) == MARKERS


SENT_EARLIER = """### 1. The hook
<!-- wayfinder question {} {} -->

Which should handlersname call?

run()

- [x] A. save
- [ ] B. drop

Answer:
""".format(digest("01-the-hook.md The hook"), digest("Which should handlersname call?\n\nrun()\n\nsave\ndrop"))


def test_an_earlier_questionnaire_that_stripped_code_still_answers_its_ticket(project):
    question = "Which should `handlers[name](event)` call?\n\n```\nrun()\n```\n\n- `save`\n- `drop`"
    project.chart(TicketDraft("h", "The `hook`", question))
    project.tracker.apply(Wait("01-the-hook.md", Waiting("Ann", who="Ann")))
    assert read(project, SENT_EARLIER, keys=None).returncode == 0 and project.ticket("hook").gist == "save"


MAILS = [
    "Hi Jo,\n\nIt is 620.\n\nThanks,\nAnn\n\nOn Monday 3 May, Jo wrote:\n{quoted}",
    "From: Ann\nSubject: Re: money\n\nIt is 620.\n\nOn Monday 3 May, Jo <jo@example.com>\nwrote:\n\n{quoted}",
    "It is 620.\n\n-----Original Message-----\nFrom: Jo\n\n{plain}",
    "On Monday 3 May, Jo wrote:\n{quoted}\n\nIt is 620.\n",
]


@pytest.mark.parametrize("mail", MAILS)
def test_a_mail_answers_the_one_question_that_it_quotes(project, blank, mail):
    section = blank.split("\n## ")[1]
    done = read(project, mail.format(quoted=quoted(bare(section), 70), plain=section))
    assert done.returncode == 0 and project.ticket("reserve").gist == "It is 620."
    assert "not recorded: It is" not in done.stdout + done.stderr


def test_a_mail_above_several_questions_or_with_only_a_greeting_answers_none(project, blank):
    section = quoted(blank.split("\n## ")[1])
    for mail in (f"It is 620.\n\n{quoted(blank)}", f"Hello Jo,\n\n{section}", f"Out of office until 9 May\n{section}"):
        assert read(project, mail, keys=None).returncode == 3 and not project.map.resolved


def test_in_chinese(project):
    project.chart(TicketDraft("g", "门锁", "大门用哪种锁？\n\n- 密码锁\n- 挂锁"), lang="zh")
    project.cli("wait", "plan", "门锁", "--for", "老王")
    ask(project)
    assert "Answer" not in (text := project.read(FILE))
    assert read(project, bare(text).replace("您的回答：", "您的回答：选B，要结实的")).returncode == 0
    assert (project.ticket("门锁").gist, project.ticket("门锁").decided_by) == ("挂锁 — 要结实的", "老王")
