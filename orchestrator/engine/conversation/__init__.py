"""The model-and-tools loop that every flow runs on."""
