"""Making untrusted text safe to store, to print and to use in a file name."""

import re
from collections.abc import Sequence

SLUG_LENGTH = 60
# File systems limit a name to 255 bytes, and one character can take four.
SLUG_BYTES = 180
_RANGES_NAMED = 6

_ANSI = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)|[()][0-9AB]|[=>78M])?"
)
# These are the control characters other than tab and newline, and the bidirectional controls.
_UNPRINTABLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"


def clean(text: str) -> str:
    """Remove ANSI codes. Replace NULs with spaces, so that the words around them stay apart."""
    if "\x1b" in text:
        text = _ANSI.sub("", text)
    if "\x00" in text:
        text = text.replace("\x00", " ")
    return text


def without_surrogates(text: str) -> str:
    """Replace what UTF-8 cannot encode, such as the undecodable bytes of a name or an argument."""
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)


def composed(text: str) -> str:
    """Return the NFC form. A disk may spell `é` as two characters, and a record as one."""
    if text.isascii():
        return text
    import unicodedata

    return unicodedata.normalize("NFC", text)


def folded(text: str) -> str:
    """Return a form that is the same in any case and any Unicode form."""
    return composed(text.casefold())


def printable(text: str) -> str:
    """Remove whatever could move a terminal's cursor or change its state."""
    return re.sub(_UNPRINTABLE, "", clean(text))


def one_line(text: str, length: int) -> str:
    """Return the start of `text` on one line of at most `length` characters."""
    words = text.split(maxsplit=length)[:length]
    line = " ".join(words)
    if len(line) <= length:
        return line
    cut = line.rfind(" ", length * 3 // 4, length)
    return line[: cut if cut > 0 else length - 1] + "…"


def slugify(title: str) -> str:
    """Return a form of `title` that is safe in a file name, keeping letters of any script."""
    import unicodedata

    kept = (
        char if char.isalnum() or unicodedata.category(char) in ("Mn", "Mc") else " "
        for char in composed(title).lower().replace("'", "")
    )
    slug = "-".join("".join(kept).split())[:SLUG_LENGTH]
    return slug.encode()[:SLUG_BYTES].decode(errors="ignore").strip("-") or "session"


def common_length(one: Sequence[object], other: Sequence[object]) -> int:
    """Count the items that two sequences share at their starts."""
    differences = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


def line_names(ranges: Sequence[tuple[int, int]]) -> str:
    """Name ranges of lines, such as `line 7` or `lines 7-9, 12`."""
    shown = (str(a) if a == b else f"{a}-{b}" for a, b in ranges[:_RANGES_NAMED])
    names = ", ".join(shown) + (" and others" if ranges[_RANGES_NAMED:] else "")
    return f"line {names}" if names.isdecimal() else f"lines {names}"


def count(number: int, noun: str) -> str:
    """Return a number with its noun, such as `1 session` or `1,200 sessions`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
