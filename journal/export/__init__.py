"""Writing sessions as Markdown, HTML, JSON or events."""
