"""Default replies for charting and re-scanning."""

import re
import zlib

from tests.standin.brain.interviews import is_a_question, off_the_record, taken_in
from tests.standin.brain.reading import brief
from tests.standin.brain.shapes import ask, card, fog_change, name_destination, propose_map, said, ticket, update_map
from tests.standin.replies import call


def chart(seen):
    idea, private = seen.tag("idea") or seen.tag("document"), off_the_record(seen.tag("idea"))
    say, idea = seen.say, brief(idea.replace("".join(private[:1]), "") or idea, 120)
    asked_for = [brief(request, 200) for request in seen.requests]
    if not seen.calls:
        return [call("list_files", path=".")]
    if not seen.tag("confirmed_destination") and "confirmed this destination" not in seen.said:
        if is_a_question(seen) and seen.last == "ask":
            return ask(again=[1], **taken_in(seen))
        if not seen.count("ask") and not seen.wrapped:
            heard = taken_in(seen) | ({"private": [said(words) for words in private]} if private else {})
            return ask(card("open", say(f"What hurts today: {idea}?", f"现在最头疼的是什么：{idea}？")), **heard)
        destination = say(f"A written plan for: {idea}", f"一份书面方案：{idea}")
        readers = "outsiders" if "vendor" in seen.tag("idea").lower() else "insiders"
        return name_destination(" ".join([destination, *asked_for[-1:]]), readers, **taken_in(seen))
    return propose_map(
        ticket("have", say("What does the project already have?", "项目里已经有什么？"), "research"),
        ticket("limits", say("What limits does the project set?", "项目有哪些限制？"), "research"),
        ticket("who", say("Who is it for first?", "首先给谁用？")),
        ticket(
            "size",
            say("How much goes in the first version?", "第一版做多少？"),
            question=say("Given [[have]] and [[who]], what is in?", "根据 [[have]] 和 [[who]]，哪些要做？"),
            blocked_by=["have", "who"],
        ),
        ticket("how", say("How will it work?", "具体怎么做？"), "design"),
        title=brief(idea, 60),
        notes=[say("Keep it small.", "尽量做小。")],
        **taken_in(seen),
        fog=[say("How it will be looked after.", "以后如何维护。")],
    )


def scan(seen):
    """Every patch of fog becomes one ticket, and nothing else changes."""
    patches = re.findall(r"(?m)^(\d+)\. (.*)$", seen.tag("fog"))[:12]
    new, titles = [], set()
    for number, patch in patches:
        topic = brief(patch, 70).rstrip(".。?？")
        title = seen.say(f"What do we decide about: {topic}?", f"关于“{topic}”怎么定？")
        if title in seen.opening or title.lower() in titles or seen.calls:
            title += f" ({zlib.crc32((number + seen.said).encode(errors='replace')) % 10_000})"
        titles.add(title.lower())
        new.append(ticket(f"fog{number}", title, question=f"{title} {brief(patch, 600)}".replace("[[", "[")))
    risks = [{"number": int(n), "home": "risk", "text": ""} for n in re.findall(r"(?m)^(\d+)\. ", seen.tag("unknowns"))]
    return update_map(
        new_tickets=new, unknowns=risks, fog=[fog_change(int(n), "graduated", [f"fog{n}"]) for n, _ in patches]
    )
