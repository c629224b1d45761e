"""What a run keeps under runs/<effort>/: journals, locks and the spending record."""
