"""The project's files, as far as a model may see them."""

from orchestrator.adapters.files.workspace import ProjectFiles

__all__ = ["ProjectFiles"]
