"""Putting the commands together. Only the module of the one that was asked for is imported."""

import os
from importlib import import_module
from typing import Annotated

import typer

from journal.cli import options, output
from journal.errors import JournalError

# Each command with its module, in the order of the help.
COMMANDS = {
    "ingest": "ingest",
    "search": "search",
    "list": "find",
    "show": "show",
    "blame": "find",
    "resume": "back",
    "restore": "back",
    "serve": "serve",
    "demo": "serve",
    "watch": "unattended",
    "cron": "unattended",
    "hook": "unattended",
    "digest": "reports",
    "stats": "reports",
    "export": "export",
    "star": "marks",
    "tag": "marks",
    "note": "marks",
    "secrets": "reports",
    "forget": "care",
    "backup": "care",
    "merge": "care",
    "doctor": "doctor",
    "mcp": "serve",
}


def build(names: list[str], *, completes: bool = True) -> typer.Typer:
    app = options.group("Find your way back into past Claude Code sessions.", completes=completes)
    app.callback()(_root)
    for name in names:
        module = import_module(f"journal.cli.{COMMANDS[name]}")
        command = getattr(module, f"{name}_", None) or getattr(module, name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            # What looks like an option and is none is text: `rm -rf`, or a note that starts so.
            settings = {"ignore_unknown_options": name in ("search", "note")}
            app.command(name, context_settings=settings)(options.expand(command))
    return app


def run(arguments: list[str]) -> int:
    # `--db` is an option of each command, and works before the command too.
    if arguments and arguments[0].startswith("--db="):
        os.environ["JOURNAL_DB"], arguments = arguments[0].removeprefix("--db="), arguments[1:]
    elif arguments[:1] == ["--db"] and len(arguments) > 1:
        os.environ["JOURNAL_DB"], arguments = arguments[1], arguments[2:]
    name = arguments[0] if arguments else ""
    app = build([name], completes=False) if name in COMMANDS else build(list(COMMANDS))
    try:
        status = typer.main.get_command(app).main(
            arguments or ["--help"], prog_name="journal", standalone_mode=False
        )
    except typer.Abort:
        return 130
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        command = context.command_path if context else f"journal {name}"
        message = getattr(error, "format_message", error.__str__)()
        if name == "hook" and not {"install", "remove"} & set(arguments):
            # Exit status 2 from a hook would keep Claude from finishing its turn.
            output.error(message)
            return 0
        raise JournalError(f"{message}\nSee `{command} --help`.") from error
    return status if isinstance(status, int) else 0


def _show_version(is_wanted: bool) -> None:
    if is_wanted:
        from importlib.metadata import version

        output.write(f"journal {version('claude-code-journal')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass
