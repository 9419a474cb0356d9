"""`journal semantic`"""

from typing import Annotated

import typer

from journal.admin import semantic
from journal.cli import exit_status, for_typer, options
from journal.cli.context import load_config, open_journal
from journal.cli.terminal import confirmation, output
from journal.cli.terminal.progress_bar import ProgressBar
from journal.config import Config
from journal.files import absolute
from journal.text import count

command = for_typer.group("Turn search by meaning on or off.")


@command.callback(invoke_without_command=True)
@for_typer.callback
def default(context: typer.Context, as_json: options.Json = False, db: options.Db = None) -> int:
    """With no subcommand, show the status."""
    return exit_status.OK if context.invoked_subcommand else status(load_config(context), as_json)


@command.command()
@for_typer.with_shared
def enable(
    config: Config,
    model: Annotated[
        str | None,
        options.value("--model", "DIR", "Use the model in this folder, and download nothing."),
    ] = None,
    yes: options.Yes = False,
) -> int:
    """Download a small model, and embed the history with it. If stopped, run it again to go on."""

    def may_download(download: semantic.Download) -> bool:
        output.note(
            f"This downloads {download.size / 1e6:.0f} MB of the model {download.name} "
            f"({download.licence}, revision {download.revision[:7]}) from {download.hub} to "
            f"{download.folder}. It runs on this machine, and nothing of yours is sent anywhere.",
            style=None,
        )
        return yes or confirmation.may_proceed(confirmation.ask("Download it?"), "downloaded")

    try:
        with ProgressBar() as bar:
            enabled = semantic.enable(config, absolute(model) if model else None, may_download, bar)
    except KeyboardInterrupt:
        output.note("Stopped. Run it again to go on from here.")
        raise
    return _report(enabled) if enabled else exit_status.INCOMPLETE


@command.command()
@for_typer.with_shared
def disable(config: Config) -> None:
    """Go back to words alone. This deletes the vectors, and the model if it was downloaded."""
    was_on, folder = semantic.disable(config.db)
    if not was_on:
        output.note("Search by meaning was not on.")
        return
    deleted = f"The vectors and the model in {folder} are" if folder else "The vectors are"
    output.note(f"Search by meaning is off now. {deleted} deleted.")


def status(config: Config, as_json: options.Json = False) -> int:
    """Say whether it is on, and how much is embedded. Exit 1 if its model cannot be used."""
    with open_journal(config) as db:
        found = semantic.status(db)
    return _report(found, as_json=as_json)


command.command()(for_typer.with_shared(status))


def _report(found: semantic.Status, *, as_json: bool = False) -> int:
    if as_json:
        output.write_json(found)
    else:
        _print_status(found)
    return exit_status.INCOMPLETE if found.problem else exit_status.OK


def _print_status(found: semantic.Status) -> None:
    if not found.enabled:
        output.write("Search by meaning is off. `journal semantic enable` turns it on.")
        return
    name = "a model that journal was not tested with" if found.model == "custom" else found.model
    embedded = f"{found.embedded:,} of {count(found.passages, 'passage')} embedded."
    if found.embedded < found.passages and not found.problem:
        embedded += " `journal ingest` adds the rest."
    output.write(output.styled(f"Search by meaning is on, with {name} in {found.folder}."))
    output.write(embedded)
    if found.problem:
        output.warning(found.problem)
