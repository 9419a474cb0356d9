"""How Claude Code marks what was pasted into a prompt."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_ATTACHMENT_MARK = r"\[(?:Image|Pasted text) #[0-9]+[^\]]{0,40}\]"
_OPENING_TAG = r'<pasted_content( id="[^"\n]{0,80}")?>\n?'
# A tag inside a paste is written with a backslash.
_ESCAPED_TAG = r"<\\(/?pasted_content)"


class Part(NamedTuple):
    text: str
    is_pasted: bool


def replace_attachment_marks(prompt: str, replacement: str) -> str:
    return re.sub(_ATTACHMENT_MARK, replacement, prompt)


def split(prompt: str) -> Iterator[Part]:
    """Split a prompt into what was typed and what was pasted, without the tags around that."""
    done = 0
    while opening := re.compile(_OPENING_TAG).search(prompt, done):
        own_id = re.escape(opening[1] or "")
        closing = re.compile(f"</pasted_content(?:{own_id})?>").search(prompt, opening.end())
        if not closing:
            break
        pasted = prompt[opening.end() : closing.start()].removesuffix("\n")
        yield Part(prompt[done : opening.start()], is_pasted=False)
        yield Part(re.sub(_ESCAPED_TAG, r"<\1", pasted), is_pasted=True)
        done = closing.end()
    yield Part(prompt[done:], is_pasted=False)


def join(parts: Iterable[Part]) -> str:
    """Put the parts together, with a line break where only a tag kept two words apart."""
    text = ""
    for part in parts:
        text += "\n" + part.text if text[-1:].isalnum() and part.text[:1].isalnum() else part.text
    return text
