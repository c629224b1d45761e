"""What a run keeps in its effort's run folder: journals, locks and the spending record."""
