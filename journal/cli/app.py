"""The list of commands, and running the one that was asked for.

Each command is the `command` of the module in `commands/` that has its name: a function, or a group
of subcommands. A module is imported only when its command is needed.
"""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from journal.cli import exit_status, for_typer, options
from journal.cli.terminal import output
from journal.errors import JournalError

# The headings of `journal --help`, each with its commands.
SECTIONS = {
    "Find and read": ("search", "browse", "list", "show", "blame", "commands"),
    "Continue a session": ("resume", "restore"),
    "Browse and connect": ("serve", "demo", "mcp"),
    "Report and export": ("digest", "stats", "secrets", "export"),
    "Mark sessions": ("star", "tag", "note"),
    "Keep the journal current": ("ingest", "sources", "watch", "cron", "hook", "semantic"),
    "Maintain the journal": ("doctor", "backup", "merge", "forget"),
}
COMMANDS = tuple(name for names in SECTIONS.values() for name in names)
# These take any word that is none of their options as text, as in `journal search rm -rf`.
_TAKE_FREE_TEXT = ("search", "browse", "commands", "note")
_NAME_WIDTH = max(map(len, COMMANDS))


def run(arguments: list[str]) -> int:
    """Run a command line, and return its exit status."""
    try:
        status = build().main(arguments, prog_name="journal", standalone_mode=False)
    except typer.Abort:
        return exit_status.INTERRUPTED
    except typer.TyperException as error:
        raise _usage_error(error, "journal") from error
    return status if isinstance(status, int) else exit_status.OK


def build() -> Any:
    """Return the root command. Its type is private to typer."""
    app = for_typer.group("Find your way back into past Claude Code sessions.", add_completion=True)
    app.callback(cls=_RootGroup, invoke_without_command=True)(for_typer.callback(_root))
    return typer.main.get_command(app)


def _load(name: str) -> Any:
    command = import_module(f"journal.cli.commands.{name}").command
    parent = for_typer.group("")
    if isinstance(command, typer.Typer):
        parent.add_typer(command, name=name)
    else:
        settings = {"ignore_unknown_options": name in _TAKE_FREE_TEXT}
        parent.command(name, context_settings=settings)(for_typer.with_shared(command))
    return typer.main.get_group(parent).commands[name]


class _LazyCommands(Mapping[str, Any]):
    def __getitem__(self, name: str) -> Any:
        if name not in COMMANDS:
            raise KeyError(name)
        return _load(name)

    def __iter__(self) -> Iterator[str]:
        return iter(COMMANDS)

    def __len__(self) -> int:
        return len(COMMANDS)


class _RootGroup(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**{**settings, "commands": _LazyCommands()})

    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for heading, names in SECTIONS.items():
            # Padding the names lines the summaries up across sections.
            rows = [
                (name.ljust(_NAME_WIDTH), self.commands[name].get_short_help_str(formatter.width))
                for name in names
            ]
            with formatter.section(heading):
                formatter.write_dl(rows)

    def invoke(self, ctx: Any) -> Any:
        changes_settings = "install" in ctx.args or "remove" in ctx.args
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            # The reader has all that it wanted. Typer would exit with status 1.
            output.discard_stdout()
            return exit_status.OK
        except typer.TyperException as error:
            if ctx.invoked_subcommand == "hook" and not changes_settings:
                # Exit status 2 from a hook would keep the agent from finishing its turn.
                output.error(_message(error))
                return exit_status.OK
            raise _usage_error(error, f"journal {ctx.invoked_subcommand}") from error


def _message(error: typer.TyperException) -> str:
    return getattr(error, "format_message", error.__str__)()


def _usage_error(error: typer.TyperException, default_command: str) -> JournalError:
    context = getattr(error, "ctx", None)
    command = context.command_path if context else default_command
    return JournalError(f"{_message(error)}\nSee `{command} --help`.")


def _show_version(is_wanted: bool) -> None:
    if is_wanted:
        from importlib.metadata import version

        output.write(f"journal {version('claude-code-journal')}")
        raise typer.Exit


def _root(
    context: typer.Context,
    db: options.Db = None,
    version: Annotated[
        bool,
        options.option(
            "--version", callback=_show_version, is_eager=True, help="Show the version."
        ),
    ] = False,
) -> None:
    if not context.invoked_subcommand:
        output.write(context.get_help())
