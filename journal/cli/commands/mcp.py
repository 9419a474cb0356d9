"""`journal mcp`"""

from journal.config import Config
from journal.errors import JournalError


def command(config: Config) -> None:
    """Let a coding agent search the journal: an MCP server on stdio."""
    try:
        from journal.mcp import build
    except ImportError as error:
        raise JournalError(
            "The MCP server needs the `mcp` extra: `pipx install --force '.[mcp]'` in a clone."
        ) from error
    build(config).run()
