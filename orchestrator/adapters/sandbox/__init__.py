"""Keeps a command that nobody approved from changing files and from reading closed ones."""
