"""wayfinder chart: a run that stops after the first research."""

from orchestrator.commands.run import main

__all__ = ["main"]
