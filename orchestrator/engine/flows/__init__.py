"""Each kind of conversation: charting, the ticket types and the re-scan."""
