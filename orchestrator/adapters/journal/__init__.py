"""What a run keeps under runs/<effort>/: journals, locks and the spending record."""

from orchestrator.adapters.journal.folder import RunFolder

__all__ = ["RunFolder"]
