"""Reading the journal as typed records, for the terminal, the web pages and the MCP server."""
