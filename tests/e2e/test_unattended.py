"""Whatever happens, the map stays whole and the bill stays within its cap."""

import os
import shutil
import sys
from collections import Counter

import pytest

from orchestrator.adapters.checkout_name import checkout_name
from orchestrator.domain.changes import AddTickets, Take, TicketDraft
from orchestrator.domain.ticket import Claim
from orchestrator.engine.conversation.conversation import Conversation
from orchestrator.engine.flows.scan import Scan
from tests import soak
from tests.forked import Forked
from tests.project import ONES, PROGRAM, Person, agreeable, draft
from tests.standin.replies import Fault


def test_random_kills_lose_nothing(tmp_path):
    assert soak.kills(tmp_path, count=12, seed=1)["kills"] == 12


def test_faults_on_three_calls_in_ten_lose_nothing(tmp_path):
    assert soak.faults(tmp_path, count=2, seed=1)["faults"] > 5


def test_eight_racing_processes_resolve_each_ticket_once(project):
    project.chart(*(draft(f"Fact {n}", "research", [f"Fact {n - 16}"] if n >= 16 else []) for n in range(24)))
    project.server.delay = 0.2
    racers = [Forked(project, "run", "plan", "--afk", "--parallel", "2") for _ in range(8)]
    endings = [racer.finish() for racer in racers]
    assert all(code in (0, 3) for code, _ in endings), endings
    assert sum("Resolved:" in said for _, said in endings) > 1
    assert set(Counter(seen.title for seen in project.seen("research") if not seen.calls).values()) == {1}
    map = project.map
    assert map.cleared and map.problems == () and not any(ticket.scan_owed for ticket in map.tickets)
    assert project.read(map.location).count("](tickets/") == 24


def test_only_a_dead_claim_from_this_checkout_is_taken_back(project):
    project.chart(*(draft(name, "research") for name in ("Dead", "Elsewhere", "By hand")))
    claims = (
        Claim.now("Tester", checkout_name(project.root)),
        Claim("Tester", "2020-01-01T00:00:00+00:00", "other"),
        Claim.now("Tester"),
    )
    project.tracker.apply(*(Take(ticket.ref, claim) for ticket, claim in zip(project.map.tickets, claims, strict=True)))
    done = project.cli("run", "plan")
    assert project.statuses == {"Dead": "resolved", "Elsewhere": "claimed", "By hand": "claimed"}
    assert done.returncode == 3 and "days" in done.stdout


def test_a_scan_cut_off_between_its_writes_is_finished_and_not_paid_for_again(project):
    project.chart(fog=("Storm days.",))

    async def crash_after_adding(services):
        await services.tracker.read()
        (new,) = (await Conversation(Scan(services)).conclude()).new_tickets
        await services.tracker.apply(AddTickets((TicketDraft(new.key, new.title, new.question),)))

    project.engine(crash_after_adding)
    assert not project.run()
    assert project.map.fog == () and len(project.map.tickets) == len(project.server.requests) == 1


def tear(runs):
    (journal,) = runs.glob("01-*.jsonl")
    journal.write_bytes(journal.read_bytes() + b'{"kind": "answer", "ke')


@pytest.mark.parametrize("damage", [tear, shutil.rmtree])
def test_damage_to_runs_ends_in_recovery(project, damage):
    project.chart(draft("Rent"))
    assert not project.run(Person("by area"))
    damage(project.root / "runs/plan")
    assert project.run(agreeable())
    assert ("by area" in project.ticket("Rent").answer) == (damage is not shutil.rmtree)


def test_runs_may_be_deleted_in_mid_interview(project):
    project.chart(draft("Rent"))
    assert project.run(agreeable("by area", lambda prompt: shutil.rmtree(project.root / "runs") or "1"))
    assert "by area" in project.ticket("Rent").answer


@pytest.mark.parametrize("room", [100, 9_000, 25_000])
def test_a_full_disk_ends_in_a_clear_message_or_recovery(project, room):
    project.chart(draft("Rates", "research"), draft("Rent"))
    limited = f"import resource as r, sys; r.setrlimit(r.RLIMIT_FSIZE, ({room}, {room}))\n"
    limited += "from orchestrator.cli import main; sys.exit(main())"
    done = project.cli("run", "plan", "--plain", input=ONES, program=(sys.executable, "-B", "-c", limited))
    assert done.returncode == 0 or (done.returncode == 1 and "space" in done.stderr)
    assert len(project.map.tickets) == 2
    assert project.run(agreeable()) and project.map.problems == ()


@pytest.mark.parametrize("folder", [".", "docs/wayfinder/plan/tickets", "docs/wayfinder/plan"])
def test_a_read_only_folder_ends_in_a_clear_message(project, folder):
    bound = ("setpriv", "--bounding-set=-dac_override") if os.geteuid() == 0 else ()  # root ignores permissions
    project.chart(draft("Rent"))
    shutil.rmtree(project.root / "runs")
    (project.root / folder).chmod(0o555)
    done = project.cli("run", "plan", "--plain", input=ONES, program=(*bound, *PROGRAM))
    (project.root / folder).chmod(0o755)
    assert done.returncode == 1 and "space" in done.stderr
    assert project.run(agreeable()) and project.map.problems == ()
    assert len(project.seen("grilling")) == 1


def test_the_budget_pauses_the_run_within_its_cap_and_the_next_goes_on(project):
    project.chart(*(draft(f"Fact {n}", "research") for n in range(30)))
    done = project.cli("run", "plan", "--no-web", "--budget", "0.15")
    spend = project.status()["spend"]
    assert done.returncode == 3 and "--budget" in done.stdout and done.stdout.count("Spent: ") == 1
    assert 0 < spend["usd"] <= 0.15 and "01-fact-0.md" in spend["by_account"]
    assert "claimed" not in project.statuses.values()
    assert project.run() and len(project.seen("research")) == 90


@pytest.mark.parametrize("fault", ["bad_key", "spend_limit", "unknown_model"])
def test_what_cannot_be_retried_stops_the_run_at_once(project, fault):
    project.chart(draft("Rates", "research"), draft("Law", "research"))
    project.on(research=lambda seen: Fault(fault))
    done = project.cli("run", "plan", "--parallel", "1")
    assert done.returncode == 1 and len(project.server.requests) == 1
    assert set(project.statuses.values()) == {"open"} and done.stdout.count("2 can run alone") == 2
