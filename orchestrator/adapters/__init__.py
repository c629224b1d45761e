"""The model, git, the project's files and the journal."""
