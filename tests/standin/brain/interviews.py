"""Default replies for the steps that talk with the person."""

import re

from tests.standin.brain.reading import brief, inside
from tests.standin.brain.shapes import card, correction, request, respond, said, suggest, suggestion
from tests.standin.replies import call


def is_a_question(seen):
    return bool(seen.typed) and seen.typed[-1].endswith(("?", "？"))


def taken_in(seen):
    """All that the person has just typed is recorded as it stands, and a question is answered."""
    if is_a_question(seen):
        return {"say": seen.say("Later choices rest on it.", "后面的决定都以它为前提。"), "asides": seen.typed[-1:]}
    heard = [said(words if len(words) < 2000 else brief(words, 280), " ".join(words.split())) for words in seen.typed]
    private = [one for one in heard if one["text"].startswith(("Off the record", "私下说"))]
    return {"record": [one for one in heard if one not in private], "private": private}


def cards_on(seen, topic):
    say, topic = seen.say, brief(topic, 100).rstrip("?？.。")
    return [
        card(
            "choice",
            say(f"How far should this reach: {topic}?", f"做到多大范围：{topic}？"),
            say(["Start small.", "Cover everything."], ["先做小。", "一次做全。"]),
            detail=say("A small start is easier to undo.", "先做小，错了也容易改。"),
        ),
        card(
            "proposal",
            say(f"How it is run: {topic}", f"怎么运作：{topic}"),
            say(
                ["Being safe comes before being early.", "It is looked at again after a trial."],
                ["稳妥比尽早重要。", "试用之后复查。"],
            ),
        ),
        card("open", say(f"What is particular to you here: {topic}?", f"你这里有什么特殊情况：{topic}？")),
    ]


def grilling(seen):
    asked_back = sum(answer.endswith(("?", "？")) for answer in seen.answers[len(seen.answers) - seen.answered :])
    cards = cards_on(seen, seen.title)[seen.answered - asked_back :]
    if not cards and "<recorded>" not in seen.said and not taken_in(seen).get("record"):
        cards = cards_on(seen, seen.title)[1:2]
    gist = seen.say(f"As answered: {brief(seen.title, 100)}", f"按回答来定：{brief(seen.title, 100)}")
    return respond(*cards, gist=gist, **taken_in(seen))


def review(seen):
    cards = (
        [] if seen.answers else [card("open", seen.say("Who or what have we left out?", "还漏了什么人、什么情况？"))]
    )
    return respond(*cards, gist=seen.say("What the review added", "复核补充的内容"), **taken_in(seen))


def aside(seen):
    """The person's words are added to the decision that the card was about, or else to Notes."""
    if is_a_question(seen) or not seen.typed:
        return respond(**taken_in(seen))
    if "Go on, assuming" in seen.tag("card"):
        ref = re.search('<concerns ref="([^"]*)"', seen.opening)[1]
        said_so = {"assume": brief(seen.typed[-1], 380), "quote": " ".join(seen.typed[-1].split())}
        return respond(tickets=[request("wait", ref, "What is it?", who="them", **said_so)])
    where = re.search(r'<concerns ref="([^"]*)"[^\n]*status="resolved"', seen.opening)
    words = " ".join(seen.typed[-1].split())
    if design := re.search('<concerns ref="([^"]*)" type="design"', seen.opening):
        return respond(
            record=[said(brief(words, 380), words)],
            tickets=[request("revise", design[1], brief(words, 380), quote=words)],
        )
    return respond(amend=[correction(where[1] if where else "notes", "", brief(words, 380), words)])


def finish(seen):
    line = seen.say("Take the simplest way.", "用最简单的办法。")
    lines = [line, *taken_in(seen).get("record", ())]
    items = range(1, len(inside("item", seen.opening)) + 1)
    return suggest(*(suggestion(item, *lines) for item in items))


def assume(seen):
    return [call("suggest_assumption", text=seen.say("It turns out as usual.", "情况和往常一样。"))]


def privacy(seen):
    """It finds only what is copied word for word."""
    private = [line.removeprefix("- ").rstrip(".") for line in seen.tag("private").splitlines() if line.strip()]
    return [
        call(
            "report_leaks", leaks=[text for text in inside("to_share", seen.opening) if any(p in text for p in private)]
        )
    ]


def off_the_record(typed):
    return re.findall(r"(?:Off the record|私下说).*", typed)


def sorting(seen):
    return [call("set_aside", quotes=off_the_record(seen.tag("typed")))]
