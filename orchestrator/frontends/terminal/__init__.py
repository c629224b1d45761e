"""The front end in a terminal, or on plain lines of text."""
