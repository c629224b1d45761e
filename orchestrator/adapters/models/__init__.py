"""The Model port: a folder for each provider, and what they share."""
