"""Each kind of conversation: charting, the four ticket types, the re-scan, the exports."""
