"""Putting untrusted text into Markdown, so that it cannot become HTML, an image or a bad link."""

import json
import re
from functools import cache
from typing import TYPE_CHECKING

from journal.text import printable

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_SPECIAL = re.compile(
    r"""(?xs)
    \\. | (`++) .+? (?<!`)\1(?!`) | `+  # an escape, a code span, or backticks that open no span
    # These would start an HTML tag, an image, a link's definition, or a link with an unsafe target.
    | (?P<unsafe> <(?=[A-Za-z/!?]) | !(?=\[) | (?<=\]):
        | (?<=\]) \( (?! (?: https?://[^\s`()]* | \w[\w./\#-]* ) \) ) )
    """
)


def flat(text: str) -> str:
    """Return printable text on one line, with single spaces. It is not escaped."""
    return " ".join(printable(text).split())


def fenced(text: str, language: str = "") -> str:
    """Return a code block whose fence is longer than any run of backticks in the text."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{printable(text).strip(chr(10))}\n{fence}"


def code(text: str) -> str:
    """Return the text as a code span on one line."""
    text = flat(text)
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    pad = " " if "`" in text else ""
    return f"{ticks}{pad}{text}{pad}{ticks}"


def inline(text: str) -> str:
    """Return the text as one escaped line, keeping its code spans."""
    return _escape(flat(text))


def link_text(text: str) -> str:
    """Return the text as one line in which nothing is markup, so that it cannot end its link."""
    return re.sub(r"[\\`\[\]<]", r"\\\g<0>", flat(text))


def block(text: str, demote_by: int) -> str:
    """Escape a Markdown document, keeping its formatting.

    Its headings go `demote_by` levels deeper, and a code block that it leaves open is closed.
    """
    lines = printable(text).split("\n")
    closing = []
    # Only a parser can tell where code ends. A block that swallows the added line was left open.
    for token in _block_parser().parse("\n".join([*lines, "", "end"])):
        start, end = token.map or (0, 0)
        if token.type == "fence" and end > len(lines) + 1:
            closing = [token.markup]
        elif token.type == "heading_open" and token.markup.startswith("#"):
            deeper = "#" * min(len(token.markup) + demote_by, 6)
            lines[start] = _escape(lines[start].replace(token.markup, deeper, 1))
        elif token.type == "tr_open":
            lines[start] = "|".join(map(_escape, re.split(r"(?<!\\)\|", lines[start])))
        elif token.type in ("paragraph_open", "heading_open") and start < len(lines):
            lines[start:end] = _escape("\n".join(lines[start:end])).split("\n")
    return "\n".join([*lines, *closing])


def quote(text: str) -> str:
    # Tabs are expanded first, since `> ` would move the tab stops and change what counts as code.
    return "\n".join(f"> {line}".rstrip() for line in block(text.expandtabs(4), 3).split("\n"))


def yaml_value(value: object) -> str:
    """Write a value as JSON, which is valid YAML once a few more characters are escaped."""
    text = json.dumps(value, ensure_ascii=False)
    return re.sub(
        "[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff\ufffe\uffff]",
        lambda m: f"\\u{ord(m[0]):04x}",
        text,
    )


def _escape(prose: str) -> str:
    return _SPECIAL.sub(lambda match: f"\\{match[0]}" if match["unsafe"] else match[0], prose)


@cache
def _block_parser() -> "MarkdownIt":
    """Return a parser that finds the blocks that a viewer will find in the escaped text."""
    from markdown_it import MarkdownIt

    return MarkdownIt("js-default").disable(["reference", "inline"])
