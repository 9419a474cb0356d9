"""Making styled lines from untrusted text. Widths are in cells: a wide character takes two."""

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from journal.cli.terminal.layout import fit
from journal.text import printable, without_surrogates

# Rich asks for a console to wrap text, but writes nothing to it.
_CONSOLE = Console()


def flat(text: str) -> str:
    """Return printable text with no line breaks."""
    return " ".join(printable(without_surrogates(text)).replace("\t", " ").splitlines())


def cell(text: str, width: int) -> str:
    """Return text of exactly this width."""
    return set_cell_size(fit(flat(text), width), width)


def name_cell(name: str, width: int) -> str:
    """Like `cell`, for a project or a branch. If it is too long, its last part says the most."""
    if cell_len(name) > width and "/" in name:
        name = "…/" + name.rpartition("/")[2]
    return cell(name, width)


def rule(title: str, width: int) -> Text:
    title = f" {fit(flat(title), max(width - 4, 1))} "
    return Text.assemble(("──", "dim"), title, ("─" * (width - 2 - cell_len(title)), "dim"))


def wrapped(text: Text, width: int, max_lines: int) -> list[Text]:
    """Wrap text that is already flat. The last line ends in "…" if some is left out."""
    lines = list(text.wrap(_CONSOLE, max(width, 2)))
    if len(lines) > max_lines > 0:
        last = lines[max_lines - 1]
        last.rstrip()
        last.truncate(max(width - 1, 1))
        last.append("…")
    return lines[:max_lines]
