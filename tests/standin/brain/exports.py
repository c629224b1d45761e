"""Default replies for the spec, the slices and the handoff."""

import re

from tests.standin.brain.reading import brief
from tests.standin.replies import call


def outline(seen):
    tickets = re.findall(r'<sources ref="([^"]*)" title="([^\n]*)">', seen.opening)
    fields = {name: [] for name in ("open", "background", "names", "clashes", "private")}
    problem = seen.say("This had not been planned.", "此前没有方案。")
    subjects = [{"name": brief(title, 100), "tickets": [ref]} for ref, title in tickets if ref != "notes"]
    goal = " ".join(seen.tag("destination").split()[:100]) or problem
    return [call("write_outline", problem=problem, goal=goal, subjects=subjects, **fields)]


def spec(seen):
    """Each statement becomes a requirement as it stands, under its ticket's title."""
    requirements = []
    for ref, title, body in re.findall(
        r'(?s)<sources ref="([^"]*)" title="([^\n]*)">\n(.*?)\n</sources>', seen.opening
    ):
        subject = "limits" if ref == "notes" else brief(title, 100)
        for id, words in re.findall(r"(?m)^\[(s\d+)\] ?(.*)", body):
            text = words.partition(" ‹")[0] or seen.say("As follows.", "如下")
            requirements.append({"subject": subject, "text": text, "sources": [id], "private": False})
    return [call("write_requirements", requirements=requirements, left_out=[])]


def check(seen, fails=lambda text: False):
    """It cannot judge meaning, so every passage is faithful unless a test says which are not."""
    passages = re.findall(r'(?s)<passage id="(\w+)"[^\n]*>\n(.*?)\n</passage>', seen.opening)
    verdicts = [
        {"id": id, "difference": "It differs." if fails(text) else "", "faithful": not fails(text)}
        for id, text in passages
    ]
    return [call("give_verdicts", verdicts=verdicts)]


def screen(seen):
    """It cannot judge meaning, so it goes by a few words."""
    pieces = re.findall(r'(?s)<piece id="(\w+)">\n(.*?)\n</piece>', seen.opening)
    words = r"(?i)budget|ceiling|if pushed|colleague|confidential|[£$€]\d|预算"
    verdicts = [{"id": id, "sensitive": bool(re.search(words, text))} for id, text in pieces]
    return [call("screen_pieces", verdicts=verdicts)]


def cut(seen):
    ids = list(dict.fromkeys(re.findall(r"(?m)^[-*+] +\*\*(R\d+)\*\*", seen.tag("spec"))))
    count = min(len(ids), max(3, len(ids) // 100))
    shares = {f"s{n}": ids[n::count] for n in range(count)}
    if earlier := re.findall(r"(?m)^- \[(S\d+)\].*\((R[R\d, ]*)\)", seen.tag("earlier_slices")):
        shares = {key: listed.split(", ") for key, listed in earlier}
        shares[earlier[-1][0]] += [id for id in ids if not any(id in share for share in shares.values())]
    sections, findings = (re.findall(r"(?m)^(\d+)\. ", seen.tag(tag)) for tag in ("design_sections", "findings"))
    slices = [
        {
            "key": key,
            "title": seen.say(f"Part {n + 1} works end to end", f"第 {n + 1} 部分端到端可用"),
            "delivers": " ".join(
                [seen.say("One more case works.", "又一种情形可用。"), *(brief(r, 200) for r in seen.requests[-1:])]
            ),
            "acceptance": [seen.say("Each of its requirements can be seen to hold.", "每条需求都能当场验证。")],
            "requirements": share,
            "blocked_by": list(shares)[:1] if n else [],
            "design": [int(number) for number in sections[n :: len(shares)]],
            "findings": [int(number) for number in findings[:1]] if not n else [],
        }
        for n, (key, share) in enumerate(shares.items())
    ]
    return [call("propose_slices", slices=slices)]


def review_cut(seen):
    """It cannot judge meaning, so it goes by two words."""
    slices = re.findall(r"(?s)<slice>\n## (\S+) (.*?)</slice>", seen.opening)
    layers = [key for key, text in slices if re.search(r"(?i)\blayer\b|it works", text.partition("<design>")[0])]
    return [call("judge_slices", faults=[{"key": key, "what": "Nobody can try it."} for key in layers])]


def handoff(seen):
    say, refs = seen.say, re.findall(r'<resolution ref="([^"]*)"', seen.opening)
    steps = [
        say("Read the map.", "先通读地图。"),
        *(say("Then: ", "然后要：") + brief(text, 300) for text in (seen.tag("intent"), *seen.requests) if text),
    ]
    pitfall = {
        "change": say("Undoing a decision by hand", "手工改掉某个决定"),
        "consequence": say("What rests on it is not reviewed.", "依赖它的决定不会被复查。"),
    }
    return [
        call(
            "draft_handoff",
            project=brief(
                seen.tag("destination") or seen.tag("confirmed_destination") or say("Being charted.", "尚在规划。"),
                1000,
            ),
            next_steps=steps[:8],
            pitfalls=[pitfall],
            key_decisions=[
                {"ticket": ref, "why": say("It is what was answered.", "这是当时的回答。")} for ref in refs[:3]
            ],
        )
    ]
