"""Default replies for the spec, the slices and the handoff."""

import re

from tests.standin.brain.reading import brief, inside
from tests.standin.replies import call


def spec(seen):
    requirements = []
    for ref, body in re.findall(r'(?s)<decision ref="([^"]*)"[^\n]*>\n(.*?)\n</decision>', seen.opening):
        title, gist, kept = (next(iter(inside(tag, body)), "") for tag in ("title", "gist", "must_keep"))
        said = " ".join((gist or title).split()[:40])[:900]
        texts = [
            ("story", seen.say(f"As a user, I can rely on this: {said}", f"作为用户，我可以依赖：{said}")),
            *(("decision", text) for text in (said, *(line[2:] for line in kept.splitlines()))),
            ("test", seen.say(f"Check that this holds: {said}", f"确认以下内容成立：{said}")),
        ]
        basis = " ".join(title.split())[:300]
        requirements += [
            {"kind": kind, "text": text, "tickets": [ref], "basis": basis} for kind, text in dict.fromkeys(texts)
        ]
    return [call("write_requirements", requirements=requirements)]


def introduction(seen):
    problem = seen.say("This had not been planned.", "此前没有方案。")
    return [
        call(
            "write_introduction",
            problem=problem,
            solution=" ".join(seen.tag("destination").split()[:100])[:1400] or problem,
        )
    ]


def cut(seen):
    ids = list(dict.fromkeys(re.findall(r"(?m)^[-*+] +\*\*(R\d+)\*\*", seen.tag("spec"))))
    count = min(len(ids), max(3, len(ids) // 100))
    slices = [
        {
            "key": f"s{n}",
            "title": seen.say(f"Part {n + 1} works end to end", f"第 {n + 1} 部分端到端可用"),
            "delivers": " ".join(
                [seen.say("One more case works.", "又一种情形可用。"), *(brief(r, 200) for r in seen.requests[-1:])]
            ),
            "acceptance": [seen.say("Each of its requirements can be seen to hold.", "每条需求都能当场验证。")],
            "requirements": ids[n::count],
            "blocked_by": ["s0"] if n else [],
        }
        for n in range(count)
    ]
    return [call("propose_slices", slices=slices)]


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
            project=brief(seen.tag("destination") or seen.tag("idea"), 1000),
            next_steps=steps[:8],
            pitfalls=[pitfall],
            key_decisions=[
                {"ticket": ref, "why": say("It is what was answered.", "这是当时的回答。")} for ref in refs[:3]
            ],
        )
    ]
