"""Claude Code's slash commands."""

# These commands set up the client, and are not about the work.
_HOUSEKEEPING = frozenset(
    """add-dir advisor agents autocompact cd chrome clear color compact config context copy cost
    desktop doctor effort exit export extra-usage fast help hooks ide keybindings login logout mcp
    memory model output-style permissions plugin plugins release-notes reload-plugins reload-skills
    remote-control rename resume rewind sandbox settings skills stats status statusline tag tasks
    terminal-setup theme todos tui undo upgrade usage vim voice""".split()
)


def is_housekeeping(command: str) -> bool:
    return command.startswith("/") and command[1:].partition(" ")[0] in _HOUSEKEEPING
