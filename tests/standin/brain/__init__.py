"""The stand-in's default replies. They carry any idea or map to its end, and depend only on the request."""

from tests.standin.brain import designs, exports, interviews, planning, tickets
from tests.standin.brain.reading import Seen
from tests.standin.replies import text

STEPS = {
    "chart": planning.chart,
    "scan": planning.scan,
    "grilling": interviews.grilling,
    "review": interviews.review,
    "aside": interviews.aside,
    "finish": interviews.finish,
    "assume": interviews.assume,
    "research": tickets.research,
    "prototype": tickets.prototype,
    "task": tickets.task,
    "spec": exports.spec,
    "outline": exports.outline,
    "spec_check": exports.check,
    "spec_screen": exports.screen,
    "slice": exports.cut,
    "slice_review": exports.review_cut,
    "handoff": exports.handoff,
    "privacy": interviews.privacy,
    "sorting": interviews.sorting,
    "design": designs.design,
    "design_review": designs.review,
    "design_edit": designs.edit,
    "support": tickets.support,
    "explain": tickets.explain,
}


def answer(request):
    seen = Seen(request)
    return STEPS[seen.step](seen) if seen.step else [text("This is the stand-in server.")]
