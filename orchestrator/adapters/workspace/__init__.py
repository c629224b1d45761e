"""The project's files, as far as a model may see them."""

from orchestrator.adapters.workspace.files import ProjectFiles

__all__ = ["ProjectFiles"]
