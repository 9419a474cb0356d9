"""Writing to a terminal or a pipe. Data goes to stdout, and all else to stderr.

Styles are written by hand here, since importing rich's console would slow a search by a third.
"""

import io
import os
import sys
from enum import StrEnum
from typing import TextIO

from journal.text import printable


class Style(StrEnum):
    """Each value is the parameter of an ANSI escape sequence."""

    BOLD = "1"
    DIM = "2"
    RED = "31"
    GREEN = "32"
    YELLOW = "33"
    CYAN = "36"
    MATCH = "1;33"


def prepare_streams() -> None:
    """Keep a character that cron's locale or a Windows pipe lacks from stopping a command."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            keeps_encoding = stream.isatty() or "PYTHONIOENCODING" in os.environ
            stream.reconfigure(encoding=None if keeps_encoding else "utf-8", errors="replace")


def discard_stdout() -> None:
    """Redirect a broken stdout, so that Python's flush at exit does not fail too."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def takes_escape_codes(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def has_colour(stream: TextIO | None = None) -> bool:
    is_wanted = not os.environ.get("NO_COLOR")
    is_understood = os.name != "nt" or "WT_SESSION" in os.environ or "TERM" in os.environ
    return is_wanted and is_understood and takes_escape_codes(stream or sys.stdout)


def styled(text: str, style: Style | None = None, stream: TextIO | None = None) -> str:
    """Remove control characters from any text, and style it if the stream shows colour."""
    text = printable(text)
    return f"\x1b[{style}m{text}\x1b[0m" if style and text and has_colour(stream) else text


def write(line: str = "") -> None:
    """Write a line to stdout as it is. Pass untrusted text through `styled` first."""
    sys.stdout.write(line + "\n")


def write_json(value: object) -> None:
    from journal.formatting import json_data

    # In ASCII no character can act on a terminal, or be lost to its encoding.
    is_utf8 = (sys.stdout.encoding or "").lower().replace("-", "") == "utf8"
    write(json_data.dumps(value, ascii_only=sys.stdout.isatty() or not is_utf8))


def note(text: str, style: Style | None = Style.DIM) -> None:
    """Write a line to stderr, after all that was written to stdout."""
    sys.stdout.flush()
    print(styled(text, style, sys.stderr), file=sys.stderr)


def caution(text: str) -> None:
    """Write a note that should stand out."""
    note(text, Style.YELLOW)


def warning(text: str) -> None:
    caution(f"warning: {text}")


def error(text: str) -> None:
    print(styled("journal:", Style.RED, sys.stderr), printable(text), file=sys.stderr)
