"""The nodes of the main graph."""
