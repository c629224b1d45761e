"""Where each role's requests go: the user's API, or a stand-in that relays them through a folder."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import anthropic

from tests.standin.brain.reading import Seen
from tests.standin.relay import Relay
from tests.standin.server import StandIn

RELAY_SILENCE = 86_400  # seconds; a reader may take long, and a retry would count as a call


@dataclass(frozen=True)
class Endpoint:
    key: str = field(repr=False)
    url: str | None = field(repr=False)
    silence: float = 300

    @property
    def env(self) -> dict[str, str]:
        url = {"ANTHROPIC_BASE_URL": self.url} if self.url else {}
        return {"ANTHROPIC_API_KEY": self.key, "WAYFINDER_SILENCE": str(self.silence), **url}


@contextmanager
def relayed(folder: Path, reviews: Path | None = None) -> Iterator[Endpoint]:
    """A design's reviewers must not have seen its author's conversation, so their requests have a folder apart."""
    with (
        Relay(folder) as relay,
        Relay(reviews) if reviews else nullcontext(relay) as apart,
        StandIn(lambda request: (apart if Seen(request).step == "design_review" else relay)(request)) as server,
    ):
        yield Endpoint("dummy-key-for-tests", server.url, RELAY_SILENCE)


class Chat:
    """One conversation with a model."""

    def __init__(self, endpoint: Endpoint, model: str, system: str, **options: Any) -> None:
        self._endpoint, self._messages = endpoint, []
        self._options = {"model": model, "system": system, "max_tokens": 32_000, **options}

    def send(self, content: str | list[dict[str, Any]]) -> list[dict[str, Any]]:
        self._messages.append({"role": "user", "content": content})
        to = self._endpoint
        with (
            anthropic.Anthropic(api_key=to.key, base_url=to.url, timeout=to.silence, max_retries=6) as client,
            client.messages.stream(messages=self._messages, **self._options) as stream,
        ):
            blocks = [block.to_dict() for block in stream.get_final_message().content]
        self._messages.append({"role": "assistant", "content": blocks})
        return blocks
