"""What Claude Code puts in, or makes of, the text that a person types."""

import re

# These commands set up the client, and are not about the work.
_HOUSEKEEPING = frozenset(
    """add-dir agents cd clear color compact config context cost effort export fast help hooks ide
    login logout mcp memory model output-style permissions plugin plugins rename resume rewind
    sandbox status statusline theme usage vim""".split()
)
_ATTACHMENT_MARK = r"\[(?:Image|Pasted text) #[0-9]+[^\]]{0,40}\]"


def is_housekeeping(command: str) -> bool:
    return command.startswith("/") and command[1:].partition(" ")[0] in _HOUSEKEEPING


def replace_attachment_marks(prompt: str, replacement: str) -> str:
    return re.sub(_ATTACHMENT_MARK, replacement, prompt)
