"""Valid tool inputs in few words, for the default replies and for scenarios."""

from tests.standin.replies import call


def question(id, text=None, options=("The smaller way", "The larger way"), **fields):
    choices = [{"label": o, "consequence": "It has its price."} if isinstance(o, str) else o for o in options]
    usual = {"why": "Later choices rest on it.", "recommended": 1, "reason": "It is easiest to undo.", "depends_on": []}
    return {"id": id, "question": text or f"What about {id}?", "options": choices, **usual, **fields}


def ask(*questions, later=()):
    return [call("ask", questions=[question(q) if isinstance(q, str) else q for q in questions], later=list(later))]


def conclude(decision="Take the smaller way.", **fields):
    lists = {name: [] for name in ("rejected", "constraints", "set_aside", "terms", "follow_ups")}
    usual = {"gist": " ".join(decision.split())[:150], "reasons": ["The person said so."], **lists}
    return [call("conclude", decision=decision, **usual | fields)]


def claim(statement, source="", line=0, quote=""):
    return {"statement": statement, "source": source, "line": line, "quote": quote}


def report(*claims, answer="Here is what was found.", gist="found it"):
    return [call("report", answer=answer, gist=gist, claims=list(claims) or [claim("It seems so.")], unknowns=[])]


def not_found(obstacle="The figures are not public."):
    return [call("not_found", tried="The project's files.", obstacle=obstacle, resume_when="Someone asks.", claims=[])]


def ticket(key, title, type="grilling", **fields):
    usual = {"question": title, "blocked_by": [], "unblocks": [], "needs_person": True}
    return {"key": key, "title": title, "type": type, **usual, **fields}


def propose_map(*tickets, title="A plan", notes=(), fog=(), out_of_scope=()):
    lists = {"notes": notes, "tickets": tickets, "fog": fog, "out_of_scope": out_of_scope}
    return [call("propose_map", title=title, **{name: list(items) for name, items in lists.items()})]


def change(ticket, action, question="", title="", reason="An answer overtook it."):
    return {"ticket": ticket, "action": action, "reason": reason, "title": title, "question": question}


def fog_change(patch, action, tickets=(), text=""):
    return {"patch": patch, "action": action, "tickets": list(tickets), "text": text}


def update_map(**fields):
    lists = {name: [] for name in ("new_tickets", "changes", "fog", "new_fog", "conflicts")}
    return [call("update_map", **{**lists, "destination": "", "note": "", **fields})]


def variant(name, file, content):
    return {"name": name, "summary": f"It favours {name.lower()}.", "file": file, "content": content}


def offer_variants(*variants):
    advice = {"look_for": "Which is quicker to read.", "recommended": 1, "reason": "It is the plainest."}
    return [call("offer_variants", variants=list(variants), **advice)]


def run_command(*command):
    return [call("run_command", command=list(command), purpose="To get the figure.")]


def record_facts(*facts):
    return [call("record_facts", summary="The legwork is done.", gist=facts[0][:150], facts=list(facts))]


def hand_over(*checklist):
    why = {"tried": "Reading the project.", "obstacle": "It needs a tape measure.", "resume_when": "The size is known."}
    return [call("hand_over", checklist=list(checklist), **why)]
