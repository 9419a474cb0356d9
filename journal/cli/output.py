"""Writing to a terminal or a pipe. Data goes to stdout, and all else to stderr."""

import io
import os
import re
import sys
from typing import TextIO

from journal.text import printable

_STYLES = {
    "bold": "1",
    "dim": "2",
    "red": "31",
    "green": "32",
    "yellow": "33",
    "blue": "34",
    "cyan": "36",
    "match": "1;33",
}
_PIPE_WIDTH = 120


def prepare_streams() -> None:
    """Cron's locale and Windows' pipes may lack a character. That must not stop a command."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            is_chosen = stream.isatty() or "PYTHONIOENCODING" in os.environ
            stream.reconfigure(encoding=None if is_chosen else "utf-8", errors="replace")


def abandon_stdout() -> None:
    """So that Python's last flush does not fail in its turn."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def has_colour(stream: TextIO | None = None) -> bool:
    is_wanted = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    is_understood = os.name != "nt" or "WT_SESSION" in os.environ or "TERM" in os.environ
    return is_wanted and is_understood and (stream or sys.stdout).isatty()


def paint(text: str, style: str = "", stream: TextIO | None = None) -> str:
    """Any text at all, made safe for a terminal and styled if it is one."""
    text = printable(text)
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if style and text and has_colour(stream) else text


def width() -> int:
    columns = os.environ.get("COLUMNS", "")
    if columns.isdecimal() and int(columns):
        return max(int(columns), 40)
    if not sys.stdout.isatty():
        return _PIPE_WIDTH
    return max(os.get_terminal_size(sys.stdout.fileno()).columns or 80, 40)


def cells(text: str) -> int:
    if text.isascii():
        return len(text)
    import unicodedata

    others = re.findall(r"[^\x00-\x7f]", text)
    wide = sum(unicodedata.east_asian_width(char) in "WF" for char in others)
    return len(text) + wide - sum(unicodedata.combining(char) > 0 for char in others)


def fit(text: str, room: int, *, pad: bool = False) -> str:
    """On one line of at most `room` cells."""
    text = printable(text[: room * 4]).replace("\n", " ").replace("\t", " ")
    if cells(text) > room:
        text = text[: max(room - 1, 0)]
        while text and cells(text) > room - 1:
            text = text[:-1]
        text = text.rstrip() + "…"
    return text + " " * (room - cells(text)) * pad


def write(text: str = "") -> None:
    sys.stdout.write(text + "\n")


def write_json(value: object) -> None:
    from journal.formatting import json_data

    # In ASCII no character can act on a terminal, or be lost to its encoding.
    is_utf8 = (sys.stdout.encoding or "").lower().replace("-", "") == "utf8"
    write(json_data.dumps(value, ascii_only=sys.stdout.isatty() or not is_utf8))


def note(text: str, style: str = "dim") -> None:
    sys.stdout.flush()
    print(paint(text, style, sys.stderr), file=sys.stderr)


def error(text: str) -> None:
    print(paint("journal:", "red", sys.stderr), printable(text), file=sys.stderr)


def confirm(question: str) -> bool | None:
    """None where nobody is there to answer."""
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline() if sys.stdin else ""
    if not (sys.stdin and sys.stdin.isatty() and answer):
        print(file=sys.stderr)
    return answer.strip().lower() in ("y", "yes") if answer else None


def table(rows: list[list[str]], right_from: int = 1) -> list[str]:
    """Columns padded to line up. Those from `right_from` on are figures."""
    widths = [max(map(cells, column)) for column in zip(*rows, strict=True)]

    def padded(index: int, cell: str) -> str:
        space = " " * (widths[index] - cells(cell))
        return space + cell if index >= right_from else cell + space

    return ["  ".join(padded(*cell) for cell in enumerate(row)) for row in rows]
