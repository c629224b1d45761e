"""The side of the live page where the person works: the card, what has happened, and their remarks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from orchestrator.domain.prompt import Prompt
from orchestrator.domain.text import Text
from orchestrator.frontends.characters import escaped
from orchestrator.frontends.page.markup import Html, Writer
from orchestrator.frontends.phrases import brief_cost
from orchestrator.ports import Activity, Card, Notice, Passage, Spent

Happening = Notice | Passage | str  # a string is what the person answered


def desk(html: Writer, slots: dict[str, Html], typing: str) -> Html:
    """`typing` is JSON. The fields stand outside the slots, so that nothing that arrives disturbs the typing."""
    tag = html.tag
    answer = tag(
        "form.reply",
        tag("p.note.earlier", Text("You typed this before the question came."), hidden="hidden"),
        tag("textarea", id="answer", rows="2", aria_label=Text("Your answer"), placeholder=Text("Your own words")),
        tag(
            "div.row", tag("span.note", Text("Enter sends. Shift+Enter starts a line.")), tag("button.go", Text("Send"))
        ),
    )
    remarks = tag(
        "section.remarks",
        tag("h2", Text("Your remarks")),
        tag("ol", data_remove=Text("Remove")),
        tag("button.go.send", Text("Send these remarks"), type="button"),
        hidden="hidden",
        id="remarks",
    )
    pick = tag("button.pick", Text("Object to a line"), type="button")
    how = tag("span.note", Text("Select any line of the plan, or move with ↑ ↓ and press Enter."))
    trouble = tag(
        "p.warning.trouble",
        role="alert",
        data_ended=Text("The run has ended. What you typed is kept for the next."),
        data_stale=Text("That answer was meant for an earlier question, and was not used."),
        data_refused=Text("That could not be sent. It may be too long."),
    )
    live = tag("div", slots["feed"], slots["busy"], slots["card"], aria_live="polite")
    return tag(
        "aside.desk",
        slots["past"], live, trouble, answer, remarks, tag("div.row.objecting", pick, how),
        aria_label=Text("The planning"),
        data_typing=typing,
    )  # fmt: skip


def objecting(html: Writer) -> Html:
    tag = html.tag
    form = tag(
        "form",
        tag("blockquote"),
        tag("label", Text("What is wrong with it?"), tag("textarea", id="remark", rows="3")),
        tag("div.row", tag("button.cancel", Text("Cancel"), type="button"), tag("button.go", Text("Add the remark"))),
    )
    button = tag("button.go.object", Text("Object"), type="button", hidden="hidden")
    jump = tag("a.go.jump", Text("Your remarks"), href="#remarks", hidden="hidden")
    return html.join([button, jump, tag("dialog", form, aria_label=Text("Object to a line"))])


def card(html: Writer, asked: Card) -> Html:
    prompt, tag = asked.prompt, html.tag
    paths = html.items(tag("a", path, href="#prototypes") for path in prompt.paths)
    commands = (tag("li", tag("button.command", name, type="button"), " ", about) for name, about in prompt.commands)
    return tag(
        "section.card",
        tag("p.lead", prompt.lead) if prompt.lead else "",
        tag("div.row.note", tag("span", prompt.about), tag("span", prompt.progress)),
        *(html.prose(paragraph, "") for paragraph in prompt.body),
        paths,
        tag("pre", escaped(prompt.verbatim)) if prompt.verbatim else "",
        tag("h2", prompt.question, tabindex="-1"),
        tag("p.why", prompt.why) if prompt.why else "",
        tag("ol.lines", *(tag("li", line) for line in prompt.lines)) if prompt.lines else "",
        *(tag("p.note", line) for line in prompt.footer),
        tag("div.options", *_options(html, prompt)),
        tag("details.note", tag("summary", Text("Commands")), tag("ul.items", *commands)) if prompt.commands else "",
        data_card=asked.id,
    )


def _options(html: Writer, prompt: Prompt) -> Iterator[Html]:
    tag = html.tag
    for number, option in enumerate(prompt.options, 1):
        is_advised = number == prompt.recommended
        yield tag(
            "button.option",
            tag("kbd", str(number)),
            tag("strong", option.label, " ", tag("span.mark", Text("recommended")) if is_advised else ""),
            *(tag("span.note", note) for note in (option.consequence, is_advised and prompt.reason) if note),
            type="button",
            value=str(number),
        )


def editor(html: Writer, id: str, text: str) -> Html:
    tag = html.tag
    field = tag("textarea.edit", Html("\n"), text, rows="16", aria_label=Text("The text to edit"))
    buttons = tag(
        "div.row", tag("button.drop", Text("Cancel"), type="button"), tag("button.go.save", Text("Save"), type="button")
    )
    return tag("section.card", tag("h2", Text("The text to edit"), tabindex="-1"), field, buttons, data_card=id)


def feed(html: Writer, happenings: Sequence[Happening]) -> Html:
    return html.items(_happening(html, one) for one in happenings)


def past(html: Writer, happenings: Sequence[Happening]) -> Html:
    return html.tag("details", html.tag("summary", Text("Earlier")), feed(html, happenings)) if happenings else Html()


def _happening(html: Writer, one: Happening) -> Html:
    match one:
        case Notice(text, tone):
            return html.tag(f"div.{tone}", text)
        case Passage(markdown, title):
            return html.join([html.tag("strong", title) if title else "", html.prose(markdown, "")])
    return html.tag("div.answered", one)


def busy(html: Writer, activities: Sequence[Activity], spent: Spent | None, remarks: int) -> Html:
    working = [html.tag("li", activity.label) for activity in activities]
    waiting = Text("Your remarks are taken up at the next question.") if remarks else ""
    notes = (html.tag("p.note", note) for note in (waiting, brief_cost(spent) if working else "") if note)
    return html.join([html.tag("ul.busy", *working) if working else "", *notes])
