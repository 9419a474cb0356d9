"""From query results to text: Markdown, JSON, events and digests."""
