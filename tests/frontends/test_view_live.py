"""The live page's state, without a browser."""

import asyncio
from types import SimpleNamespace

from orchestrator.domain.prompt import Option, Prompt
from orchestrator.frontends.browser.live import LivePage
from orchestrator.ports import Card, Notice, Preview


def live():
    return LivePage(SimpleNamespace(lang="en", spent=None, activities=[]), lambda text: text, lambda: None)


async def changed_by(page, event):
    before = page.parts()
    page.hear(event)
    await asyncio.sleep(0)
    return {name: part for name, part in page.parts().items() if part != before[name]}


def test_a_preview_is_inert_text_that_changes_nothing_else_and_gives_way_to_the_card():
    async def watch():
        page, prompt = live(), Prompt("Which <b>gate</b>?", (Option("Oak"),), about="Gates", lead="Noted.")
        lead = await changed_by(page, Preview(Prompt("", (), about="Gates", lead="Not")))
        assert lead == {"preview": '<section class="preview" inert="inert"><p class="lead">Not</p></section>'}
        assert await changed_by(page, Preview(None)) == {"preview": ""}
        [shown] = (await changed_by(page, Preview(prompt))).values()
        assert "&lt;b&gt;gate" in shown and "Oak" in shown and "<button" not in shown and "data-card" not in shown
        asking = asyncio.create_task(page.ask(Card(prompt)))
        await asyncio.sleep(0)
        assert not page.parts()["preview"] and await changed_by(page, Preview(prompt)) == {}
        asking.cancel()

    asyncio.run(watch())


def test_the_feed_sets_code_apart_and_escapes_it():
    async def watch():
        assert "Run <code>a &lt;b&gt;</code>." in (await changed_by(live(), Notice("Run `a <b>`.")))["feed"]

    asyncio.run(watch())


def test_a_remark_that_two_tabs_send_goes_once():
    async def send():
        page = live()
        page.keep_typing({"remark-a": {"line": "Rent is 40.", "words": "90."}})
        page.keep_typing({"answer": {"text": "x"}})
        assert page.object_to(["remark-a"]) and page.object_to(["remark-a"])
        assert [remark["words"] for remark in page.kept.sent] == ["90."] and list(page.kept.typing) == ["answer"]

    asyncio.run(send())
