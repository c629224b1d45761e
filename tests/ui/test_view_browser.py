"""The page in headless Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from orchestrator.domain.map import Map
from orchestrator.ui.view import page
from tests.ui.pictured import LOOKS_LIKE_CODE, filled_with, forty, graph

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PHONE, DESK = 360, 1280
BOXES = "[...document.querySelectorAll('.box')].map(box => [box, box.getBoundingClientRect()])"
# Boxes that overlap, leave the screen, or cannot hold their own words.
MISFITS = f"""() => {BOXES}.filter(([box, a], index, all) =>
    a.left < 0 || a.right > innerWidth || a.width < 120 || box.lastChild.getBoundingClientRect().bottom > a.bottom ||
    all.slice(index + 1).some(([, b]) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom)
).map(([box]) => box.id)"""
# For each line on show: whether it joins its two tickets, and passes behind none.
LINES = f"""() => {{
    const boxes = Object.fromEntries({BOXES}.map(([box, rect]) => [box.id.slice(1), rect]));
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


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not path:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not on PATH.")
    root = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium's sandbox refuses to start as root
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path_factory.mktemp("browser"))}
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=path, args=FLAGS, chromium_sandbox=not root, env=env)
        yield launched
        launched.close()


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a map's page. Any other request, script error or breach of the page's policy fails the test."""
    file, tabs, complaints = tmp_path / "map.html", [], []

    def visit(map, lang="en", width=DESK, **options):
        file.write_text(page(map, {"1.md": "Rivals charge 4 to 6."}, lang), encoding="utf-8")
        tabs.append(tab := browser.new_page(viewport={"width": width, "height": 800}, offline=True, **options))
        tab.on("console", lambda message: complaints.append(message.text))
        tab.on("pageerror", lambda error: complaints.append(error))
        tab.on("request", lambda request: request.url == file.as_uri() or complaints.append(request.url))
        tab.goto(file.as_uri())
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
    tab.click("#b4")
    expect(shown.locator(".answer")).to_contain_text("By area, with at most 4 areas.")
    expect(shown.locator(".answer")).to_be_in_viewport()
    shown.get_by_role("link", name="What do nearby shops charge").click()
    shown.get_by_text("Findings").click()
    expect(shown.get_by_text("Rivals charge 4 to 6.")).to_be_visible()
    shown.get_by_role("link", name="Close").click()
    expect(shown).to_have_count(0)


def test_the_keyboard_opens_a_ticket_and_comes_back_to_it(visit):
    tab = visit(forty())
    for key in ("Tab", "Tab", "Enter"):
        tab.keyboard.press(key)
    expect(tab.locator("#t2")).to_be_focused()
    expect(tab.locator("#b2")).to_have_attribute("aria-current", "true")
    expect(tab.locator(".grid .lit")).to_have_count(2)
    tab.keyboard.press("Escape")
    expect(tab.locator("#t2")).to_be_hidden()
    expect(tab.locator("#b2")).to_be_focused()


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
    tab.click("#b1")
    expect(tab.locator("#t1 .answer")).to_contain_text(LOOKS_LIKE_CODE[0])
    assert tab.title() == tab.inner_text("h1") == tab.inner_text("#h1") == text
    assert tab.locator("img, a:not([href^='#'])").count() == 0
