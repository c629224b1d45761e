"""One module for each provider, named after it, points the program at the stand-in. `openai` has one for each API.

`environment(url, folder)` returns the variables to set; `folder` is empty, for any files that they name. `CANNOT` lists
the contract's faults that this provider has no way to show.
"""

import importlib
from pathlib import Path

from orchestrator.adapters.models.provider import PROVIDERS

KITS = {
    name: importlib.import_module(f"{__name__}.{module}")
    for name in (*PROVIDERS, "openai-chat")
    if Path(__file__).with_name(f"{(module := name.replace('-', '_'))}.py").exists()
}


def environment(name, url, folder):
    folder.mkdir(exist_ok=True)
    unset = {"ANTHROPIC_API_KEY": "", "ANTHROPIC_BASE_URL": ""}
    return unset | {"WAYFINDER_PROVIDER": name, "WAYFINDER_BACKOFF": "0.001"} | KITS[name].environment(url, folder)
