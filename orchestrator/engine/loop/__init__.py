"""The main graph, its state and its steps."""
