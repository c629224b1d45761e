"""Default replies for research, prototypes and tasks."""

import html
import re

from tests.standin.brain.reading import brief, inside
from tests.standin.brain.shapes import claim, offer_variants, record_facts, report, respond, variant
from tests.standin.replies import call


def research(seen):
    if not seen.calls:
        return [call("list_files", path=".")]
    for asked, page in seen.outputs("read_file"):
        if not isinstance(page, str):  # a picture
            continue
        if found := re.search(r"(?m)^ *(\d+)\t(.*\w.*)$", page):
            path, quote = asked["path"], " ".join(found[2].split()[:12])[:300]
            said = seen.say(f"{brief(path, 120)} bears on this", f"{brief(path, 120)} 与此有关")
            return report(claim(said, path, int(found[1]), quote), answer=f"{said}: “{quote}”", gist=said)
    listed = [name for _, listing in seen.outputs("list_files") for name in listing.splitlines()]
    tried = [made["input"].get("path") for made in seen.calls]
    files = [name for name in listed if not name.endswith("/") and not name.startswith("[") and name not in tried]
    if files and len(tried) < 5:
        return [call("read_file", path=min(files, key=lambda name: ("readme" not in name.lower(), name.count("/"))))]
    said = seen.say("The project has nothing on this", "项目里没有相关内容")
    return report(claim(said), answer=said, gist=said)


def explain(seen):
    return [
        call("explain", text=seen.say("It matters because later tickets build on it.", "因为后面的问题都以它为前提。"))
    ]


def prototype(seen):
    if "The person picked" in seen.said:
        return respond(gist=re.findall("The person picked “(.*)”", seen.said)[-1])
    title, wishes = html.escape(brief(seen.title, 100)), [brief(request, 200) for request in seen.requests]
    page = f"<!doctype html><meta charset=utf-8><h1>{title}</h1><table><tr><td>{html.escape(' '.join(wishes))}</table>"
    return offer_variants(
        variant(seen.say("One page", "单页"), "page.html", page),
        variant(
            seen.say("Step by step", "分步"), "steps.md", "\n".join(["1. Ask.", "2. Check.", "3. Confirm.", *wishes])
        ),
    )


def task(seen):
    if not seen.calls:
        return [call("list_files", path=".")]
    names = brief(", ".join(seen.outputs("list_files")[0][1].splitlines()[:3]), 200)
    return record_facts(seen.say(f"The project's files include: {names}", f"项目里的文件有：{names}"))


def support(seen):
    return [call("judge_support", supported=list(range(1, len(inside("claim", seen.opening)) + 1)))]
