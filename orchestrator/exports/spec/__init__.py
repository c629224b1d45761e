"""The decisions, folded into one document."""
