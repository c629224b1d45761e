"""What a run keeps under runs/<effort>/: journals, checkpoints, locks and the spending ledger."""

from orchestrator.adapters.records.folder import RunFolder

__all__ = ["RunFolder"]
