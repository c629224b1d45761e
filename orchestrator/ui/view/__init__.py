"""A picture of the map: one self-contained page, or a Mermaid diagram."""

from orchestrator.ui.view.diagram import mermaid
from orchestrator.ui.view.document import page

__all__ = ["mermaid", "page"]
