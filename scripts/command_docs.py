"""`make docs`: write docs/commands.md from each command's `--help`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from journal.cli import app

PAGE = Path(__file__).parent.parent / "docs" / "commands.md"
_WIDTH = 96
_OPENING = """# Commands

<!-- Made from --help by `make docs`. Change the help, not this page. -->

- An `ID` is a session's whole id or any unique start of it.
- Days are local: `2026-03-01`, `today`, `yesterday`, `monday`, `3d`, `2w`, `6m` (months) or `1y`.
- Data goes to stdout and all else to stderr. Colour, the pager and the progress bar appear only on
  a terminal, and `NO_COLOR` turns colour off.
- The exit status is 0 on success, 1 for no match or a partly failed run, and 2 for wrong use or a
  fatal error.
- `journal --install-completion` sets up completion of commands, session ids and project names.
"""


def _sections(command: Any, context: Any) -> Iterator[str]:
    """Yield the help of a command, and then that of each of its subcommands."""
    yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from _sections(subcommand, subcommand.context_class(subcommand, context, name))


def page() -> str:
    root = app.build()
    context = root.context_class(root, info_name="journal", terminal_width=_WIDTH)
    return "\n".join([_OPENING, *_sections(root, context)])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
