"""What a run keeps under runs/<effort>/: journals, checkpoints, locks and the spending ledger."""

from orchestrator.adapters.journal.folder import RunFolder

__all__ = ["RunFolder"]
