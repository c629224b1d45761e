"""Maps kept as Markdown files."""
