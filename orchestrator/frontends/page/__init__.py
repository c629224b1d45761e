"""The map as one self-contained page, or as a Mermaid diagram."""
