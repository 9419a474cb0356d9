"""`journal sources`"""

from typing import Annotated

import typer

from journal.admin import cron_sources, hook, source_list
from journal.cli import options
from journal.cli.context import load_config
from journal.cli.terminal import hook_report, output, sources_report
from journal.config import Config, load
from journal.files import absolute
from journal.text import count

command = options.group("List, add and remove the places that are read.")


@command.callback(invoke_without_command=True)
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
@options.with_shared
def add(
    config: Config,
    path: Annotated[str, options.argument("PATH", "A config folder, or a folder of transcripts.")],
) -> None:
    """Read another place from now on, also in cron, watch and the hook."""
    source, is_new = source_list.add(config, absolute(path))
    if not is_new:
        output.note(f"{source.path} is read already.")
    elif transcripts := source_list.contents(source).transcripts:
        found = count(transcripts, "transcript")
        output.note(f"Added {source.path}, with {found}. Each `journal ingest` now reads it.")
    else:
        output.caution(f"Added {source.path}, though it has no transcripts yet.")
    hook_report.print_changes(hook.follow_added(load(config.db), source))


@command.command()
@options.with_shared
def remove(
    config: Config, path: Annotated[str, options.argument("PATH", "A source that was added.")]
) -> None:
    """Stop reading a place. Its sessions stay in the journal."""
    source = source_list.remove(config, absolute(path))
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
