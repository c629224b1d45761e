"""An installed coding agent as the model."""
