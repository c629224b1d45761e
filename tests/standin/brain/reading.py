"""What can be read from a request."""

import re

STEP_BY_TOOL = {
    "propose_map": "chart",
    "update_map": "scan",
    "offer_variants": "prototype",
    "record_facts": "task",
    "write_requirements": "spec",
    "write_outline": "outline",
    "give_verdicts": "spec_check",
    "screen_pieces": "spec_screen",
    "propose_slices": "slice",
    "judge_slices": "slice_review",
    "draft_handoff": "handoff",
    "respond": "grilling",
    "suggest": "finish",
    "suggest_assumption": "assume",
    "report": "research",
    "explain": "explain",
    "report_leaks": "privacy",
    "set_aside": "sorting",
    "write_design": "design",
    "report_findings": "design_review",
    "make_readable": "design_edit",
    "judge_support": "support",
}
STEP_BY_HEADING = {"Your step: the closing review": "review", "Your step: act on": "aside"}


def blocks(message):
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def inside(tag, text):
    return re.findall(rf"(?s)<{tag}(?: [^\n]*)?>\n(.*?)\n</{tag}>", text)


class Seen:
    def __init__(self, request):
        self.request = request
        self.tools = [tool["name"] for tool in request.get("tools", [])]
        self.step = next((step for tool, step in STEP_BY_TOOL.items() if tool in self.tools), None)
        system = "".join(block["text"] for block in blocks({"content": request.get("system", [])}))
        self.step = next((step for heading, step in STEP_BY_HEADING.items() if heading in system), self.step)
        every = [block for message in request["messages"] for block in blocks(message)]
        self.opening = every[0].get("text", "")
        self.calls = [block for block in every if block["type"] == "tool_use"]
        self.results = {block["tool_use_id"]: block for block in every if block["type"] == "tool_result"}
        self.said = "\n".join(
            str(b.get("text") or b.get("content")) for b in every if b["type"] in ("text", "tool_result")
        )
        self.last = self.calls[-1]["name"] if self.calls else None
        self.result = str(self.results.get(self.calls[-1]["id"], {}).get("content", "")) if self.calls else ""

    def tag(self, name):
        return next(iter(inside(name, self.opening)), "")

    def count(self, tool):
        return sum(call["name"] == tool for call in self.calls)

    def outputs(self, tool):
        """Each successful call's input, with what came back."""
        done = ((call, self.results.get(call["id"])) for call in self.calls if call["name"] == tool)
        return [(call["input"], result["content"]) for call, result in done if result and not result.get("is_error")]

    @property
    def title(self):
        return next(iter(inside("title", self.tag("ticket"))), "")

    @property
    def answers(self):
        return re.findall(r'(?s)<answer question="[^\n]*>\n(.*?)\n</answer>', self.said)

    @property
    def typed(self):
        """What the person has said in their own words since the model's last move was taken."""
        taken = [result["content"] for result in self.results.values() if not result.get("is_error")]
        latest = next(
            (str(text) for text in reversed(taken) if re.search("<answer |<request>|<pace>", str(text))), self.opening
        )
        own = re.findall(r'(?s)<answer question="[^\n]*how="own words">\n(.*?)\n</answer>', latest)
        return own + inside("request", latest)

    @property
    def answered(self):
        """How many cards were answered in this conversation itself."""
        return len(self.answers) - self.opening.count("<answer question=")

    @property
    def requests(self):
        return inside("request", self.said)

    @property
    def wrapped(self):
        return "wants no more questions" in self.said

    def say(self, english, chinese):
        return chinese if "language is `zh" in self.opening else english


def brief(text, limit):
    return " ".join(text.split())[:limit].strip() or "it"
