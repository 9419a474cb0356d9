"""`journal sources`"""

from pathlib import Path
from typing import Annotated

import typer

from journal.admin import cron_sources, hook, source_list
from journal.cli import for_typer, options
from journal.cli.context import load_config
from journal.cli.terminal import hook_report, output, sources_report
from journal.config import Config, load
from journal.errors import JournalError
from journal.text import count

command = for_typer.group("List, add and remove the places that are read.")


@command.callback(invoke_without_command=True)
@for_typer.callback
def list_sources(
    context: typer.Context, as_json: options.Json = False, db: options.Db = None
) -> None:
    """With no subcommand, list the sources, and the places that were noticed but are not read."""
    if context.invoked_subcommand:
        return
    listing = source_list.listing(load_config(context))
    if as_json:
        output.write_json(listing)
    else:
        sources_report.print_listing(listing)


@command.command()
@for_typer.with_shared
def add(
    config: Config,
    path: Annotated[
        str | None,
        options.argument(
            "[PATH|AGENT]", "A config folder, a folder of transcripts, or an agent such as codex."
        ),
    ] = None,
    every: Annotated[bool, options.flag("--all", "Add every other agent that is noticed.")] = False,
) -> None:
    """Read another place or agent from now on, also in cron and watch."""
    if (path is None) != every:
        raise JournalError("Name one place or agent to add, or give --all.")
    places = source_list.paths_of_other_agents() if path is None else source_list.paths_meant(path)
    for place in places:
        _add(load(config.db), place)
    if not places:
        output.note("No other agent has sessions here.")


def _add(config: Config, path: Path) -> None:
    source, is_new = source_list.add(config, path)
    if not is_new:
        output.note(f"{source.path} is read already.")
    elif transcripts := source_list.contents(source).transcripts:
        found = count(transcripts, "transcript")
        output.note(f"Added {source.path}, with {found}. Each `journal ingest` now reads it.")
    else:
        output.caution(f"Added {source.path}, though it has no transcripts yet.")
    hook_report.print_changes(hook.follow_added(load(config.db), source))


@command.command()
@for_typer.with_shared
def remove(
    config: Config,
    path: Annotated[str, options.argument("PATH|AGENT", "A source or an agent that was added.")],
) -> None:
    """Stop reading a place or an agent. Its sessions stay in the journal."""
    for place in source_list.added_paths_meant(config, path):
        _remove(load(config.db), place)


def _remove(config: Config, path: Path) -> None:
    source = source_list.remove(config, path)
    config = load(config.db)
    if source_list.is_read(config, source):
        output.caution(f"Removed {source.path} from the added sources, but it is still read.")
        return
    output.note(f"Removed {source.path}. What was read from it stays in the journal.")
    if cron_sources.reads(config, source):
        output.caution(
            "The line in your crontab still names it. "
            "Run `journal cron remove`, and then `journal cron install`."
        )
    hook_report.print_changes(hook.follow_removed(config, source))
