"""Default replies for a design. The first review finds one gap, which the designer fixes, and the second none."""

import re

from tests.standin.brain.reading import brief, inside
from tests.standin.replies import call

DIAGRAM = "```mermaid\nflowchart LR\n  request --> check --> record\n```"


def section(part, heading, text):
    return {"part": part, "heading": heading, "text": text}


def finding(what, serious=True):
    return {"what": what, "case": "It happens.", "remedy": "Say so.", "serious": serious, "settled_by": "designer"}


def settle(*homes, **fields):
    lists = {name: [] for name in ("sections", "claims", "doubts", "doubts_gone", "needs", "edits")}
    numbered = [{"finding": n, "home": home, "note": f"It is {home}."} for n, home in enumerate(homes, 1)]
    return [call("settle", **{**lists, "homes": numbered, **fields})]


def need(of, title, recommendation="Take the cheaper.", who=""):
    return {"of": of, "title": title, "question": f"{title}?", "recommendation": recommendation, "who": who}


def outline(*needs):
    approaches = [{"name": name, "sketch": f"{name}, in outline."} for name in ("By hand", "A new service")]
    return [call("outline", approaches=approaches, choice="The first is enough.", to_try=[], needs=list(needs))]


def _draft(seen):
    say = seen.say
    table = say(
        "| What fails | What happens |\n|---|---|\n| The check | Nothing is recorded |",
        "| 故障 | 结果 |\n|---|---|\n| 检查失败 | 不做记录 |",
    )
    sections = [
        section(
            "design",
            say("How it works", "工作方式"),
            say("Each request is checked, then recorded.", "每个请求先检查，再记录。") + f"\n\n{DIAGRAM}\n\n{table}",
        ),
        section("order", "", say("1. Build the check.\n2. Build the record.", "1. 先做检查。\n2. 再做记录。")),
        section("checks", "", say("- A bad request leaves no record.", "- 错误的请求不留记录。")),
    ]
    return [call("write_design", sections=sections, claims=[], doubts=[], doubts_gone=[])]


def design(seen):
    told = seen.result or seen.opening
    if found := inside("finding", told):
        fix = section(
            "design",
            seen.say("After a crash", "崩溃之后"),
            seen.say("The request is checked again.", "重新检查该请求。"),
        )
        return settle(*["fixed"] * len(found), sections=[fix])
    if "<section " in seen.opening:
        stated = re.findall(r"(?m)^- (.*) \((?:said|amended default|本人所说|改过的默认)", seen.opening)
        text = "\n".join(f"- {brief(line, 300)}" for line in stated) or seen.say("Nothing new.", "没有新内容。")
        return settle(sections=[section("design", seen.say("What it takes in", "已纳入的要求"), text)])
    return _draft(seen) if "<outline>" in seen.opening or seen.outputs("outline") else outline()


def review(seen):
    is_first = "<changed>" not in seen.opening and "**failure hunter**" in seen.opening
    gap = finding(seen.say("It does not say what follows a crash.", "没有说明崩溃之后怎么办。"))
    return [call("report_findings", findings=[gap] if is_first else [])]


def edit(seen):
    page = seen.say("**The plan.** Each request is checked before it is kept.", "**方案。** 每个请求先检查，再保存。")
    return [call("make_readable", page=page, gist=seen.say("Check, then record", "先检查，再记录"), sections=[])]
