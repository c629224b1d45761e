"""Queued proposals as versioned JSON that a person can read."""

from __future__ import annotations

import json
from collections.abc import Sequence

from orchestrator.domain.errors import UnreadableMap
from orchestrator.domain.map import Proposal, ProposalKind
from orchestrator.domain.text import Text
from orchestrator.trackers.mapbody import FORMAT, newer_format

TEXTS = ("target", "text", "other", "reason", "old", "gist", "by", "asked", "assumed", "typed")


def dump_proposals(proposals: Sequence[Proposal]) -> str:
    records = [{key: value for key, value in vars(proposal).items() if value} for proposal in proposals]
    return json.dumps({"format": FORMAT, "proposals": records}, ensure_ascii=False, indent=2) + "\n"


def parse_proposals(text: str, name: str) -> tuple[Proposal, ...]:
    try:
        stored = json.loads(text)
        if stored["format"] > FORMAT:
            raise newer_format(name, stored["format"])
        return tuple(
            Proposal(
                ProposalKind(record["kind"]),
                refused=bool(record.get("refused")),
                **{key: str(record.get(key, "")) for key in TEXTS},
            )
            for record in stored["proposals"]
        )
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise UnreadableMap(
            Text(
                "{name} is damaged ({error}). Repair it, or delete it to forget its proposals.", name=name, error=error
            )
        ) from error


def joined_proposals(
    ours: Sequence[Proposal], theirs: Sequence[Proposal], ancestor: Sequence[Proposal] = ()
) -> tuple[Proposal, ...]:
    """One that either side has dealt with is not raised again."""
    kept: dict[tuple[str, ...], Proposal] = {}
    for proposal in (*ours, *theirs):
        undecided = proposal not in ancestor or (proposal in ours and proposal in theirs)
        if undecided and (proposal.refused or proposal.key not in kept):
            kept[proposal.key] = proposal
    return tuple(kept.values())
