import pytest

from orchestrator.domain.changes import MarkScanned, Remark, Resolution, Resolve
from orchestrator.domain.errors import TicketUnavailable
from orchestrator.ports import Overview
from tests.project import agreeable, draft

GBK = "# 问题\n\nType: grilling\nStatus: open\n".encode("gbk")


@pytest.mark.parametrize("spoilt", ["01-plots.md", "03-gate.md", "04-new.md"])
def test_an_interview_is_finished_though_another_ticket_became_unreadable(project, spoilt):
    project.chart(draft("Plots"), draft("Fees", after=["Plots"]), draft("Gate"))
    project.tracker.apply(
        Resolve("01-plots.md", Resolution("Forty.", "forty", "Tester")), MarkScanned(("01-plots.md",))
    )
    file = (project.root / project.ticket("Fees").location).with_name(spoilt)

    def spoil(prompt):
        file.write_bytes(GBK)
        return "1"

    assert not project.run(person := agreeable(spoil))
    assert person.prompts[0].about == "Fees"
    ending = [event for event in project.events if isinstance(event, Overview)][-1]
    assert file.read_bytes() == GBK and f"{spoilt}. Save it as UTF-8" in ending.map.problems[0].message
    file.unlink()
    assert project.statuses["Fees"] == "resolved"


def test_it_is_never_written_to_and_counts_again_once_mended(project):
    project.chart(draft("Gate"))
    tracker = project.tracker
    before = tracker.load()
    file = project.root / before.tickets[0].location
    saved = file.read_bytes()
    file.write_bytes(GBK)
    assert [problem.kind for problem in tracker.load().problems] == ["unreadable-ticket"]
    with pytest.raises(TicketUnavailable, match=r"01-gate\.md"):
        tracker.apply(Remark("01-gate.md", "A remark."))
    assert file.read_bytes() == GBK
    file.write_bytes(saved)
    assert tracker.load() == before
