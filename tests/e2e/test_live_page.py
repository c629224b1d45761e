"""`run --browser`, in headless Chromium."""

import os
import re
import socket
import subprocess
import sys

import httpx2
import pytest
from playwright.sync_api import expect

from orchestrator.domain.changes import Resolution, Resolve
from tests.chromium import browser, profile  # noqa: F401
from tests.frontends.leaks import listening
from tests.project import CHECKOUT, draft
from tests.standin.brain.shapes import offer_variants, variant

expect.set_options(timeout=40_000)


class Run:
    def __init__(self, project, *flags, stdin=subprocess.DEVNULL):
        command = [sys.executable, "-m", "orchestrator", "run", "plan", "--browser", *flags]
        env = {
            name: value for name, value in project.env.items() if name not in ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")
        }
        env["PYTHONPATH"] += f"{os.pathsep}{CHECKOUT}"  # another checkout may be the installed one
        self.process = subprocess.Popen(
            command, cwd=project.root, env=env, stdin=stdin, stdout=subprocess.PIPE, text=True
        )
        found = (re.search(r"(http://127\.0\.0\.1:\S+)", line) for line in self.process.stdout)
        self.url = next(filter(None, found))[1]

    def stop(self):
        with self.process:
            self.process.kill()


@pytest.fixture
def start(project):
    runs = []

    def start(*flags, **options):
        runs.append(Run(project, *flags, **options))
        return runs[-1]

    yield start
    for run in runs:
        run.stop()


@pytest.fixture
def tab(browser):  # noqa: F811
    tab, errors = browser.new_page(viewport={"width": 1280, "height": 800}), []
    tab.on("pageerror", lambda error: errors.append(error))
    yield tab
    tab.close()
    assert errors == []


def question(tab):
    """Once the card can be answered."""
    expect(tab.locator(".reply .go")).to_have_attribute("aria-disabled", "false")
    return tab.inner_text(".card > h2")


def answer(tab, words):
    question(tab)
    card = tab.get_attribute(".card", "data-card")
    tab.fill("#answer", words)
    tab.press("#answer", "Enter")
    expect(tab.locator(f"[data-card='{card}']")).to_have_count(0)
    expect(tab.locator("#answer")).to_have_value("")


def agree_until(tab, wanted):
    for _ in range(40):
        if wanted in question(tab):
            return
        answer(tab, "1")
    pytest.fail(f"“{wanted}” was never asked.")


def remark(tab, words):
    tab.fill("#remark", words)
    tab.keyboard.press("Enter")


def test_an_effort_goes_from_its_first_card_to_a_corrected_design_on_the_page_alone(project, start, tab):
    run = start()
    tab.goto(run.url)
    assert "What is the idea?" in question(tab)
    watch = "slot => new MutationObserver(() => (window.previewed = true)).observe(slot, { childList: true })"
    tab.locator("#part-preview").evaluate(watch)
    answer(tab, "Let the plots online")
    agree_until(tab, "Is this the plan?")
    assert tab.evaluate("window.previewed") and not tab.locator(".preview").count()
    assert tab.locator("#design h3").count() and not tab.locator("#design h3:not(.line)").count()
    expect(tab.locator(".desk")).to_contain_text("independent review")
    expect(tab.locator("#plan")).to_contain_text("Each request is checked before it is kept.")
    assert tab.locator("#design img").evaluate("image => image.naturalWidth") > 0
    tab.click(".option")
    assert "The map is cleared" in question(tab) and project.map.cleared
    expect(tab.locator(".pace")).to_be_hidden()

    tab.locator("#design").get_by_text("Each request is checked, then recorded.").click()
    tab.click(".object")
    remark(tab, "Staff requests skip the check.")
    tab.focus(".pick")  # the second by keyboard alone
    tab.keyboard.press("Enter")
    expect(tab.locator(".keys")).to_contain_text("Esc goes back", use_inner_text=True)
    for _ in range(10):
        if tab.locator("tbody .picked").count():
            break
        tab.keyboard.press("ArrowDown")
    tab.keyboard.press("Enter")
    tab.keyboard.type("A failure must be logged.")
    tab.keyboard.press("Control+Enter")
    expect(tab.locator(".card > h2")).to_have_text("Change this?")
    agree_until(tab, "Is this the plan?")
    [told] = {seen.tag("card") for seen in project.seen("aside")}
    assert "checked, then recorded" in told and "The check | Nothing is recorded" in told
    expect(tab.locator(".changes ins")).to_contain_text(
        ["Staff requests skip the check. A failure must be logged."] * 2
    )
    expect(tab.locator("#design")).to_contain_text("Staff requests skip the check.")
    answer(tab, "1")
    answer(tab, "1")
    assert run.process.wait(30) == 0 and "checked, then recorded" not in project.map.notes
    expect(tab.locator(".trouble")).to_contain_text("has ended")


def test_a_second_tab_a_reload_or_a_kill_loses_nothing_that_was_typed(project, start, tab, browser):  # noqa: F811
    project.chart(draft("Rent"), draft("Gate"))
    project.tracker.apply(Resolve("01-rent.md", Resolution("The rent is 40.", "40")))
    run, other = start(), browser.new_page()
    for one in (tab, other):
        one.goto(run.url)
    asked = question(tab)
    for words, key in (("Never mind.", "Escape"), ("It is 90.", "Enter"), ("/private The warden leaves.", "Enter")):
        tab.locator("#decisions").get_by_text("The rent is 40.").click()
        tab.click(".object")
        expect(tab.locator("#remark")).to_have_value("")
        tab.fill("#remark", words)
        tab.keyboard.press(key)
    tab.fill("#answer", "half a tho")
    expect(other.locator("#answer")).to_have_value("half a tho")
    other.press("#answer", "End")
    other.press("#answer", "u")
    expect(tab.locator("#answer")).to_have_value("half a thou")

    def restart():
        run.stop()
        expect(tab.locator(".trouble")).to_contain_text("open the new address: what you typed")
        expect(tab.locator("#answer")).not_to_be_editable()
        expect(tab.locator(".pick")).to_be_disabled()
        tab.goto(start().url)

    for again in (tab.reload, restart):
        again()
        assert question(tab) == asked
        expect(tab.locator("#answer")).to_have_value("half a thou")
        expect(tab.locator(".remarks li p")).to_have_text(["It is 90.", "/private The warden leaves."])
    other.goto(tab.url)
    tab.click(".send")  # in the middle of an interview, which then goes on
    expect(other.locator(".remarks")).to_be_hidden()
    other.close()
    expect(tab.locator(".card > h2")).to_have_text("Change this?")
    agree_until(tab, asked)
    assert "It is 90." in project.ticket("Rent").answer and "warden" not in repr(project.map)
    assert "warden" in project.read("docs/wayfinder/plan/.private/notes.md")
    expect(tab.locator(".changes ins")).to_contain_text(["It is 90."])


def test_the_buttons_that_float_keep_to_their_place_on_a_narrow_screen(project, start, tab):
    project.chart(draft("Rent"), draft("Gate"))
    project.tracker.apply(Resolve("01-rent.md", Resolution("The rent is 40.", "40")))
    tab.goto(start().url)
    question(tab)
    tab.locator("#decisions").get_by_text("The rent is 40.").click()
    tab.set_viewport_size({"width": 390, "height": 800})
    tab.locator(".picked").scroll_into_view_if_needed()
    expect(tab.locator(".object")).to_be_in_viewport()
    expect(tab.locator(".jump")).to_be_hidden()
    tab.click(".object")
    remark(tab, "It is 90.")
    tab.locator("#words").scroll_into_view_if_needed()
    tab.click(".jump")
    expect(tab.locator(".send")).to_be_in_viewport()
    expect(tab.locator(".jump")).to_be_hidden()


def test_either_front_end_answers_and_a_stale_tab_answers_nothing(project, start, tab):
    project.chart(draft("Rent"))
    run = start("--plain", stdin=subprocess.PIPE)
    tab.goto(run.url)
    question(tab)
    first = tab.get_attribute(".card", "data-card")
    tab.keyboard.press("1")  # at the question, which has the focus
    expect(tab.locator("#answer")).to_have_value("1")
    print("2", file=run.process.stdin, flush=True)
    expect(tab.locator(".card > h2")).to_contain_text("How it is run")
    expect(tab.locator(".answered")).to_have_text(["Cover everything."])
    assert tab.evaluate("card => typing.send({ card, text: '1' })", first) is False
    expect(tab.locator(".trouble")).to_contain_text("earlier question")
    tab.reload()
    expect(tab.locator(".earlier")).to_be_visible()
    tab.fill("#answer", "/map")
    expect(tab.locator(".earlier")).to_be_hidden()
    question(tab)
    tab.press("#answer", "Enter")
    expect(tab.locator(".standing")).to_contain_text("Being worked on: Rent")
    assert "wayfinder run" not in tab.inner_text("#plan")
    answer(tab, "/edit")
    tab.fill(".edit", "- Safety first.")
    expect(tab.locator(".save")).to_have_attribute("aria-disabled", "false")
    tab.click(".save")
    expect(tab.locator(".edit")).to_have_count(0)
    agree_until(tab, "The map is cleared")
    assert all(part in project.ticket("Rent").answer for part in ("Cover everything.", "Safety first."))


def test_only_the_secret_from_our_own_origin_is_served(project, start):
    project.chart(draft("Rent"), notes="- <script>alert(1)</script>")
    url = start().url
    origin, secret = url.rstrip("/").rsplit("/", 1)
    with httpx2.Client(trust_env=False, timeout=30) as client:
        page = client.get(url)
        assert "A plan for the plots." in page.text and "<script>alert" not in page.text and secret not in page.text
        refused = [
            client.get(f"{origin}/"),
            client.get(f"{origin}/{secret[:-1]}/"),
            client.get(url, headers={"Host": "plans.example"}),
            client.get(url, headers={"Origin": "http://plans.example"}),
            client.post(f"{url}typed", json={"typing": {}}),
            client.post(f"{url}typed", json={"typing": {}}, headers={"Origin": "null"}),
        ]
        assert [(reply.status_code, reply.text) for reply in refused] == [(403, "")] * 6
        assert client.post(f"{url}typed", content="{", headers={"Origin": origin}).status_code == 400
    taken = project.cli("run", "plan", "--browser", "--port", origin.rpartition(":")[2])
    assert taken.returncode == 1 and "cannot be used" in taken.stderr
    assert project.cli("run", "plan", "--port", "1").returncode == 2
    assert "http" not in project.cli("run", "plan", "--browser", "--ticket", "Nothing").stdout


def test_a_prototype_runs_but_reaches_neither_the_page_nor_the_network(project, start, tab):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        script = (
            f"const away = 'http:/' + '/127.0.0.1:{listener.getsockname()[1]}/';"
            "try { parent.document.title } catch { p.textContent = `walled ${window.RTCPeerConnection} ${location}` }"
            "new Image().src = away; window['fetch'](away).catch(() => {}); p.onclick = () => (location = away);"
        )
        offer = offer_variants(
            variant("Table", "a.html", f"<p id=p></p><script>{script}</script>"), variant("List", "b.md", "# A list")
        )
        project.on(prototype=lambda seen: None if seen.calls else offer)
        project.chart(draft("Look", "prototype"))
        tab.goto(url := start().url)
        shown = tab.frame_locator("iframe").locator("p")
        expect(shown).to_contain_text("walled undefined")
        assert url not in shown.inner_text()
        shown.click()
        expect(shown.filter(has_text="walled")).to_have_count(0)
        listener.settimeout(0.3)
        with pytest.raises(TimeoutError):
            listener.accept()


def test_no_live_prototype_opens_a_connection(project, start, profile):  # noqa: F811
    project.chart(draft("Rent"), draft("Look", "prototype", after=["Rent"]))
    # Chromium stops nested WebRTC by ending the renderer, after which Playwright gives up the tab.
    with listening("nested-webrtc") as listeners, profile.new_page() as tab:
        for name, text in listeners.prototypes.items():
            project.write(f"docs/wayfinder/plan/prototypes/02-look/{name}.html", text)
        tab.goto(start().url)
        assert listeners.reached_from(tab) == set()
