"""The side of the live page where the person works: the card, what has happened, and their remarks."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from orchestrator.domain.prompt import Prompt
from orchestrator.domain.text import Text
from orchestrator.frontends.characters import escaped
from orchestrator.frontends.page.chart import standing
from orchestrator.frontends.page.markup import Html, Writer
from orchestrator.frontends.page.tickets import Tickets
from orchestrator.frontends.phrases import brief_cost
from orchestrator.ports import Activity, Card, Notice, Overview, Passage, Spent

Happening = Notice | Passage | Overview | str  # a string is what the person answered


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
        tag("ol", data_edit=Text("Edit"), data_remove=Text("Remove")),
        tag("button.go.send", Text("Send these remarks"), type="button"),
        tag("span.note", " Ctrl+Enter"),
        hidden="hidden",
        id="remarks",
    )
    pick = tag("button.pick", Text("Object to a line"), type="button")
    how = tag("span.note", Text("Select any line of the plan, or move with ↑ ↓ and press Enter."))
    trouble = tag(
        "p.warning.trouble",
        role="alert",
        data_ended=Text("The run has ended. Run it again and open the new address: what you typed will be there."),
        data_unkept=Text(
            "The run ended before it had all that you typed. Copy that, run it again and open the new address."
        ),
        data_stale=Text("That answer was meant for an earlier question, and was not used."),
        data_refused=Text("That could not be sent. It may be too long."),
    )
    live = tag("div", slots["feed"], slots["busy"], slots["card"], aria_live="polite")
    return tag(
        "aside.desk",
        slots["title"], slots["past"], live, slots["preview"],
        trouble, answer, remarks, tag("div.row.objecting", pick, how),
        aria_label=Text("The planning"),
        data_typing=typing,
    )  # fmt: skip


def objecting(html: Writer) -> Html:
    tag = html.tag
    form = tag(
        "form",
        tag("blockquote"),
        tag("label", Text("What is wrong with it?"), tag("textarea", id="remark", rows="3")),
        tag("p.note", Text("Enter adds it. Ctrl+Enter also sends your remarks.")),
        tag("div.row", tag("button.cancel", Text("Cancel"), type="button"), tag("button.go", Text("Add the remark"))),
    )
    button = tag("button.go.object", Text("Object"), type="button", hidden="hidden")
    jump = tag("a.go.jump", Text("Your remarks"), href="#remarks")
    keys = tag("p.keys", Text("↑ ↓ move · Enter objects · Ctrl+Enter sends your remarks · Esc goes back"), id="keys")
    return html.join([button, jump, keys, tag("dialog", form, aria_label=Text("Object to a line"))])


def card(html: Writer, asked: Card) -> Html:
    prompt, tag = asked.prompt, html.tag
    commands = (tag("li", tag("button.command", name, type="button"), " ", about) for name, about in prompt.commands)
    return tag(
        "section.card",
        *_face(html, prompt, "button"),
        tag("details.note", tag("summary", Text("Commands")), tag("ul.items", *commands)) if prompt.commands else "",
        data_card=asked.id,
    )


def preview(html: Writer, prompt: Prompt) -> Html:
    """Being inert, it takes no click and no focus, and is not read out."""
    return html.tag("section.preview", *_face(html, prompt, "div"), inert="inert")


def _face(html: Writer, prompt: Prompt, option: str) -> Iterator[Html]:
    """`option` is the element that each of them is."""
    tag, phrase = html.tag, html.phrase
    if prompt.lead:
        yield tag("p.lead", phrase(prompt.lead))
    if not prompt.question:
        return
    yield tag("div.row.note", tag("span", prompt.about), tag("span.pace", prompt.progress))
    yield from (html.prose(paragraph, "") for paragraph in prompt.body)
    yield html.items(tag("a", path, href="#prototypes") for path in prompt.paths)
    if prompt.verbatim:
        yield tag("pre", escaped(prompt.verbatim))
    yield tag("h2", phrase(prompt.question), tabindex="-1")
    if prompt.why:
        yield tag("p.why", phrase(prompt.why))
    if prompt.lines:
        yield tag("ol.lines", *(tag("li", phrase(line)) for line in prompt.lines))
    yield from (tag("p.note", phrase(line)) for line in prompt.footer)
    yield tag("div.options", *_options(html, prompt, option))


def _options(html: Writer, prompt: Prompt, element: str) -> Iterator[Html]:
    tag, phrase = html.tag, html.phrase
    for number, option in enumerate(prompt.options, 1):
        is_advised = number == prompt.recommended
        yield tag(
            f"{element}.option",
            tag("kbd", str(number)),
            tag("strong", phrase(option.label), " ", tag("span.mark", Text("recommended")) if is_advised else ""),
            *(tag("span.note", phrase(note)) for note in (option.consequence, is_advised and prompt.reason) if note),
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
            return html.tag(f"div.{tone}", html.phrase(text))
        case Overview(map):
            return standing(Tickets(map, html.lang))
        case Passage(markdown, title):
            return html.join([html.tag("strong", title) if title else "", html.prose(markdown, "")])
    return html.tag("div.answered", one)


def busy(html: Writer, activities: Sequence[Activity], spent: Spent | None, remarks: int) -> Html:
    working = [html.tag("li", activity.label) for activity in activities]
    waiting = Text("Your remarks are taken up at the next question.") if remarks else ""
    notes = (html.tag("p.note", note) for note in (waiting, brief_cost(spent) if working else "") if note)
    return html.join([html.tag("ul.busy", *working) if working else "", *notes])
