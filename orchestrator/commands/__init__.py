"""One module per command. All wiring happens here."""
