"""The page in headless Chromium."""

from dataclasses import replace
from html import escape
from io import BytesIO

import pytest
from PIL import Image, ImageChops
from playwright.sync_api import expect

from orchestrator.domain.map import Map
from orchestrator.domain.statements import Statement, written
from orchestrator.domain.ticket import Mode, Status, TicketType, Unconfirmed, Waiting
from orchestrator.frontends.page.plan import Variant
from tests.chromium import browser, profile  # noqa: F401
from tests.frontends.leaks import listening
from tests.frontends.pictured import LOOKS_LIKE_CODE, filled_with, forty, graph, page
from tests.frontends.samples import ticket

PHONE, DESK = 360, 1280
BOXES = "[...document.querySelectorAll('.box')].map(box => [box, box.getBoundingClientRect()])"
# Boxes that overlap, leave the screen, or cannot hold their own words.
MISFITS = f"""() => {BOXES}.filter(([box, a], index, all) =>
    a.left < 0 || a.right > innerWidth || a.width < 120 || box.lastChild.getBoundingClientRect().bottom > a.bottom ||
    all.slice(index + 1).some(([, b]) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom)
).map(([box]) => box.id)"""
# For each line on show: whether it joins its two tickets, and passes behind none.
LINES = f"""() => {{
    const boxes = Object.fromEntries({BOXES}.map(([box, rect]) => [box.id.slice(4), rect]));
    const within = (p, r, by) => p.x > r.left - by && p.x < r.right + by && p.y > r.top - by && p.y < r.bottom + by;
    const svg = [...document.querySelectorAll('svg')].find(svg => svg.checkVisibility());
    return [...svg.children].map(path => {{
        const length = path.getTotalLength(), matrix = path.getScreenCTM();
        const points = Array.from({{length: 61}}, (_, i) => path.getPointAtLength(length * i / 60))
            .map(point => point.matrixTransform(matrix));
        return within(points[0], boxes[path.dataset.from], 2) && within(points[60], boxes[path.dataset.to], 2) &&
            !points.some(point => Object.values(boxes).some(rect => within(point, rect, -2)));
    }});
}}"""


@pytest.fixture
def visit(browser, tmp_path):  # noqa: F811
    """Opens a map's page. Any other request, script error or breach of the page's policy fails the test."""
    file, tabs, complaints = tmp_path / "map.html", [], []

    def visit(map, lang="en", width=DESK, link="", plan=None, **options):
        file.write_text(
            page(map, lang=lang, **{"reports": {"1.md": "Rivals charge 4 to 6."}, **(plan or {})}), encoding="utf-8"
        )
        tabs.append(tab := browser.new_page(viewport={"width": width, "height": 800}, offline=True, **options))
        tab.on("console", lambda message: complaints.append(message.text))
        tab.on("pageerror", lambda error: complaints.append(error))
        tab.on(
            "request",
            lambda request: request.url.startswith((file.as_uri(), "data:")) or complaints.append(request.url),
        )
        tab.goto(file.as_uri() + link)
        return tab

    yield visit
    for tab in tabs:
        tab.close()
    assert complaints == []


def scrolls_sideways(tab):
    return tab.evaluate("document.documentElement.scrollWidth > innerWidth")


@pytest.mark.parametrize(("lang", "width"), [("en", PHONE), ("zh", PHONE), ("en", 840), ("en", DESK), ("zh", DESK)])
def test_forty_tickets_fit_the_screen_and_their_lines_join_them(visit, lang, width):
    map = forty(lang)
    tab = visit(map, lang, width)
    assert tab.locator(".box").count() == 40 and tab.evaluate(MISFITS) == [] and not scrolls_sideways(tab)
    assert tab.evaluate(LINES) == [True] * sum(len(ticket.blocked_by) for ticket in map.tickets)
    expect(tab.locator(".destination")).to_contain_text(map.destination)
    expect(tab.locator(".fog li")).to_have_text(list(map.fog))


@pytest.mark.parametrize("width", [PHONE, DESK])
def test_cycles_long_titles_and_an_empty_map_keep_the_page_in_shape(visit, width):
    assert visit(graph([[2], [0], [1], [3], [2]]), width=width).evaluate(LINES) == [True] * 5
    tab = visit(filled_with("W" * 300 + "配送费" * 100), width=width)
    assert tab.evaluate(MISFITS) == [] and not scrolls_sideways(tab)
    expect(visit(Map("plan"), width=width).get_by_text("This map has no tickets yet.")).to_be_visible()


@pytest.mark.parametrize("scripts", [True, False])
@pytest.mark.parametrize("width", [PHONE, DESK])
def test_a_click_shows_the_resolution(visit, width, scripts):
    tab = visit(forty(), width=width, java_script_enabled=scripts)
    shown = tab.locator(".panel:visible")
    expect(shown).to_have_count(0)
    tab.click("#box-4")
    expect(shown.locator(".answer")).to_contain_text("By area, with at most 4 areas.")
    expect(shown.locator(".answer")).to_be_in_viewport()
    shown.get_by_role("link", name="What do nearby shops charge").click()
    shown.get_by_text("Findings").click()
    expect(shown.get_by_text("Rivals charge 4 to 6.")).to_be_visible()
    shown.get_by_role("link", name="Close").click()
    expect(shown).to_have_count(0)


def test_the_keyboard_opens_a_ticket_and_comes_back_to_it(visit):
    tab = visit(forty())
    tab.focus("#box-1")
    for key in ("Tab", "Enter"):
        tab.keyboard.press(key)
    expect(tab.locator("#ticket-2")).to_be_focused()
    expect(tab.locator("#box-2")).to_have_attribute("aria-current", "true")
    expect(tab.locator(".grid .lit")).to_have_count(2)
    tab.keyboard.press("Escape")
    expect(tab.locator("#ticket-2")).to_be_hidden()
    expect(tab.locator("#box-2")).to_be_focused()


def luminance(colour):
    parts = [float(part) for part in colour.partition("(")[2].strip("srgb )").replace(",", " ").split()]
    channels = parts if colour.startswith("color(") else [part / 255 for part in parts]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return sum(weight * c for weight, c in zip((0.2126, 0.7152, 0.0722), linear, strict=True))


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_states_differ_by_more_than_colour_and_can_be_read(visit, scheme):
    tab = visit(forty(), color_scheme=scheme)
    looks = tab.locator(".key").evaluate_all(
        """keys => keys.map(key => {
            const box = document.querySelector('.box.' + key.classList[1]), style = getComputedStyle(box);
            return [box.querySelector('.symbol').textContent, box.querySelector('.badge').lastChild.data,
                style.borderStyle + style.borderWidth, style.backgroundColor,
                getComputedStyle(box.querySelector('.badge')).color];
        })"""
    )
    symbols, names, outlines, *_ = zip(*looks, strict=True)
    assert len(set(symbols)) == len(set(names)) == len(set(outlines)) == 6
    for *_, paper, ink in looks:
        dark, light = sorted([luminance(paper), luminance(ink)])
        assert (light + 0.05) / (dark + 0.05) >= 4.5
        assert (luminance(paper) < luminance(ink)) == (scheme == "dark")


def test_text_that_looks_like_code_is_only_shown(visit):
    text = " ".join(LOOKS_LIKE_CODE)
    tab = visit(filled_with(text))
    tab.click("#box-1")
    expect(tab.locator("#ticket-1 .answer")).to_contain_text(LOOKS_LIKE_CODE[0])
    assert tab.title() == tab.inner_text("h1") == tab.inner_text("#title-1") == text
    assert tab.locator("img, a:not([href^='#'])").count() == 0


WORDS = {
    "en": ("the treasurer", "500 a year.", "Checklist", "[assumed] Rivals charge 5.", "Late payers get 30 days."),
    "zh": ("街道", "每年 500 元。", "待办清单", "[未证实] 同行收 5 元。", "迟交者宽限 30 天。"),
}
MARKS = {"en": ("changed", "assumed", "partly assumed"), "zh": ("已变更", "假设", "部分假设")}


def unfinished(lang, size):
    """Eight tickets with every kind of footing, and as many settled ones after them as make up the size."""
    who, assumption, checklist, guess, rule = WORDS[lang]
    done, waits = {"status": Status.RESOLVED}, {"status": Status.WAITING}
    steps = Waiting("No login.", "- Rang\n- Wrote", f"It arrives.\n\n**{checklist}**\n\n1. Read [[1.md]]\n2. Sign", who)
    long = written([Statement(rule, "said"), *(Statement(f"Rule {n}.", "chosen") for n in range(60))], lang)
    mixed = written([Statement("Cash only.", "said"), Statement("No float.", "assumed")], lang)
    tickets = [
        ticket(1, "Fees", answer=long, gist="**Billed** in March.", superseded="A fortnight.", **done),
        ticket(2, "Rivals", answer="About 5.", gist=guess, **done),
        ticket(3, "Till", 1, answer=mixed, gist="Cash. " * 30, superseded="Cards.", **done),
        ticket(4, "Grant", waiting=Waiting(who, who=who), assumption=assumption, **waits),
        ticket(5, "Bank", question="As in [[03]].", waiting=steps, **waits),
        ticket(6, "Budget", 4, answer="Spend it.", **done),
        ticket(7, "Payments", 5),
        ticket(8, "Signs", 4),
        *(ticket(n, f"Topic {n}", n // 3, answer="Yes.", gist="Yes.", **done) for n in range(9, size + 1)),
    ]
    return Map("plan", "m/map.md", "Plots", "A fee rule.", tickets=tuple(tickets))


@pytest.fixture(params=[("en", 30, DESK), ("zh", 30, PHONE), ("zh", 8, DESK), ("en", 8, PHONE)], ids=str)
def sent(request, visit):
    """The page as a colleague opens it, and its language."""
    lang, size, width = request.param
    return visit(unfinished(lang, size), lang, width), lang


def test_who_is_waited_for_and_what_comes_next_stand_above_the_graph(sent):
    tab, lang = sent
    who, assumption, *_ = WORDS[lang]
    expect(tab.locator(".waits strong")).to_have_text([who])
    expect(tab.locator(".waits a")).to_have_text(["Grant", "Bank", "Payments"])
    expect(tab.locator(".waits")).to_contain_text(assumption)
    expect(tab.locator(".next a")).to_have_text(["Signs"])
    expect(tab.locator(".next a")).to_be_in_viewport()
    assert tab.locator(".next").bounding_box()["y"] < tab.locator(".graph").bounding_box()["y"]


def test_a_checklist_is_a_list_and_a_mention_is_a_link(sent):
    tab, lang = sent
    tab.click("#box-5")
    panel = tab.locator("#ticket-5")
    expect(panel.locator("strong")).to_have_text(WORDS[lang][2])
    expect(panel.locator(".prose li")).to_have_text(["Rang", "Wrote", "Read Fees", "Sign"])
    assert "**" not in panel.inner_text() and "[[" not in panel.inner_text()
    panel.get_by_role("link", name="Till").click()
    expect(tab.locator("#ticket-3")).to_be_focused()


def test_boxes_show_the_gist_and_mark_changed_and_assumed_answers(sent):
    tab, lang = sent
    changed, assumed, partly = MARKS[lang]
    marks = {1: [changed], 2: [assumed], 3: [changed, partly], 4: [assumed], 5: [], 6: [partly], 8: []}
    assert {n: tab.locator(f"#box-{n} .mark").all_inner_texts() for n in marks} == marks
    gists = {1: "Billed in March.", 2: WORDS[lang][3].partition(" ")[2], 6: "Spend it."}
    assert {n: tab.inner_text(f"#box-{n} .gist") for n in gists} == gists
    assert tab.evaluate(MISFITS) == [] and not scrolls_sideways(tab)
    tab.click("#box-6")
    expect(tab.locator("#ticket-6 .reasons")).to_contain_text(WORDS[lang][1])


def test_search_finds_what_is_in_force_and_opens_it(sent):
    tab, lang = sent
    field, results, rule = tab.get_by_role("searchbox"), tab.locator(".search li"), WORDS[lang][4]
    for absent in ("fortnight", "(.*", "<b>"):
        field.fill(absent)
        expect(tab.locator("output")).to_contain_text(" 0")
    field.fill(f"３０ {rule[:3].upper()}")
    expect(results).to_contain_text([rule])
    expect(tab.locator(".box:not(.faded) .title")).to_have_text(["Fees"])
    field.press("Enter")
    expect(tab.locator("#ticket-1")).to_be_focused()
    tab.keyboard.press("Escape")
    expect(field).to_be_focused()
    field.fill("")
    expect(tab.locator(".faded, .search li")).to_have_count(0)


def test_a_panel_opens_at_its_top_with_the_focus_also_after_a_reload(sent):
    tab, _ = sent
    panel = tab.locator("#ticket-1")

    def reopen():
        tab.keyboard.press("Escape")
        expect(tab.locator("#box-1")).to_be_focused()
        tab.keyboard.press("Enter")

    tab.click("#box-1")
    for again in (reopen, tab.reload):
        expect(panel).to_be_focused()
        assert panel.evaluate("panel => (panel.scrollTop = 500, panel.scrollTop)") == 500
        again()
        expect(panel).to_be_focused()
        expect(panel).to_have_js_property("scrollTop", 0)


@pytest.mark.parametrize("size", [8, 30])
def test_a_link_survives_added_removed_and_retitled_tickets(visit, size):
    map = unfinished("en", size)
    tab = visit(map)
    links = [tab.get_attribute(f".box:has(.title:text-is('{title}'))", "href") for title in ("Signs", "Payments")]
    renamed = replace(map.by_ref["8.md"], title="Notices", ref="8-notices.md")
    later = replace(map, tickets=(ticket(0, "New"), ticket(99, "Newer"), *map.tickets[:6], renamed))
    tab = visit(later, link=links[0])
    expect(tab.locator(".panel:focus h2")).to_have_text("Notices")
    expect(tab.locator(".gone")).to_be_hidden()
    for dead in (links[1], "#t3"):
        tab = visit(later, link=dead)
        expect(tab.locator(".gone")).to_be_in_viewport()
        expect(tab.locator(".panel:visible")).to_have_count(0)


@pytest.mark.parametrize("size", [8, 30])
def test_opening_a_ticket_leaves_it_under_the_pointer(visit, size):
    tab = visit(unfinished("en", size))
    places = f"() => {BOXES}.map(([, rect]) => [rect.x, rect.y, rect.width])"
    for number in range(1, size + 1, 1 + size // 15):
        box = tab.locator(f"#box-{number}")
        box.evaluate("box => scrollBy(0, box.getBoundingClientRect().top - innerHeight + 40)")  # half off the screen
        before, rect = tab.evaluate(places), box.bounding_box()
        point = [rect["x"] + rect["width"] / 2, rect["y"] + 20]
        tab.mouse.click(*point)
        expect(box).to_have_attribute("aria-current", "true")
        assert tab.evaluate(places) == before
        assert tab.evaluate("at => document.elementFromPoint(...at).closest('.box')?.id", point) == f"box-{number}"
        lit = tab.locator(".lit").evaluate_all("lines => lines.map(line => [line.dataset.from, line.dataset.to])")
        assert all(str(number) in ends for ends in lit)
        tab.keyboard.press("Escape")
        expect(box).to_be_focused()


def decided(number, title, answer, **fields):
    return ticket(number, title, status=Status.RESOLVED, answer=answer, **fields)


def found(tab, words):
    tab.get_by_role("searchbox").fill(words)
    return tab.locator(".search li")


def test_search_ranks_labels_and_shows_its_match(visit):
    rent = "- By area. (said)\n\n" + "- Filler. (said)\n" * 60 + "\n**Rejected**\n\n- A flat 45."
    tickets = (
        decided(1, "Rent", rent, gist="Rent goes by area", gist_is_ours=True, remarks="Ann has the ledger."),
        decided(4, "Store", "| Matter | Choice | Rejected |\n|-|-|-|\n| Data | A file | SQLite |"),
        decided(2, "Letters", "The author signs. Ask auth first.", question="Which stamps?"),
        decided(3, "Auth model", "Passwords."),
    )
    tab = visit(Map("plan", notes="- No bonfires.", tickets=tickets))
    expect(found(tab, "auth").locator("a")).to_have_text(["Auth model", "Letters"])
    for words, label in (
        ("bonfires", "Notes"),
        ("stamps", "Question:"),
        ("ledger", "Remarks:"),
        ("sqlite", "Data · Rejected: SQLite"),
        ("flat 45", "Rejected:"),
    ):
        expect(found(tab, words)).to_contain_text([label])
    expect(tab.locator(".search li")).to_contain_text(["Rent goes by area"])
    tab.keyboard.press("Enter")
    expect(tab.locator("#ticket-1 .hit")).to_have_text("A flat 45.")
    expect(tab.locator("#ticket-1 .hit")).to_be_in_viewport()


def test_a_panel_shows_what_the_map_says_and_only_the_lines_that_changed(visit):
    kept = "".join(f"- Rule {n}. (said)\n" for n in range(10))
    tickets = (
        decided(1, "Loans", "A loan lasts 7 days.", gist="Reversed. A loan lasts 2 days."),
        ticket(2, "Fines", unconfirmed=Unconfirmed("No fines.", "No fines.")),
        decided(3, "Door", "A dome.\n\n## Amendment\n\nLower.", added_to=True),
        decided(
            4,
            "Rent",
            f"{kept}- It is 90. (said)",
            superseded=f"**Gist:** 40\n\n**Resolution**\n\n{kept}- It is 40. (said)",
        ),
    )
    tab = visit(Map("plan", tickets=tickets))
    expect(tab.locator("#ticket-1 .says")).to_contain_text("2 days")
    expect(tab.locator("#ticket-2 .says")).to_contain_text("No fines.")
    expect(tab.locator(".box .mark")).to_have_text(["changed"] * 3)
    expect(tab.locator("#ticket-4 .superseded li")).to_have_text(["It is 40."])
    expect(tab.locator("#decisions abbr").first).to_have_attribute("title", "The owner's own words.")
    expect(tab.locator("dt")).to_contain_text(["fog", "grilling", "(said)", "[found]"])


def test_the_focus_stays_in_a_panel_and_back_never_reopens_one(visit):
    tab = visit(forty())
    tab.click("nav a[href='#map']")
    tab.click("#box-4")
    place = tab.evaluate("scrollY")
    for key in ["Shift+Tab"] * 8 + ["Tab"] * 8:
        tab.keyboard.press(key)
        assert tab.evaluate("[scrollY, Boolean(document.activeElement.closest('#ticket-4'))]") == [place, True]
    tab.locator("#ticket-4").get_by_role("link", name="What do nearby shops charge").click()
    tab.keyboard.press("Escape")
    expect(tab.locator(".panel:visible")).to_have_count(0)
    tab.wait_for_function(f"() => scrollY === {place}")
    tab.go_back()
    expect(tab.locator(".panel:visible")).to_have_count(0)
    assert "#" not in tab.url


def test_the_saved_page_opens_on_the_plan_draws_its_diagram_and_shows_its_prototypes(visit):
    report = "# How\n\n## The design\n\n```mermaid\nflowchart LR\n a --> b\n```\n\n```mermaid\nnonsense ((\n```"
    how = decided(1, "How", "**The plan.** Check first.", type=TicketType.DESIGN, mode=Mode.AFK)
    scripted = "<p id=p>As written</p><script>p.textContent = 'Ran'</script>"
    variants = [Variant("2.md", "a.html", scripted), Variant("2.md", "b.md", "# Outline")]
    tab = visit(Map("plan", tickets=(how, ticket(2, "Look"))), plan={"reports": {"1.md": report}, "variants": variants})
    expect(tab.locator(".page")).to_be_in_viewport()
    assert tab.locator("#design img").evaluate("image => image.naturalWidth") > 0
    expect(tab.locator("#design")).to_contain_text("nonsense ((")
    expect(tab.frame_locator("iframe").locator("body")).to_have_text("As written")
    expect(tab.locator("iframe + .note")).to_contain_text("without its scripts")
    left, right = (figure.bounding_box() for figure in tab.locator(".variants figure").all())
    assert left["y"] == right["y"] and left["x"] < right["x"]


LOOKS = {
    "a.html": """<!doctype html><html lang=zh><head><meta charset=gbk><title>Rent</title>
        <style>body.wide > p::after { content: "&" } @media (width < 9000px) { td { color: red } }</style></head>
        <body class=wide style="margin: 3px"><p>租金 &lt; 40<br>a year<table><tr><td>Plot<td>4</table>
        <form><input type=checkbox checked><input value='"1"'><textarea><b></textarea>
        <button disabled>Pay</button></form>
        <details open><summary>More</summary><pre>a\n b</pre></details><p hidden>Later</p></body></html>""",
    "b.svg": """<?xml version="1.0"?><svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9">
        <style><![CDATA[ g > circle { fill: url(#sky) } ]]></style>
        <defs><linearGradient id="sky"><stop stop-color="red"/><stop offset="1"/></linearGradient>
        <rect id="plot" width="2" height="2"/></defs><g><circle cx="5" cy="5" r="2"/><use href="#plot"/></g></svg>""",
    "c.html": "",
}


@pytest.mark.parametrize("name", LOOKS)
def test_a_saved_prototype_without_scripts_looks_as_it_was_written(visit, name):
    tab = visit(Map("plan", tickets=(ticket(1, "Look"),)), plan={"variants": [Variant("1.md", name, LOOKS[name])]})
    frame = tab.locator("iframe")
    frame.evaluate("frame => (frame.style = 'border: 0; border-radius: 0; resize: none')")  # these are painted unevenly
    saved = Image.open(BytesIO(frame.screenshot()))
    load = "(frame, text) => new Promise(done => Object.assign(frame, { onload: () => done(), srcdoc: text }))"
    frame.evaluate(load, LOOKS[name])
    difference = ImageChops.difference(saved, Image.open(BytesIO(frame.screenshot())))
    assert max(most for _, most in difference.getextrema()) < 8  # of 255; edges are smoothed a little differently
    assert not tab.locator("iframe + .note").count()


def test_no_saved_prototype_opens_a_connection(profile, tmp_path):  # noqa: F811
    def reached(written):
        with listening() as listeners, profile.new_page() as tab:
            (tmp_path / "map.html").write_text(written(listeners.prototypes), encoding="utf-8")
            tab.goto((tmp_path / "map.html").as_uri(), wait_until="domcontentloaded")  # no listener ever replies
            return listeners.reached_from(tab)

    def unguarded(prototypes):
        return "".join(
            f'<iframe title={name}.html srcdoc="{escape(text)}"></iframe>' for name, text in prototypes.items()
        )

    def saved(prototypes):
        variants = [Variant("1.md", f"{name}.html", text) for name, text in prototypes.items()]
        return page(Map("plan", tickets=(ticket(1, "Look"),)), {}, "en", variants=variants)

    assert reached(unguarded) >= {"preconnect", "refresh", "click", "nested-webrtc"}  # so the listeners do hear
    assert reached(saved) == set()
