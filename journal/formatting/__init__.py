"""Query results as text and JSON, the same for the terminal, the web, MCP and exports."""
