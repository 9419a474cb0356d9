"""Every read, as typed values. The terminal, the web pages and the MCP server all come here."""
