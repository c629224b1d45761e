"""Imported by the process that tests fork the program from. It loads what each run would otherwise load again."""

import gc
import importlib
import pkgutil

import orchestrator
from orchestrator.adapters.files.contents import as_text

LATE = """
    anyio._backends._asyncio genai_prices.data genai_prices.decompose httpcore2 langchain_core.tracers.context
    truststore
"""
# Each child imports the parent's main script again, and that is pytest's.
for name in ("pytest", "tests.forked", *LATE.split()):
    importlib.import_module(name)
for module in pkgutil.walk_packages(orchestrator.__path__, "orchestrator."):
    if not any(rare in module.name for rare in ("__main__", ".mcp", ".files.", "bedrock", "vertex")):
        importlib.import_module(module.name)
as_text(b"caf\xe9")  # loads the detector's tables
gc.freeze()
