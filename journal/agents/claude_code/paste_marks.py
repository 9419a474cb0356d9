"""What Claude Code puts in a prompt in the place of a pasted image or text."""

import re

_ATTACHMENT_MARK = r"\[(?:Image|Pasted text) #[0-9]+[^\]]{0,40}\]"


def replace_attachment_marks(prompt: str, replacement: str) -> str:
    return re.sub(_ATTACHMENT_MARK, replacement, prompt)
