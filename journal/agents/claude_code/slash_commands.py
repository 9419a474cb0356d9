"""Claude Code's slash commands."""

# These commands set up the client, and are not about the work.
_HOUSEKEEPING = frozenset(
    """add-dir agents cd clear color compact config context cost effort export fast help hooks ide
    login logout mcp memory model output-style permissions plugin plugins rename resume rewind
    sandbox status statusline theme usage vim""".split()
)


def is_housekeeping(command: str) -> bool:
    return command.startswith("/") and command[1:].partition(" ")[0] in _HOUSEKEEPING
