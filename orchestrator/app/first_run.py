"""With no key and no provider set, asks which of the things on this machine to use."""

from __future__ import annotations

import os
import shutil
from collections.abc import Awaitable, Callable
from pathlib import Path

from orchestrator.app.settings import load_settings, preferences_file, save_preferences
from orchestrator.domain.errors import WayfinderError
from orchestrator.domain.prompt import Answer, Option, Prompt
from orchestrator.domain.text import Text
from orchestrator.ports import Notice


def available_providers(root: Path) -> dict[str, Option]:
    """By provider. It looks only for programs on PATH and for the names of settings, and never at a login."""
    openai = load_settings(root, provider="openai")
    plan = Text("Its own login or key pays. The vendor's terms decide what a plan allows.")
    aws = ("AWS_PROFILE", "AWS_ACCESS_KEY_ID", "AWS_BEARER_TOKEN_BEDROCK")
    endpoint = Text("It uses OPENAI_BASE_URL.") if openai.access.url else Text("OPENAI_API_KEY pays.")
    found = {
        "claude-code": shutil.which("claude") and Option("Claude Code", plan),
        "codex": shutil.which("codex") and Option("Codex", plan),
        "openai": not openai.lacks_key and Option(Text("OpenAI, or an endpoint like it"), endpoint),
        "bedrock": any(map(os.environ.get, aws)) and Option("Amazon Bedrock", Text("Your cloud account pays.")),
        "vertex": os.environ.get("ANTHROPIC_VERTEX_PROJECT_ID")
        and Option("Vertex AI", Text("Your cloud account pays.")),
    }
    return {name: option for name, option in found.items() if option}


async def choose_provider(root: Path, has_model: bool, ask: Callable[[Prompt], Awaitable[Answer]]) -> dict[str, str]:
    """The settings that were chosen. Nothing, if the person would rather set a key."""
    found = available_providers(root)
    own_key = Option(Text("An Anthropic key, or another provider"), Text("Stops, and says how to set it up."))
    why = Text("Your choice is remembered for all your projects. --provider overrides it.")
    if not found:
        why = Text("Found no Claude Code, no Codex, and no settings for OpenAI, Bedrock or Vertex.")
    answer = await ask(Prompt(Text("No model is set up yet. What should I use?"), (*found.values(), own_key), why=why))
    if answer.option > len(found):
        return {}
    chosen = {"provider": list(found)[answer.option - 1]}
    if not has_model and not load_settings(root, **chosen).model:
        prompt = Prompt(Text("Which of its models?"), (Option(Text("Cancel")),), free_text=Text("or type its name"))
        if not (name := (await ask(prompt)).text.strip()):
            return {}
        chosen["model"] = load_settings(root, **chosen, model=name).model
    return chosen


def save_choice(chosen: dict[str, str]) -> Notice:
    """For when the choice has been seen to work."""
    try:
        save_preferences(**chosen)
    except WayfinderError as error:
        return Notice(error.message, "warning")
    path = str(preferences_file())
    return Notice(Text("Your choice is saved in {path}. Delete that file to be asked again.", path=path))
