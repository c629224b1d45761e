"""A conversation that drafts something, and drafts it again when the person asks for a change."""

from __future__ import annotations

from typing import Any

from orchestrator.assets import phrase
from orchestrator.engine.conversation.briefing import tagged
from orchestrator.engine.conversation.conversation import Conversation
from orchestrator.engine.conversation.flow import Flow
from orchestrator.engine.conversation.memory import MemoryJournal
from orchestrator.engine.conversation.turn import Tell
from orchestrator.engine.services import Services


class Drafting(Flow):
    def __init__(self, services: Services, label: str) -> None:
        super().__init__(services, self.step, label, MemoryJournal())
        self.attended = True

    async def propose(self, change: str = "") -> Any:
        conversation = Conversation(self)
        if change:
            conversation.tell(Tell(phrase("redraft", request=tagged("request", change))), from_person=True)
        return await conversation.conclude()
