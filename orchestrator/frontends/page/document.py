"""The page. Saved, it is one file that fetches nothing, and is the same bytes for the same plan."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

from orchestrator.domain.text import Text, digest
from orchestrator.frontends.page.markup import Html, Writer
from orchestrator.frontends.page.plan import Plan
from orchestrator.frontends.page.sections import Address, Sections

SKELETON = """<!doctype html>
<html lang="{lang}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta http-equiv="x-dns-prefetch-control" content="off">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>{style}</style>
</head>
<body>
{body}
<script>{script}</script>
</body>
</html>
"""
NO_NETWORK = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"


def page(plan: Plan, lang: str) -> str:
    html, scripts = Writer(lang, plan.map, {}), asset("page.js") + asset("search.js")
    body = laid_out(html, parts(plan, lang))
    return whole(html, plan, body, asset("page.css"), scripts, f"script-src {hash_of(scripts)}")


def parts(plan: Plan, lang: str, served_at: Address | None = None) -> dict[str, Html]:
    """By name, in their order. A live page replaces each when it changes."""
    sections = Sections(plan, lang, served_at)
    html, tickets = sections.html, sections.tickets
    listed = list(sections.all())
    links = [
        html.tag("a", Text("Plan"), href="#plan"),
        *(html.tag("a", name, href=f"#{id}") for id, name, body in listed if body),
    ]
    panels = (tickets.panel(t, "" if t.is_design else plan.reports.get(t.ref, "")) for t in plan.map.tickets)
    return {
        "links": html.join(links),
        "opening": sections.opening(),
        **{id: body and html.tag("section.view", html.tag("h2", name), body, id=id) for id, name, body in listed},
        "panels": html.join(panels, "\n"),
    }


def slot(html: Writer, name: str, content: str) -> Html:
    return html.tag("div.slot", content, id=f"part-{name}", data_version=digest(content))


def laid_out(html: Writer, parts: Mapping[str, Html], beside: str = "") -> Html:
    tag = html.tag
    nav = tag("nav", slot(html, "links", parts["links"]), aria_label=Text("Parts of the plan"))
    gone = tag("p.warning.gone", Text("The link names no ticket on this map."), role="alert", hidden="hidden")
    main = tag("main", gone, html.join((slot(html, *part) for part in parts.items() if part[0] != "links"), "\n"))
    return html.join([tag("div.top", nav, _search(html)), tag("div.columns", beside, main)], "\n")


def whole(html: Writer, plan: Plan, body: Html, style: str, scripts: str, policy: str) -> str:
    return SKELETON.format(
        lang=html.text(html.lang.replace("_", "-") or "en"),
        policy=f"{NO_NETWORK}; {policy}",
        title=html.text(plan.map.title or plan.map.effort or "Wayfinder"),
        style=style,
        body=body,
        script=scripts,
    )


def asset(name: str, beside: str = __file__) -> str:
    return Path(beside).with_name(name).read_text(encoding="utf-8")


def hash_of(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


def _search(html: Writer) -> Html:
    """Hidden until the script, without which it cannot work, shows it."""
    tag, name = html.tag, Text("Search the plan")
    field = tag("input", type="search", placeholder=Text("Search"), aria_label=name, autocomplete="off")
    results = tag("div.results", tag("output.note", data_label=Text("Matches:")), tag("ul.items"), hidden="hidden")
    return tag("div.search", field, results, role="search", hidden="hidden")
