"""Putting untrusted text into Markdown so that it stays text."""

import json
import re
from functools import cache
from typing import TYPE_CHECKING

from journal.text import printable

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_SPECIAL = re.compile(
    r"""(?xs)
    \\. | (`++) .+? (?<!`)\1(?!`) | `+  # an escape, a code span, or ticks that open none
    # These would start an HTML tag, an image, a link's definition, or a link to who knows what.
    | (?P<active> <(?=[A-Za-z/!?]) | !(?=\[) | (?<=\]):
        | (?<=\]) \( (?! (?: https?://[^\s`()]* | \w[\w./\#-]* ) \) ) )
    """
)


def fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{printable(text).strip(chr(10))}\n{fence}"


def code(text: str) -> str:
    text = " ".join(printable(text).split())
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    pad = " " * ("`" in text)
    return f"{ticks}{pad}{text}{pad}{ticks}"


def inline(text: str) -> str:
    """One line of prose, whose code spans stay code."""
    return _inert(" ".join(printable(text).split()))


def block(text: str, demote_by: int = 0) -> str:
    """Markdown as written, made inert, and with any code block closed that it leaves open."""
    lines = printable(text).split("\n")
    closing = []
    # Only a parser can tell where code ends. A block that takes in the last word was left open.
    for token in _block_parser().parse("\n".join([*lines, "", "end"])):
        start, end = token.map or (0, 0)
        if token.type == "fence" and end > len(lines) + 1:
            closing = [token.markup]
        elif token.type == "heading_open" and token.markup.startswith("#"):
            deeper = "#" * min(len(token.markup) + demote_by, 6)
            lines[start] = _inert(lines[start].replace(token.markup, deeper, 1))
        elif token.type == "tr_open":
            lines[start] = "|".join(map(_inert, re.split(r"(?<!\\)\|", lines[start])))
        elif token.type in ("paragraph_open", "heading_open") and start < len(lines):
            lines[start:end] = _inert("\n".join(lines[start:end])).split("\n")
    return "\n".join([*lines, *closing])


def quote(text: str) -> str:
    # The mark of a quote moves the tab stops, and with them what counts as code.
    return "\n".join(f"> {line}".rstrip() for line in block(text.expandtabs(4), 3).split("\n"))


def yaml_value(value: object) -> str:
    """JSON is YAML, once the characters that YAML will not take raw are escaped."""
    text = json.dumps(value, ensure_ascii=False)
    return re.sub(
        "[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff\ufffe\uffff]",
        lambda m: f"\\u{ord(m[0]):04x}",
        text,
    )


def _inert(prose: str) -> str:
    return _SPECIAL.sub(lambda found: "\\" * bool(found["active"]) + found[0], prose)


@cache
def _block_parser() -> "MarkdownIt":
    """It sees the blocks that a reader will, once tags and link definitions have been escaped."""
    from markdown_it import MarkdownIt

    return MarkdownIt("js-default").disable(["reference", "inline"])
