"""The exports, as Markdown in the effort's language."""
