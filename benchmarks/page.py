"""How long Chromium's main thread works on a saved page, by Chromium's own count of processor time."""

import tempfile

from tests.chromium import launched

ACTS = {
    "load": lambda page, file: page.goto(file.as_uri()),
    "open a ticket": lambda page, file: page.evaluate("document.querySelector('a.box, .box a').click()"),
    "first search": lambda page, file: _search(page, "spring"),
    "next search": lambda page, file: _search(page, "spring pounds"),
}
PAINTED = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


def _search(page, words):
    page.evaluate(
        "words => { const field = document.querySelector('.search input');"
        " field.value = words; field.dispatchEvent(new Event('input')) }",
        words,
    )


def _once(browser, file):
    page = browser.new_page()
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})
    before = 0
    for act in ACTS.values():
        act(page, file)
        page.evaluate(PAINTED)
        now = next(m["value"] for m in tools.send("Performance.getMetrics")["metrics"] if m["name"] == "TaskDuration")
        yield now - before
        before = now
    page.close()


def measure(file, rounds):
    """The least seconds for each act, until it is painted."""
    with tempfile.TemporaryDirectory() as home, launched(home) as browser:
        times = [list(_once(browser, file)) for _ in range(rounds)]
    return dict(zip(ACTS, map(min, zip(*times, strict=True)), strict=True))
