"""Valid tool inputs in few words, for the default replies and for scenarios."""

from orchestrator.domain.statements import new_id
from tests.standin.replies import call


def rules(lines):
    return [{"text": line, "consequence": "", "tally": ""} if isinstance(line, str) else line for line in lines]


def card(kind, question, lines=(), **fields):
    usual = {"detail": "", "exhibit": "", "asks_for_a_number": False, "recommended": int(kind == "choice")}
    return {"kind": kind, "question": question, "lines": rules(lines), **usual, **fields}


def choice(topic):
    return card("choice", f"What about {topic}?", [f"The smaller {topic}.", f"The larger {topic}."])


def said(text, quote=None, tally="", reason=""):
    return {"text": text, "quote": text if quote is None else quote, "tally": tally, "reason": reason}


def heard(record=(), **fields):
    """Strings in `record` are the person's very words."""
    lists = {name: [] for name in ("keep", "private", "doubts", "retract", "asides")}
    return {"say": "", **lists, "record": [said(s) if isinstance(s, str) else s for s in record], **fields}


def _cards(cards):
    return [choice(one) if isinstance(one, str) else one for one in cards]


def ask(*cards, again=(), **fields):
    """A turn of charting. A string stands for a choice on that topic."""
    return [call("ask", **{"say": "", "cards": _cards(cards), "again": list(again)} | heard(**fields))]


def respond(*cards, **fields):
    """A turn of any other interview."""
    usual = {"say": "", "cards": _cards(cards), "again": [], "amend": [], "tickets": [], "terms": [], "gist": ""}
    return [call("respond", **usual | heard(**fields))]


def correction(where, old, text, quote="", **fields):
    """`old` is the statement's whole text as it was first written."""
    usual = {"id": old and new_id(old), "tally": "", "reason": "", "gist": "", "private": False}
    return {"where": where, "text": text, "quote": quote, **usual, **fields}


def request(action, ticket="", question="", **fields):
    return {"action": action, "ticket": ticket, "question": question, "who": "", "assume": "", "quote": "", **fields}


def name_destination(destination, readers="insiders", **fields):
    return [call("name_destination", **heard(**fields), destination=destination, readers=readers)]


def suggestion(item, *lines, title="", research=False):
    lines = [said(line, "") if isinstance(line, str) else line for line in lines]
    return {"item": item, "lines": lines, "title": title, "research": research}


def suggest(*answers, **fields):
    return [
        call("suggest", **{"say": "", "answers": list(answers), "amend": [], "private": [], "asides": [], **fields})
    ]


def claim(statement, source="", line=0, quote=""):
    return {"statement": statement, "source": source, "line": line, "quote": quote}


def report(*claims, answer="Here is what was found.", gist="found it"):
    return [call("report", answer=answer, gist=gist, claims=list(claims) or [claim("It seems so.")], unknowns=[])]


def not_found(obstacle="The figures are not public."):
    return [
        call(
            "not_found",
            tried="The project's files.",
            obstacle=obstacle,
            resume_when="Someone asks.",
            claims=[],
            assume="",
        )
    ]


def ticket(key, title, type="grilling", **fields):
    usual = {"question": title, "blocked_by": [], "unblocks": [], "needs_person": True}
    return {"key": key, "title": title, "type": type, **usual, **fields}


def propose_map(*tickets, title="A plan", notes=(), fog=(), out_of_scope=(), waiting=(), **fields):
    lists = {
        "notes": notes,
        "facts": fields.pop("facts", ()),
        "tickets": tickets,
        "fog": fog,
        "out_of_scope": out_of_scope,
        "waiting": waiting,
    }
    return [
        call(
            "propose_map",
            **heard(**fields),
            title=title,
            **{name: list(items) for name, items in lists.items()},
        )
    ]


def change(ticket, action, question="", title="", reason="An answer overtook it."):
    return {"ticket": ticket, "action": action, "reason": reason, "title": title, "question": question}


def fog_change(patch, action, tickets=(), text=""):
    return {"patch": patch, "action": action, "tickets": list(tickets), "text": text}


def update_map(**fields):
    lists = {
        name: []
        for name in (
            "new_tickets",
            "changes",
            "fog",
            "new_fog",
            "conflicts",
            "edges",
            "assumptions_hold",
            "unknowns",
            "designs",
        )
    }
    return [call("update_map", **{**lists, "destination": "", "note": "", **fields})]


def variant(name, file, content):
    return {"name": name, "summary": f"It favours {name.lower()}.", "file": file, "content": content}


def offer_variants(*variants):
    advice = {"look_for": "Which is quicker to read.", "recommended": 1, "reason": "It is the plainest."}
    return [call("offer_variants", variants=list(variants), **advice)]


def run_command(*command):
    return [call("run_command", command=list(command), purpose="To get the figure.")]


def record_facts(*facts):
    return [
        call(
            "record_facts",
            summary="The legwork is done.",
            gist=facts[0][:150],
            facts=[{"text": fact, "quote": fact} for fact in facts],
        )
    ]


def hand_over(*checklist, **fields):
    why = {"tried": "Reading the project.", "obstacle": "It needs a tape measure.", "resume_when": "The size is known."}
    return [call("hand_over", checklist=list(checklist), **why | {"facts": [], "who": "", "assume": "", **fields})]
